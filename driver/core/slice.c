// SPDX-License-Identifier: GPL-2.0-only
#include "slice.h"

/*
 * The mean length. Accuracy wants it short, and ticks take about 1% of the time at
 * the usual one. A long run has slices enough, and can cost less.
 */
#define LONGEST_MEAN 2500000U
#define SLICES_PER_AGE 1280

/*
 * A program has many of its misses while it starts, and every event must see some
 * of them. Slices grow from here to the usual mean, which takes 45 more ticks.
 */
#define FIRST_MEAN 20000U
#define SLICES_PER_EARLY_AGE (CPMU_START_UP / (CPMU_USUAL_SLICE - FIRST_MEAN))

/* Those ticks may take so many times their budget. */
#define EARLY_BUDGETS 6

/* However dear a tick is, every event must get its turns. */
#define LONGEST_FOR_BUDGET 50000000U

u32 cpmu_slice_mean(u64 age, u32 least_mean)
{
	u64 mean;

	if (age < CPMU_START_UP && least_mean <= CPMU_USUAL_SLICE) {
		mean = FIRST_MEAN + age / SLICES_PER_EARLY_AGE;
		least_mean /= EARLY_BUDGETS;
	} else {
		mean = age / SLICES_PER_AGE;
		if (mean < CPMU_USUAL_SLICE)
			mean = CPMU_USUAL_SLICE;
		if (mean > LONGEST_MEAN)
			mean = LONGEST_MEAN;
	}
	return mean < least_mean ? least_mean : mean;
}

/*
 * From 5/8 to 11/8 of the mean. Less lets a rhythm of two slices stay in step with
 * the hands for longer; more costs accuracy on every other.
 */
u32 cpmu_slice_length(struct cpmu_random *random, u32 mean)
{
	return mean / 8 * 5 + cpmu_random_below(random, mean / 4 * 3);
}

u32 cpmu_slice_first(struct cpmu_random *random, u32 mean)
{
	return 1 + cpmu_random_below(random, mean);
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
