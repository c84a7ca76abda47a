// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/distribution.c
/* The figures of cpmu_measure(), against their definitions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "distribution.h"

#include <cmocka.h>

#define MOST_CALLS 300
#define OVERHEAD 20

/* It is the least count that @percent of the @net ones do not exceed. */
static void assert_percentile(const uint64_t *net, unsigned int calls,
			      uint64_t figure, unsigned int percent)
{
	unsigned int below = 0, up_to = 0;

	for (unsigned int i = 0; i < calls; i++) {
		below += net[i] < figure;
		up_to += net[i] <= figure;
	}
	assert_true(up_to > below);
	assert_true(100 * up_to >= percent * calls);
	assert_true(!below || 100 * below < percent * calls);
}

static void figures_meet_their_definitions(void **state)
{
	unsigned int seed = 1;

	for (unsigned int calls = 1; calls <= MOST_CALLS; calls++) {
		uint64_t empty[] = { 9000, OVERHEAD, 0, OVERHEAD + 1 };
		uint64_t counts[MOST_CALLS], net[MOST_CALLS], sum = 0;
		struct cpmu_distribution found;

		for (unsigned int i = 0; i < calls; i++) {
			counts[i] = rand_r(&seed) % (calls % 2 ? 50 : 100000);
			net[i] = counts[i] > OVERHEAD ? counts[i] - OVERHEAD :
							0;
			sum += net[i];
		}
		cpmu_distribute(counts, calls, empty, 4, &found);
		assert_percentile(net, calls, found.minimum, 0);
		assert_percentile(net, calls, found.median, 50);
		assert_percentile(net, calls, found.p90, 90);
		assert_percentile(net, calls, found.p99, 99);
		assert_percentile(net, calls, found.maximum, 100);
		assert_true(found.mean == (double)sum / calls);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_meet_their_definitions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
