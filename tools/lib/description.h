/* SPDX-License-Identifier: MIT */
/* What an event counts, in words. */
#ifndef CPMU_DESCRIPTION_H
#define CPMU_DESCRIPTION_H

#include "catalog.h"

#define CPMU_DESCRIPTION_SIZE 128

/* Adds it to @text. False if descriptions/ lacks some of the words. */
bool cpmu_entry_describe(const struct cpmu_entry *entry, char *text,
			 size_t size);

#endif /* CPMU_DESCRIPTION_H */
