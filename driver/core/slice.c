// SPDX-License-Identifier: GPL-2.0-only
#include "slice.h"

/*
 * The mean length. At first it is as short as 1% of the CPU's time allows, for
 * accuracy; a long run has slices enough, and can cost less.
 */
#define SHORTEST_MEAN 275000U
#define LONGEST_MEAN 2500000U
#define SLICES_PER_AGE 1280

u32 cpmu_slice_length(struct cpmu_random *random, u64 age)
{
	u64 mean = age / SLICES_PER_AGE;

	if (mean < SHORTEST_MEAN)
		mean = SHORTEST_MEAN;
	if (mean > LONGEST_MEAN)
		mean = LONGEST_MEAN;

	/*
	 * From 5/8 to 11/8 of it. Less lets a rhythm of two slices stay in step
	 * with the hands for longer; more costs accuracy on every other.
	 */
	return mean / 8 * 5 + cpmu_random_below(random, mean / 4 * 3);
}

u32 cpmu_slice_first(struct cpmu_random *random)
{
	return 1 + cpmu_random_below(random, SHORTEST_MEAN);
}
