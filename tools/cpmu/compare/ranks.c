// SPDX-License-Identifier: GPL-2.0-only
#include "ranks.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "../util.h"

/*
 * With more numbers, a normal curve stands in for the exact distribution. Its
 * tails are the heavier, so the intervals err on the wide side.
 */
#define MOST_EXACT 30

/* Each a[i] + b[j], without storing them. Both arrays rise. */
struct sums {
	const double *a, *b;
	size_t nr_a, nr_b;
	bool half; /* only those with j >= i */
	size_t count;
};

static int compare_numbers(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static void sort(double *numbers, size_t count)
{
	qsort(numbers, count, sizeof(*numbers), compare_numbers);
}

double ranks_median(double *numbers, size_t count)
{
	sort(numbers, count);
	return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

/* How many sums are at most @limit, and the nearest on each side of it */
static size_t count_up_to(const struct sums *sums, double limit, double *below,
			  double *above)
{
	size_t end = sums->nr_b, count = 0;

	*below = -INFINITY;
	*above = INFINITY;
	for (size_t i = 0; i < sums->nr_a; i++) {
		size_t first = sums->half ? i : 0;

		while (end && sums->a[i] + sums->b[end - 1] > limit)
			end--;
		if (end > first) {
			count += end - first;
			*below = MAX(*below, sums->a[i] + sums->b[end - 1]);
		}
		if (end < sums->nr_b)
			*above = MIN(*above,
				     sums->a[i] + sums->b[MAX(end, first)]);
	}
	return count;
}

/* The smallest has rank 0. */
static double sum_of_rank(const struct sums *sums, size_t rank)
{
	double low = sums->a[0] + sums->b[0];
	double high = sums->a[sums->nr_a - 1] + sums->b[sums->nr_b - 1];

	while (low < high) {
		double middle = low + (high - low) / 2, below, above;

		if (count_up_to(sums, middle < high ? middle : low, &below,
				&above) > rank)
			high = below;
		else
			low = above;
	}
	return low;
}

/* The interval runs from the @depth-th smallest sum to the @depth-th largest. */
static struct shift shift_of(const struct sums *sums, size_t depth)
{
	struct shift shift = { .bounded = depth };

	shift.estimate = (sum_of_rank(sums, (sums->count - 1) / 2) +
			  sum_of_rank(sums, sums->count / 2)) /
			 2;
	if (depth) {
		shift.low = sum_of_rank(sums, depth - 1);
		shift.high = sum_of_rank(sums, sums->count - depth);
	}
	return shift;
}

/*
 * The number of sums below the true shift is a matter of chance, from 0 to all.
 * These give how many of its lowest values have a chance of at most @risk / 2.
 */
static size_t exact_depth(const double *ways, double all_ways, double risk)
{
	double tail = ways[0];
	size_t depth = 0;

	while (tail <= all_ways * risk / 2)
		tail += ways[++depth];
	return depth;
}

static size_t normal_depth(size_t nr_sums, double variance, double risk)
{
	size_t low = 0, high = nr_sums / 2;

	while (low < high) {
		size_t depth = (low + high + 1) / 2;
		double distance = (double)nr_sums / 2 - ((double)depth - 0.5);

		if (erfc(distance / sqrt(2 * variance)) <= risk)
			low = depth;
		else
			high = depth - 1;
	}
	return low;
}

static size_t paired_depth(size_t n, size_t nr_sums, double risk)
{
	double ways[MOST_EXACT * (MOST_EXACT + 1) / 4 + 1] = { 1 };

	if (n > MOST_EXACT)
		return normal_depth(nr_sums,
				    (double)(nr_sums * (2 * n + 1)) / 12, risk);
	for (size_t rank = 1; rank <= n; rank++) {
		for (size_t total = nr_sums / 2; total >= rank; total--)
			ways[total] += ways[total - rank];
	}
	return exact_depth(ways, ldexp(1, (int)n), risk);
}

/* The ways are the coefficients of a Gaussian binomial, built factor by factor. */
static size_t unpaired_depth(size_t few, size_t many, double risk)
{
	size_t nr_sums = few * many, half = nr_sums / 2, depth;
	double *ways, all_ways = 1;

	if (few > MOST_EXACT)
		return normal_depth(nr_sums,
				    (double)(nr_sums * (few + many + 1)) / 12,
				    risk);
	ways = zeroed(half + 1, sizeof(*ways));
	ways[0] = 1;
	for (size_t i = 1; i <= few; i++) {
		for (size_t total = half; total >= many + i; total--)
			ways[total] -= ways[total - many - i];
		for (size_t total = i; total <= half; total++)
			ways[total] += ways[total - i];
		all_ways = all_ways * (double)(many + i) / (double)i;
	}
	depth = exact_depth(ways, all_ways, risk);
	free(ways);
	return depth;
}

struct shift ranks_paired(double *differences, size_t count, double risk)
{
	double *halves = zeroed(count, sizeof(*halves));
	struct sums means = { .a = halves,
			      .b = halves,
			      .nr_a = count,
			      .nr_b = count,
			      .half = true,
			      .count = count * (count + 1) / 2 };
	struct shift shift;

	sort(differences, count);
	for (size_t i = 0; i < count; i++)
		halves[i] = differences[i] / 2;
	shift = shift_of(&means, paired_depth(count, means.count, risk));
	free(halves);
	return shift;
}

struct shift ranks_unpaired(double *before, size_t nr_before, double *after,
			    size_t nr_after, double risk)
{
	double *negated = zeroed(nr_before, sizeof(*negated));
	struct sums differences = { .a = after,
				    .b = negated,
				    .nr_a = nr_after,
				    .nr_b = nr_before,
				    .count = nr_before * nr_after };
	struct shift shift;

	sort(before, nr_before);
	sort(after, nr_after);
	for (size_t i = 0; i < nr_before; i++)
		negated[i] = -before[nr_before - 1 - i];
	shift = shift_of(&differences,
			 unpaired_depth(MIN(nr_before, nr_after),
					MAX(nr_before, nr_after), risk));
	free(negated);
	return shift;
}
