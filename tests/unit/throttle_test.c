// SPDX-License-Identifier: GPL-2.0-only
/* The count of interrupts that the kernel throttles by, and its clock. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/core/random.h"
#include "driver/core/throttle.h"

#include <cmocka.h>

#define TICK 4000000
#define LIMIT 400

static u32 interrupt(struct cpmu_throttle *throttle, u64 tick, u64 now)
{
	if (cpmu_throttle_is_stale(throttle, tick))
		cpmu_throttle_age(throttle, tick, now, TICK);
	return cpmu_throttle_count(throttle);
}

/*
 * Interrupts at @percent of the limit while on a counter, for up to @share
 * percent of each tick. Returns after how many it is throttled, or 0.
 */
static unsigned int throttled_after(u64 percent, u32 share, u64 seed)
{
	struct cpmu_throttle throttle = {};
	struct cpmu_random random = { seed };
	u64 gap = TICK / LIMIT * 100 / percent, end = 0, tick = 0;

	for (unsigned int count = 1; count < 20 * LIMIT; count++) {
		for (; end < count * gap; tick++)
			end += 1 +
			       cpmu_random_below(&random, TICK / 100 * share);
		if (interrupt(&throttle, tick, count * gap) >= LIMIT)
			return count;
	}
	return 0;
}

static void a_rate_under_the_limit_is_never_throttled(void **state)
{
	for (u64 seed = 0; seed < 300; seed++)
		assert_int_equal(throttled_after(1 + seed % 97,
						 1 + seed * 7 % 100, seed),
				 0);
}

static void a_rate_far_over_it_is_whatever_the_share(void **state)
{
	for (u64 seed = 0; seed < 300; seed++)
		assert_in_range(throttled_after(300 + 10 * seed, 1 + seed % 100,
						seed),
				LIMIT, 2 * LIMIT);
}

static void slow_interrupts_that_hold_up_the_tick_are_throttled(void **state)
{
	struct cpmu_throttle throttle = {};

	for (u64 count = 1; count <= LIMIT; count++)
		assert_int_equal(interrupt(&throttle, 7, count * TICK), count);
}

static void a_pause_is_the_rest_of_a_tick_and_never_nothing(void **state)
{
	struct cpmu_throttle throttle = {};

	interrupt(&throttle, 1, 5000);
	assert_int_equal(cpmu_throttle_pause(&throttle, 5000 + TICK / 4, TICK),
			 3 * TICK / 4);

	assert_int_equal(interrupt(&throttle, 1, 2 * TICK), 1);
	assert_int_equal(cpmu_throttle_pause(&throttle, 9 * TICK, TICK),
			 TICK / 8);
}

static void a_stopwatch_adds_up_its_runs_on_any_clock(void **state)
{
	struct cpmu_stopwatch watch = {};

	assert_int_equal(cpmu_stopwatch_read(&watch, 900), 0);
	cpmu_stopwatch_start(&watch, 1000);
	assert_int_equal(cpmu_stopwatch_read(&watch, 990), 0);
	cpmu_stopwatch_stop(&watch, 1030);
	cpmu_stopwatch_stop(&watch, 2000);
	cpmu_stopwatch_start(&watch, 500);
	assert_int_equal(cpmu_stopwatch_read(&watch, 504), 34);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rate_under_the_limit_is_never_throttled),
		cmocka_unit_test(a_rate_far_over_it_is_whatever_the_share),
		cmocka_unit_test(
			slow_interrupts_that_hold_up_the_tick_are_throttled),
		cmocka_unit_test(
			a_pause_is_the_rest_of_a_tick_and_never_nothing),
		cmocka_unit_test(a_stopwatch_adds_up_its_runs_on_any_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
