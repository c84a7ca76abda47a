/* SPDX-License-Identifier: GPL-2.0-only */
/* How long a hand keeps the counters. Times are in nanoseconds. */
#ifndef CPMU_CORE_SLICE_H
#define CPMU_CORE_SLICE_H

#include "random.h"

/* The mean from the end of the start-up, until a run gets long. */
#define CPMU_USUAL_SLICE 320000U
#define CPMU_START_UP 7200000U

/* For events that have run for @age. */
u32 cpmu_slice_mean(u64 age, u32 least_mean);

/* The length of the slices of a round. */
u32 cpmu_slice_length(struct cpmu_random *random, u32 mean);

/* What a new event finds left of the slice in which it starts. */
u32 cpmu_slice_first(struct cpmu_random *random, u32 mean);

/* A group can be first in one round and last in the next, both of long slices. */
static inline u64 cpmu_longest_fair_wait(u32 nr_groups, u32 mean)
{
	return 4ULL * nr_groups * mean;
}

/* The @least_mean with which ticks of this @cost take @percent of the time, or 0. */
u32 cpmu_slice_least_mean(u32 cost, unsigned int percent);

/* The running @cost of a tick, which starts at 0, after one that @took so long. */
u32 cpmu_tick_cost(u32 cost, u64 took);

/* A slice with no more than this left is not worth another interrupt. */
static inline u32 cpmu_slice_slack(u32 length)
{
	return length / 4;
}

#endif /* CPMU_CORE_SLICE_H */
