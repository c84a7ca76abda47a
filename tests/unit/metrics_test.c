// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/metrics.c tools/cpmu/stat/history.c tools/cpmu/util.c
// with: tools/cpmu/text.c tools/lib/lookup.c tools/lib/catalog.c
// with: tools/lib/word.c tools/lib/message.c -ljson-c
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
	struct cpmu_value unjudged = between(10, 30);

	assert_int_equal(result.status, CPMU_ESTIMATED);
	assert_true(result.has_interval && result.low == 5 &&
		    result.high == 30);

	result = compute("ipc", exact(100), between(50, 200));
	assert_true(result.has_interval && result.low == 0.5 &&
		    result.high == 2);

	result = compute("ipc", exact(100), between(0, 200));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "input may be 0");

	unjudged.has_interval = false;
	unjudged.reason = "too few";
	result = compute("ipc", unjudged, exact(10));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "too few");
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_exact_inputs),
		cmocka_unit_test(test_uncertainty_is_carried),
		cmocka_unit_test(test_missing_input_is_explained),
		cmocka_unit_test(test_taken_branches_are_labelled),
		cmocka_unit_test(test_inputs_are_known_and_none_miscounts),
		cmocka_unit_test(test_one_wild_run_does_not_move_the_median),
		cmocka_unit_test(test_median_of_unlike_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
