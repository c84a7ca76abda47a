/* SPDX-License-Identifier: GPL-2.0-only */
/* From "[FILE:]NAME" to a place in a file. Every failure here is fatal. */
#ifndef CPMU_LOCATE_H
#define CPMU_LOCATE_H

#include "objects.h"

struct location {
	struct image *image; /* one of the objects */
	uint64_t address;
	bool is_ifunc;
};

struct location locate(struct objects *objects, const char *function);

#endif /* CPMU_LOCATE_H */
