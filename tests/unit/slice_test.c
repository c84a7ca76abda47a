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

static u64 mean_length(u64 age)
{
	u64 sum = 0;

	for (int i = 0; i < DRAWS; i++)
		sum += cpmu_slice_length(&dice, age);
	return sum / DRAWS;
}

static void lengths_vary_evenly_around_their_mean(void **state)
{
	u64 mean = mean_length(0);
	unsigned int tenths[20] = {};

	for (int i = 0; i < DRAWS; i++) {
		u64 length = cpmu_slice_length(&dice, 0);

		assert_in_range(length, mean * 6 / 10, mean * 14 / 10 - 1);
		assert_true(cpmu_slice_slack(length) < length / 2);
		tenths[length * 10 / mean]++;
	}
	for (int tenth = 7; tenth < 13; tenth++)
		assert_in_range(tenths[tenth], DRAWS / 9, DRAWS / 6);
}

static void slices_grow_with_age_up_to_a_limit(void **state)
{
	u64 young = mean_length(0), old = mean_length(10 * SECOND);

	assert_in_range(young, 150 * US, 300 * US);
	assert_in_range(mean_length(SECOND), young * 3 / 2, old * 2 / 3);
	assert_in_range(old, 2000 * US, 3000 * US);
	assert_in_range(mean_length(~0ULL), old * 49 / 50, old * 51 / 50);
}

static void a_new_event_starts_anywhere_in_a_slice(void **state)
{
	u64 mean = mean_length(0), sum = 0;

	for (int i = 0; i < DRAWS; i++) {
		u32 left = cpmu_slice_first(&dice);

		assert_in_range(left, 1, mean * 3 / 2);
		sum += left;
	}
	assert_in_range(sum / DRAWS, mean * 45 / 100, mean * 55 / 100);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(lengths_vary_evenly_around_their_mean),
		cmocka_unit_test(slices_grow_with_age_up_to_a_limit),
		cmocka_unit_test(a_new_event_starts_anywhere_in_a_slice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
