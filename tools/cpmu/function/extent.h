/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the function around an address begins and ends. */
#ifndef CPMU_EXTENT_H
#define CPMU_EXTENT_H

#include "image.h"

struct extent {
	uint64_t start, end;
	bool loose; /* it may hold more than the one function */
};

/* False if neither the symbols nor the unwinding tables tell. */
bool extent_find(const struct image *image, uint64_t address,
		 struct extent *extent);

#endif /* CPMU_EXTENT_H */
