// SPDX-License-Identifier: GPL-2.0-only
#include "slice.h"

/*
 * The mean length. At first it is as short as 1% of the CPU's time allows, for
 * accuracy; a long run has slices enough, and can cost less.
 */
#define SHORTEST_MEAN 275000U
#define LONGEST_MEAN 2500000U
#define SLICES_PER_AGE 1280

/* However dear a tick is, every event must get its turns. */
#define LONGEST_FOR_BUDGET 50000000U

u32 cpmu_slice_length(struct cpmu_random *random, u64 age, u32 least_mean)
{
	u64 mean = age / SLICES_PER_AGE;

	if (mean < SHORTEST_MEAN)
		mean = SHORTEST_MEAN;
	if (mean > LONGEST_MEAN)
		mean = LONGEST_MEAN;
	if (mean < least_mean)
		mean = least_mean;

	/*
	 * From 5/8 to 11/8 of it. Less lets a rhythm of two slices stay in step
	 * with the hands for longer; more costs accuracy on every other.
	 */
	return mean / 8 * 5 + cpmu_random_below(random, mean / 4 * 3);
}

u32 cpmu_slice_first(struct cpmu_random *random, u32 least_mean)
{
	return 1 + cpmu_random_below(random, least_mean > SHORTEST_MEAN ?
						     least_mean :
						     SHORTEST_MEAN);
}

u32 cpmu_slice_least_mean(u32 cost, unsigned int percent)
{
	u64 mean = percent ? 100ULL * cost / percent : 0;

	return mean < LONGEST_FOR_BUDGET ? mean : LONGEST_FOR_BUDGET;
}

/* A host that takes the CPU away in one tick says nothing of the next. */
u32 cpmu_tick_cost(u32 cost, u64 took)
{
	u64 most = cost ? 4ULL * cost : LONGEST_FOR_BUDGET / 100;

	if (took > most)
		took = most;
	if (took > LONGEST_FOR_BUDGET)
		took = LONGEST_FOR_BUDGET;
	return cost ? (3ULL * cost + took) / 4 : took;
}
