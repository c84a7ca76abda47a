// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/stat/history.c tools/cpmu/stat/spread.c tools/cpmu/util.c
// with: tools/cpmu/text.c tools/cpmu/table.c tools/cpmu/report/*.c tools/lib/status.c
// with: -ljson-c -lsmartcols
/* The median of repeated runs, and how they vary. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "tools/cpmu/stat/history.h"
#include "values.h"

#include <cmocka.h>

static struct report_count median_of(const struct cpmu_value *runs,
				     size_t count)
{
	struct history history = {};
	struct report_count row = {};
	struct report report = { .counts = &row, .nr_counts = 1 };

	for (size_t i = 0; i < count; i++) {
		row.value = runs[i];
		history_add(&history, &report);
	}
	report = history_median(&history);
	row = report.counts[0];
	free(report.counts);
	history_free(&history);
	return row;
}

static void test_one_wild_run_does_not_move_the_median(void **state)
{
	struct cpmu_value runs[] = { exact(101), exact(UINT64_MAX), exact(98),
				     exact(100), exact(99) };
	struct report_count row = median_of(runs, 5);

	assert_int_equal(row.value.status, CPMU_EXACT);
	assert_int_equal(row.value.count, 100);
	assert_int_equal(row.spread.deviation, 1);
	assert_int_equal(row.spread.min, 98);
	assert_int_equal(row.spread.max, UINT64_MAX);
	assert_int_equal(median_of(runs, 2).value.count, (1ULL << 63) + 50);
}

static void test_median_of_unlike_runs(void **state)
{
	struct cpmu_value runs[] = { absent(CPMU_NOT_COUNTED), exact(100),
				     between(80, 140), between(90, 150) };
	struct report_count row = median_of(runs, 4);

	assert_int_equal(row.value.status, CPMU_ESTIMATED);
	assert_int_equal(row.spread.runs, 3);
	assert_int_equal(row.value.count, 110);
	assert_true(row.value.has_interval);
	assert_int_equal(row.value.low, 90);
	assert_int_equal(row.value.high, 140);
	assert_false(median_of(runs, 1).value.has_count);
}

static void test_median_keeps_the_long_side(void **state)
{
	struct cpmu_value runs[] = { between(99, 180), between(98, 190),
				     between(97, 200) };
	struct cpmu_value value;

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		runs[i].count = 100;
	value = median_of(runs, 3).value;
	assert_int_equal(value.low, 98);
	assert_int_equal(value.high, 190);
}

static void test_one_incomplete_run_marks_the_median(void **state)
{
	struct cpmu_value runs[] = { unjudged(100), incomplete(50),
				     exact(100) };
	struct report_count row = median_of(runs, 3);

	assert_true(row.value.incomplete && !row.value.has_interval);
	assert_string_equal(row.value.reason,
			    "incomplete: why (in 1 of 3 runs)");
}

static struct report_spread spread_of(uint64_t a, uint64_t b, uint64_t c,
				      uint64_t d)
{
	struct cpmu_value runs[] = { absent(CPMU_NOT_COUNTED), exact(a),
				     exact(b), exact(c), exact(d) };

	return median_of(runs, ARRAY_SIZE(runs)).spread;
}

static void test_outliers(void **state)
{
	struct report_spread spread = spread_of(10000, 2500, 10000, 10010);

	assert_int_equal(spread.outliers, 1);
	assert_int_equal(spread.farthest_run, 3);
	assert_true(spread.farthest == -0.75);
	assert_int_equal(spread_of(0, 0, 50, 0).outliers, 1);

	/* Too near to matter, too rare to tell, and no further than the rest */
	assert_int_equal(spread_of(10000, 10000, 10000, 10900).outliers, 0);
	assert_int_equal(spread_of(1, 1, 1, 3).outliers, 0);
	assert_int_equal(spread_of(6000, 9000, 12000, 20000).outliers, 0);
}

static void test_failures_time_and_metrics_over_runs(void **state)
{
	struct report_metric metric = { .has_value = true };
	struct history history = {};
	struct report report;

	for (int run = 0; run < 5; run++) {
		metric.value = 1 + run * 0.25;
		history_add(&history,
			    &(struct report){ .status = run ? 6 + run : 0,
					      .elapsed_ns = run ? 1000 + run :
								  90000,
					      .metrics = &metric,
					      .nr_metrics = 1 });
	}
	report = history_median(&history);
	assert_int_equal(report.failed_runs, 4);
	assert_string_equal(
		report.warnings[0],
		"4 of 5 runs failed, starting with run 2 (status 7); the medians include them");
	assert_int_equal(report.elapsed_ns, 1003);
	assert_int_equal(report.elapsed_spread.farthest_run, 1);

	metric.value = 1.5;
	report.metrics = &metric;
	report.nr_metrics = 1;
	history_spread_metrics(&history, &report);
	assert_true(metric.spread.min == 1 && metric.spread.max == 2 &&
		    metric.spread.deviation == 0.25);
	free(report.counts);
	history_free(&history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_one_wild_run_does_not_move_the_median),
		cmocka_unit_test(test_median_of_unlike_runs),
		cmocka_unit_test(test_median_keeps_the_long_side),
		cmocka_unit_test(test_one_incomplete_run_marks_the_median),
		cmocka_unit_test(test_outliers),
		cmocka_unit_test(test_failures_time_and_metrics_over_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
