// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/estimate.c
/* From readings to a count, its status and its interval. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "estimate.h"

#include <cmocka.h>

#define DAY 86400000000000ULL

/* A count of 2,000,000,000 with a standard deviation of 10,000 */
static const struct cpmu_reading half = {
	.raw = 1000000000,
	.enabled = 2000,
	.running = 1000,
	.slices = 1000000000,
	.spread_low = 50000000,
};

static struct cpmu_value sum_of(const struct cpmu_reading *readings,
				size_t count)
{
	struct cpmu_estimate sum = {};
	struct cpmu_value value;

	for (size_t i = 0; i < count; i++)
		cpmu_estimate_add(&sum, &readings[i]);
	cpmu_estimate_finish(&sum, &value);
	return value;
}

#define SUM(...)                                       \
	sum_of((struct cpmu_reading[]){ __VA_ARGS__ }, \
	       sizeof((struct cpmu_reading[]){ __VA_ARGS__ }) / sizeof(half))

static uint64_t above(struct cpmu_value value)
{
	assert_true(value.has_interval);
	return value.high - value.count;
}

static uint64_t below(struct cpmu_value value)
{
	assert_true(value.has_interval);
	return value.count - value.low;
}

static void a_huge_count_is_scaled_by_days_exactly(void **state)
{
	uint64_t raw = (1ULL << 60) + 1;

	assert_int_equal(cpmu_scale(raw, 21 * DAY, 7 * DAY), 3 * raw);
	assert_int_equal(cpmu_scale(raw, 99 * DAY, DAY), UINT64_MAX);
	assert_int_equal(cpmu_scale(1, 5, 3), 2);
	assert_int_equal(cpmu_scale(1, 4, 3), 1);
}

static void an_exact_count_has_no_interval(void **state)
{
	struct cpmu_value value = SUM({ 7, 10, 10, 100, 100 }, { 0, 5, 5 });

	assert_int_equal(value.status, CPMU_EXACT);
	assert_int_equal(value.count, 7);
	assert_false(value.has_interval);
	assert_null(value.reason);
}

static void no_time_on_a_counter_is_not_a_zero(void **state)
{
	struct cpmu_value waited = SUM({ .enabled = 10 }), idle = SUM({ 0 });

	assert_int_equal(waited.status, CPMU_NOT_COUNTED);
	assert_int_equal(idle.status, CPMU_NOT_COUNTED);
	assert_false(waited.has_count || idle.has_count);
	assert_non_null(strstr(waited.reason, "never had a turn"));
	assert_non_null(strstr(idle.reason, "did not run"));
	assert_non_null(strstr(SUM({ .raw = 1 }).reason, "no times"));
}

static void the_interval_follows_the_drivers_formula(void **state)
{
	struct cpmu_value value = SUM(half);
	struct cpmu_reading quarter = {
		1ULL << 40, 4 * DAY, DAY, 1000000000, .spread_high = 3,
	};

	assert_int_equal(value.status, CPMU_ESTIMATED);
	assert_int_equal(value.count, 2000000000);
	assert_in_range(below(value), 19600, 19610);

	/* 3 * 2^32 * 12 is the square of 393,216. */
	assert_in_range(below(SUM(quarter)), 770680, 770710);
}

static void each_reading_is_scaled_by_its_own_times(void **state)
{
	assert_int_equal(
		SUM({ 100, 40, 10 }, { 100, 20, 10 }, { 1, 9, 9 }).count, 601);
}

static void an_event_that_no_slice_saw_may_have_happened(void **state)
{
	struct cpmu_value value = SUM({ 0, 4000, 1000, .slices = 100 });

	assert_int_equal(value.low, 0);
	assert_int_equal(above(value), 9);
}

static void variances_add(void **state)
{
	assert_in_range(below(SUM(half, half, half, half)), 39200, 39210);
}

/* What its slices missed is more likely to be a burst than a lull. */
static void a_bursty_count_is_widened_most_upwards(void **state)
{
	/* A count of 10,000 with a standard deviation of 900 */
	struct cpmu_value value = SUM({ 1000, 10000, 1000, 1000000, 9000 });

	assert_in_range(below(value), 2 * 900, 3 * 900);
	assert_in_range(above(value), 4 * 900, 5 * 900);
}

static void few_slices_widen_the_interval_or_withhold_it(void **state)
{
	struct cpmu_reading few = half;
	struct cpmu_value value;

	few.slices = 3;
	value = SUM(few);
	assert_true(below(value) > value.count / 4);
	few.slices = 2;
	value = SUM(few);
	assert_int_equal(value.count, 2000000000);
	assert_false(value.has_interval);
	assert_non_null(strstr(value.reason, "too few slices"));
}

static void unseen_time_widens_the_interval_or_withholds_it(void **state)
{
	struct cpmu_value value = SUM(half, { .enabled = 10 });

	assert_int_equal(value.count, 2010000000);
	assert_in_range(below(value), 10019600, 10019610);

	value = SUM(half, { .enabled = 1000 });
	assert_int_equal(value.count, 3000000000);
	assert_false(value.has_interval);
	assert_non_null(strstr(value.reason, "never had a counter"));
}

static void a_long_wait_widens_the_interval_or_withholds_it(void **state)
{
	struct cpmu_reading waited = half;
	struct cpmu_value value;

	/* For a tenth of the time, the rate was between none and four times. */
	waited.blind = 200;
	value = SUM(waited);
	assert_in_range(below(value), 200000000, 200020000);
	assert_in_range(above(value), 600000000, 600030000);

	waited.blind = 600;
	value = SUM(waited);
	assert_int_equal(value.count, 2000000000);
	assert_false(value.has_interval);
	assert_non_null(strstr(value.reason, "no turn for a long part"));
}

static void the_interval_stays_between_raw_and_the_maximum(void **state)
{
	struct cpmu_reading wild = { 1ULL << 62, 3 * DAY,    DAY,
				     1000,	 UINT64_MAX, UINT64_MAX };
	struct cpmu_value value = SUM(wild, wild);

	assert_int_equal(value.count, UINT64_MAX);
	assert_int_equal(value.high, UINT64_MAX);

	wild.raw = 5;
	assert_int_equal(SUM(wild).low, 5);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_huge_count_is_scaled_by_days_exactly),
		cmocka_unit_test(an_exact_count_has_no_interval),
		cmocka_unit_test(no_time_on_a_counter_is_not_a_zero),
		cmocka_unit_test(the_interval_follows_the_drivers_formula),
		cmocka_unit_test(each_reading_is_scaled_by_its_own_times),
		cmocka_unit_test(an_event_that_no_slice_saw_may_have_happened),
		cmocka_unit_test(variances_add),
		cmocka_unit_test(a_bursty_count_is_widened_most_upwards),
		cmocka_unit_test(few_slices_widen_the_interval_or_withhold_it),
		cmocka_unit_test(
			unseen_time_widens_the_interval_or_withholds_it),
		cmocka_unit_test(
			a_long_wait_widens_the_interval_or_withholds_it),
		cmocka_unit_test(the_interval_stays_between_raw_and_the_maximum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
