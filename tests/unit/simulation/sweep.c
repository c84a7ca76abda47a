// SPDX-License-Identifier: GPL-2.0-only
/*
 * Errors and intervals in simulated runs. "tests/unit/run -v accuracy" prints
 * the figures, for whoever changes the scheduler, the slices or the spread.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "simulation.h"

#include <cmocka.h>

#define TEN "1111111111"

/* A few hundred runs give a coverage to within three points. */
#define LEAST_COVERAGE 90

static const char *const rhythm_names[] = {
	[RHYTHM_FIXED] = "fixed",
	[RHYTHM_UNIFORM] = "uniform",
	[RHYTHM_EXPONENTIAL] = "exponential",
	[RHYTHM_NOISE] = "noise",
	[RHYTHM_BURSTS] = "bursts",
};

/* Percentages */
struct figures {
	double error, worst, coverage, margin;
};

/* Each run has a period of its own, from 0.5 to 80 ms. */
static struct figures sweep(struct scenario scenario, int runs)
{
	struct cpmu_random random = {};
	struct score score = {};
	struct figures figures;

	scenario.groups = scenario.groups ?: TEN;
	scenario.length = scenario.length ?: 400 * MS;
	scenario.quiet_rate = scenario.quiet_rate ?: 1.0 / 16;
	for (int run = 0; run < runs; run++) {
		scenario.period = 500 * US * pow(160, (run + 0.5) / runs);
		simulate(&scenario, &random, &score);
	}

	assert_int_equal(score.intervals, score.estimates);
	figures.error = 100 * score.error / score.estimates;
	figures.worst = 100 * score.worst;
	figures.coverage = 100.0 * score.held / score.intervals;
	figures.margin = 100 * score.margin / score.intervals;
	printf("# %-11s groups %-20s error %.2f%%, worst %.1f%%; %.1f%% within %.2f%%\n",
	       rhythm_names[scenario.rhythm], scenario.groups, figures.error,
	       figures.worst, figures.coverage, figures.margin);
	return figures;
}

/*
 * Intervals allow for bursts, so on a program without any they may all hold. They
 * must then not owe that to their width.
 */
static void assert_intervals(struct figures figures)
{
	assert_in_range((int)figures.coverage, LEAST_COVERAGE, 100);
	assert_true(figures.coverage <= 99 ||
		    figures.margin <= 6 * figures.error);
}

static void assert_calibrated(struct scenario scenario, int runs)
{
	assert_intervals(sweep(scenario, runs));
}

static void ten_events_on_five_counters_are_accurate(void **state)
{
	static const char *const layouts[] = { TEN, "4321", "33211" };

	for (int i = 0; i < 9; i++) {
		struct figures figures =
			sweep((struct scenario){ i % 3,
						 .groups = layouts[i / 3] },
			      300);

		assert_true(figures.error <= 0.8);
		assert_true(figures.worst <= 10);
		assert_intervals(figures);
	}
}

static void intervals_hold_for_other_shares(void **state)
{
	static const char *const layouts[] = { "111111", "222", "44411",
					       TEN TEN };

	for (int i = 0; i < 4; i++)
		assert_calibrated((struct scenario){ .groups = layouts[i] },
				  150);
}

static void intervals_hold_for_other_programs(void **state)
{
	assert_calibrated((struct scenario){ .quiet_rate = 0.8 }, 300);
	assert_calibrated((struct scenario){ RHYTHM_NOISE }, 300);
	assert_calibrated((struct scenario){ RHYTHM_BURSTS }, 300);
}

static void intervals_hold_for_inherited_threads(void **state)
{
	assert_calibrated((struct scenario){ .thread_life = 40 * US,
					     .length = 40 * MS },
			  100);
	assert_calibrated((struct scenario){ .thread_life = 300 * US }, 50);
	assert_calibrated((struct scenario){ .thread_life = 5 * MS }, 50);
}

static void intervals_hold_over_cpus_and_in_short_readings(void **state)
{
	assert_calibrated((struct scenario){ .cpus = 2 }, 200);
	assert_calibrated((struct scenario){ .interval = 10 * MS }, 50);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_events_on_five_counters_are_accurate),
		cmocka_unit_test(intervals_hold_for_other_shares),
		cmocka_unit_test(intervals_hold_for_other_programs),
		cmocka_unit_test(intervals_hold_for_inherited_threads),
		cmocka_unit_test(intervals_hold_over_cpus_and_in_short_readings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
