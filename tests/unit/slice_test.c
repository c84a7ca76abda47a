// SPDX-License-Identifier: GPL-2.0-only
/* The lengths of slices. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/core/slice.h"

#include <cmocka.h>

#define US 1000ULL
#define SECOND 1000000000ULL
#define DRAWS 10000

static struct cpmu_random dice;

static void lengths_vary_evenly_around_their_mean(void **state)
{
	const u32 mean = CPMU_USUAL_SLICE;
	unsigned int tenths[20] = {};
	u64 sum = 0;

	for (int i = 0; i < DRAWS; i++) {
		u64 length = cpmu_slice_length(&dice, mean);

		assert_in_range(length, mean * 6 / 10, mean * 14 / 10 - 1);
		assert_true(cpmu_slice_slack(length) < length / 2);
		tenths[length * 10 / mean]++;
		sum += length;
	}
	assert_in_range(sum / DRAWS, mean * 99 / 100, mean * 101 / 100);
	for (int tenth = 7; tenth < 13; tenth++)
		assert_in_range(tenths[tenth], DRAWS / 9, DRAWS / 6);
}

static void slices_grow_with_age_up_to_a_limit(void **state)
{
	u32 before = cpmu_slice_mean(0, 0);

	assert_in_range(before, 10 * US, 30 * US);
	for (u64 age = 1; age < 10 * SECOND; age += age / 100 + 1) {
		u32 mean = cpmu_slice_mean(age, 0);

		assert_in_range(mean, before, before + before / 50);
		before = mean;
	}
	assert_int_equal(cpmu_slice_mean(CPMU_START_UP, 0), CPMU_USUAL_SLICE);
	assert_in_range(before, 2000 * US, 3000 * US);
	assert_int_equal(cpmu_slice_mean(~0ULL, 0), before);
}

static unsigned int ticks_in_start_up(u32 least)
{
	unsigned int ticks = 0;

	for (u64 age = 0; age < CPMU_START_UP; ticks++)
		age += cpmu_slice_mean(age, least);
	return ticks;
}

static void only_cheap_ticks_get_a_quick_start(void **state)
{
	const u32 dear = CPMU_USUAL_SLICE + 1;

	assert_in_range(ticks_in_start_up(0), 60, 70);
	assert_in_range(ticks_in_start_up(dear - 1), 50, 60);
	assert_int_equal(ticks_in_start_up(dear), CPMU_START_UP / dear + 1);
}

static void a_new_event_starts_anywhere_in_a_slice(void **state)
{
	const u32 mean = CPMU_USUAL_SLICE;
	u64 sum = 0;

	for (int i = 0; i < DRAWS; i++) {
		u32 left = cpmu_slice_first(&dice, mean);

		assert_in_range(left, 1, mean);
		sum += left;
	}
	assert_in_range(sum / DRAWS, mean * 48 / 100, mean * 52 / 100);
}

static void dear_ticks_stay_within_their_budget(void **state)
{
	u32 least = cpmu_slice_least_mean(250 * US, 4);
	u64 lengths = 0;

	for (int i = 0; i < DRAWS; i++)
		lengths += cpmu_slice_length(&dice,
					     cpmu_slice_mean(i % 2 * SECOND,
							     least));
	assert_in_range(1000ULL * DRAWS * 250 * US / lengths, 39, 40);

	assert_int_equal(cpmu_slice_least_mean(250 * US, 0), 0);
	assert_in_range(cpmu_slice_least_mean(~0U, 1), SECOND / 100,
			SECOND / 10);
}

static void one_slow_tick_does_not_set_the_cost(void **state)
{
	u32 cost = cpmu_tick_cost(0, 3 * US);

	assert_int_equal(cost, 3 * US);
	assert_in_range(cpmu_tick_cost(cost, SECOND), cost, 2 * cost);
	assert_in_range(cpmu_tick_cost(0, SECOND), 1, 1000 * US);
	for (int i = 0; i < 20; i++)
		cost = cpmu_tick_cost(cost, 250 * US);
	assert_in_range(cost, 240 * US, 250 * US);
	for (int i = 0; i < 100; i++)
		cost = cpmu_tick_cost(cost, ~0ULL);
	assert_in_range(cost, SECOND / 100, SECOND / 10);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(lengths_vary_evenly_around_their_mean),
		cmocka_unit_test(slices_grow_with_age_up_to_a_limit),
		cmocka_unit_test(only_cheap_ticks_get_a_quick_start),
		cmocka_unit_test(a_new_event_starts_anywhere_in_a_slice),
		cmocka_unit_test(dear_ticks_stay_within_their_budget),
		cmocka_unit_test(one_slow_tick_does_not_set_the_cost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
