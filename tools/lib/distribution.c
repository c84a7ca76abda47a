// SPDX-License-Identifier: MIT
#include "distribution.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

/* The least count that @percent of the calls do not exceed. */
static uint64_t percentile(const uint64_t *sorted, uint64_t calls,
			   unsigned int percent)
{
	return sorted[(calls * percent - 1) / 100];
}

static uint64_t less(uint64_t count, uint64_t overhead)
{
	return count > overhead ? count - overhead : 0;
}

uint64_t cpmu_median(uint64_t *counts, unsigned int calls)
{
	qsort(counts, calls, sizeof(*counts), compare);
	return percentile(counts, calls, 50);
}

uint64_t cpmu_distribute(uint64_t *counts, unsigned int calls, uint64_t *empty,
			 unsigned int empty_calls,
			 struct cpmu_distribution *distribution)
{
	uint64_t overhead = cpmu_median(empty, empty_calls);
	uint64_t median = cpmu_median(counts, calls);
	double sum = 0;

	for (unsigned int i = 0; i < calls; i++)
		sum += (double)less(counts[i], overhead);

	distribution->calls = calls;
	distribution->mean = sum / calls;
	distribution->minimum = less(counts[0], overhead);
	distribution->median = less(median, overhead);
	distribution->p90 = less(percentile(counts, calls, 90), overhead);
	distribution->p99 = less(percentile(counts, calls, 99), overhead);
	distribution->maximum = less(counts[calls - 1], overhead);
	return median;
}
