/* SPDX-License-Identifier: GPL-2.0-only */
/* Arithmetic on counters that are narrower than the counts. */
#ifndef CPMU_CORE_WIDTH_H
#define CPMU_CORE_WIDTH_H

#include "types.h"

/* What a counter of 1 to 64 bits has counted. Higher bits are ignored. */
static inline u64 cpmu_delta(u64 before, u64 after, unsigned int width)
{
	return (after - before) & ~0ULL >> (64 - width);
}

/* A counter is loaded with its top bit set, and interrupts when it wraps. */
static inline bool cpmu_wrapped(u64 value, unsigned int width)
{
	return !(value >> (width - 1) & 1);
}

#endif /* CPMU_CORE_WIDTH_H */
