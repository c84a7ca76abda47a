// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/metrics.c tools/cpmu/stat/history.c tools/cpmu/util.c
// with: tools/cpmu/text.c tools/lib/lookup.c tools/lib/catalog.c
// with: tools/lib/word.c tools/lib/message.c tools/lib/status.c driver/events/arm/kinds.c
// with: tools/cpmu/stat/spread.c tools/cpmu/table.c tools/cpmu/report/phrase.c
// with: tools/cpmu/report/report.c tools/cpmu/report/csv.c tools/cpmu/report/json.c
// with: tools/cpmu/report/table.c -ljson-c -lsmartcols
/* What cpmu derives from counts: metrics, and the median of repeated runs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "machines.h"
#include "tools/cpmu/stat/history.h"
#include "tools/cpmu/metrics.h"
#include "tools/lib/lookup.h"

#include <cmocka.h>

static struct cpmu_value exact(uint64_t count)
{
	return (struct cpmu_value){ .name = "input",
				    .status = CPMU_EXACT,
				    .has_count = true,
				    .count = count,
				    .raw = count };
}

static struct cpmu_value between(uint64_t low, uint64_t high)
{
	struct cpmu_value value = exact(low + (high - low) / 2);

	value.status = CPMU_ESTIMATED;
	value.has_interval = true;
	value.low = low;
	value.high = high;
	return value;
}

static struct cpmu_value absent(enum cpmu_status status)
{
	return (struct cpmu_value){ .name = "input",
				    .status = status,
				    .reason = "why" };
}

static struct cpmu_value incomplete(uint64_t count)
{
	struct cpmu_value value = exact(count);

	value.name = "part";
	value.status = CPMU_ESTIMATED;
	value.incomplete = true;
	value.reason = "incomplete: why";
	return value;
}

static struct cpmu_value unjudged(uint64_t count)
{
	struct cpmu_value value = exact(count);

	value.status = CPMU_ESTIMATED;
	value.reason = "too few";
	return value;
}

static struct report_metric compute(const char *name, struct cpmu_value top,
				    struct cpmu_value bottom)
{
	struct report_metric result;

	metric_compute(metric_find(name), &top, &bottom, &result);
	return result;
}

static void test_exact_inputs(void **state)
{
	struct report_metric result = compute("IPC", exact(300), exact(200));

	assert_int_equal(result.status, CPMU_EXACT);
	assert_true(result.has_value && !result.has_interval);
	assert_true(result.value == 1.5);
	assert_true(compute("Cache_MPKI", exact(5), exact(2000)).value == 2.5);
	assert_null(metric_find("ip"));
	assert_null(metric_find("ipcs"));
}

static void test_uncertainty_is_carried(void **state)
{
	struct report_metric result =
		compute("branch-miss-rate", between(10, 30), between(100, 200));

	assert_int_equal(result.status, CPMU_ESTIMATED);
	assert_true(result.has_interval && result.low == 5 &&
		    result.high == 30);

	result = compute("ipc", exact(100), between(50, 200));
	assert_true(result.has_interval && result.low == 0.5 &&
		    result.high == 2);

	result = compute("ipc", exact(100), between(0, 200));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "input may be 0");

	result = compute("ipc", unjudged(20), exact(10));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "too few");
}

static void test_incomplete_input_marks_the_metric(void **state)
{
	const struct report_metric results[] = {
		compute("ipc", incomplete(5), between(10, 30)),
		compute("ipc", unjudged(5), incomplete(20)),
		compute("ipc", exact(5), incomplete(0)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		assert_true(results[i].incomplete && !results[i].has_interval);
		assert_int_equal(results[i].has_value, i < 2);
		assert_string_equal(results[i].reason, "incomplete: part: why");
	}
}

static void test_missing_input_is_explained(void **state)
{
	struct report_metric result = compute("ipc", absent(CPMU_NOT_COUNTED),
					      exact(1));

	assert_false(result.has_value);
	assert_int_equal(result.status, CPMU_NOT_COUNTED);
	assert_string_equal(result.reason, "needs input: why");

	result = compute("ipc", absent(CPMU_NOT_COUNTED),
			 absent(CPMU_NOT_SUPPORTED));
	assert_false(result.has_value);
	assert_int_equal(result.status, CPMU_NOT_SUPPORTED);

	result = compute("ipc", exact(1), exact(0));
	assert_false(result.has_value);
	assert_string_equal(result.reason, "input is 0");
}

static void test_taken_branches_are_labelled(void **state)
{
	struct cpmu_value branches = exact(10);

	branches.note = "taken only";
	assert_string_equal(compute("branch-miss-rate", exact(1), branches).note,
			    "taken only");
}

static void expect_sound_input(enum machine machine, const char *name)
{
	const struct cpmu_entry *entry;
	const char *lacking;

	assert_int_equal(cpmu_lookup(&machines[machine], cpmu_word(name),
				     &entry, &lacking, NULL),
			 0);
	if (entry)
		assert_null(cpmu_event_note(&machines[machine], entry,
					    entry->config));
}

static void test_inputs_are_known_and_none_miscounts(void **state)
{
	for (const struct metric *metric = metrics; metric->name; metric++) {
		for (int machine = ZEN1; machine <= NEOVERSE; machine++) {
			expect_sound_input(machine, metric->numerator);
			if (metric->denominator)
				expect_sound_input(machine,
						   metric->denominator);
		}
	}
}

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
		cmocka_unit_test(test_exact_inputs),
		cmocka_unit_test(test_uncertainty_is_carried),
		cmocka_unit_test(test_incomplete_input_marks_the_metric),
		cmocka_unit_test(test_missing_input_is_explained),
		cmocka_unit_test(test_taken_branches_are_labelled),
		cmocka_unit_test(test_inputs_are_known_and_none_miscounts),
		cmocka_unit_test(test_one_wild_run_does_not_move_the_median),
		cmocka_unit_test(test_median_of_unlike_runs),
		cmocka_unit_test(test_median_keeps_the_long_side),
		cmocka_unit_test(test_one_incomplete_run_marks_the_median),
		cmocka_unit_test(test_outliers),
		cmocka_unit_test(test_failures_time_and_metrics_over_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
