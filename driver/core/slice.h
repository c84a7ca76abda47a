/* SPDX-License-Identifier: GPL-2.0-only */
/* How long a hand keeps the counters. Times are in nanoseconds. */
#ifndef CPMU_CORE_SLICE_H
#define CPMU_CORE_SLICE_H

#include "random.h"

/* The length of the slices of a round, for events that have run for @age. */
u32 cpmu_slice_length(struct cpmu_random *random, u64 age);

/* What a new event finds left of the slice in which it starts. */
u32 cpmu_slice_first(struct cpmu_random *random);

/* A slice with no more than this left is not worth another interrupt. */
static inline u32 cpmu_slice_slack(u32 length)
{
	return length / 4;
}

#endif /* CPMU_CORE_SLICE_H */
