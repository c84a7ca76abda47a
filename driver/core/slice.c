// SPDX-License-Identifier: GPL-2.0-only
#include "slice.h"

/* The mean length: short for accuracy at first, and longer to cost less. */
#define SHORTEST_MEAN 220000U
#define LONGEST_MEAN 2000000U
#define SLICES_PER_AGE 2048

u32 cpmu_slice_length(struct cpmu_random *random, u64 age)
{
	u64 mean = age / SLICES_PER_AGE;

	if (mean < SHORTEST_MEAN)
		mean = SHORTEST_MEAN;
	if (mean > LONGEST_MEAN)
		mean = LONGEST_MEAN;
	return mean - mean / 4 + cpmu_random_below(random, mean / 2);
}

u32 cpmu_slice_first(struct cpmu_random *random)
{
	return 1 + cpmu_random_below(random, SHORTEST_MEAN);
}
