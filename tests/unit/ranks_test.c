// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/compare/ranks.c tools/cpmu/util.c tools/cpmu/text.c -ljson-c
/* The intervals from ranks, against sorting all pairs and counting all orders. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include "tools/cpmu/compare/ranks.h"

#include <cmocka.h>

#define MOST 48

static const double risks[] = { 0.05, 0.01, 0.001, 0.00001 };
static unsigned short seed[3] = { 1, 2, 3 };

/* With @ties, few different numbers */
static void draw(double *numbers, size_t count, bool ties)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = ties ? floor(5 * erand48(seed)) - 2 :
				    tan(3 * erand48(seed) - 1.5);
}

/* @chances has that of each number of @pairs below the true shift. */
static void check(struct shift shift, double *pairs, size_t count,
		  const double *chances, double risk, bool exact)
{
	double tail = chances[0];
	size_t depth = 0;

	assert_true(shift.estimate == ranks_median(pairs, count));
	while (tail <= risk / 2 * (1 + 1e-9))
		tail += chances[++depth];
	assert_int_equal(shift.bounded, depth > 0);
	if (!depth)
		return;
	assert_true(shift.low <= pairs[depth - 1]);
	assert_true(shift.high >= pairs[count - depth]);
	/* The normal curve may take in 5% more of the pairs at each end. */
	if (!exact)
		depth -= count / 20;
	assert_true(shift.low >= pairs[depth - 1]);
	assert_true(shift.high <= pairs[count - depth]);
}

static void check_paired(size_t n, const double *chances, double risk)
{
	static double pairs[MOST * MOST];
	double numbers[MOST];
	size_t count = 0;

	draw(numbers, n, n % 3 == 0);
	for (size_t i = 0; i < n; i++) {
		for (size_t j = i; j < n; j++)
			pairs[count++] = (numbers[i] + numbers[j]) / 2;
	}
	check(ranks_paired(numbers, n, risk), pairs, count, chances, risk,
	      n <= 30);
}

static void test_paired(void **state)
{
	static double chances[MOST * MOST] = { 1 };

	for (size_t n = 1; n <= MOST; n++) {
		/* The n-th rank is added or not, as a coin falls. */
		for (size_t sum = n * (n + 1) / 2 + 1; sum--;)
			chances[sum] = chances[sum] / 2 +
				       (sum >= n ? chances[sum - n] / 2 : 0);
		for (size_t i = 0; i < sizeof(risks) / sizeof(*risks); i++)
			check_paired(n, chances, risks[i]);
	}
}

static void check_unpaired(size_t m, size_t n, const double *chances,
			   double risk)
{
	static double pairs[MOST * MOST];
	double before[MOST], after[MOST];

	draw(before, m, n % 3 == 0);
	draw(after, n, n % 3 == 0);
	for (size_t i = 0; i < m * n; i++)
		pairs[i] = after[i % n] - before[i / n];
	check(ranks_unpaired(before, m, after, n, risk), pairs, m * n, chances,
	      risk, m <= 30 || n <= 30);
}

static void test_unpaired(void **state)
{
	static double chances[MOST + 1][MOST * MOST + 1];

	for (size_t n = 0; n <= MOST; n++)
		chances[n][0] = 1;
	for (size_t m = 1; m <= MOST; m++) {
		for (size_t n = 1; n <= MOST; n++) {
			/* The largest is one of the m, or is above them all. */
			for (size_t u = 0; u <= m * n; u++)
				chances[n][u] =
					(m * chances[n][u] +
					 (u >= m ? n * chances[n - 1][u - m] :
						   0)) /
					(m + n);
			if ((m + n) % 5 == 0)
				check_unpaired(m, n, chances[n], risks[m % 4]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_paired),
		cmocka_unit_test(test_unpaired),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
