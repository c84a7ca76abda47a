/* SPDX-License-Identifier: GPL-2.0-only */
/* Arithmetic on counters that are narrower than the counts. */
#ifndef CPMU_CORE_WIDTH_H
#define CPMU_CORE_WIDTH_H

#include "../events/types.h"

/* The bits of a counter that is 1 to 64 wide. */
static inline u64 cpmu_width_mask(unsigned int width)
{
	return ~0ULL >> (64 - width);
}

/* What a counter has counted between two readings. */
static inline u64 cpmu_delta(u64 before, u64 after, u64 mask)
{
	return (after - before) & mask;
}

/* A counter is loaded with its top bit set, and interrupts when it wraps. */
static inline bool cpmu_wrapped(u64 value, u64 mask)
{
	return (value & mask) <= mask >> 1;
}

/* What to load for an interrupt after @events, leaving half the range spare. */
static inline u64 cpmu_load_for(u64 events, u64 mask)
{
	return -(events < mask >> 1 ? events : mask >> 1);
}

#endif /* CPMU_CORE_WIDTH_H */
