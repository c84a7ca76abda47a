// SPDX-License-Identifier: GPL-2.0-only
/* Time on the counters, as perf's core and the driver keep it together. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/core/random.h"
#include "driver/core/times.h"

#include <cmocka.h>

#define DAY 86400000000000ULL

/* The most by which the core's clock lags behind the timer's. */
#define LAG 500

static void never_off_is_all_the_time(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 0);
	for (u64 day = 1; day <= 1000; day++) {
		cpmu_times_advance(&times, day * DAY);
		assert_int_equal(cpmu_times_running(&times, day * DAY),
				 day * DAY);
	}
}

static void time_that_is_skipped_is_not_running(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 100);
	cpmu_times_skip(&times, 300);
	cpmu_times_advance(&times, 1000);
	assert_int_equal(cpmu_times_running(&times, 1000), 600);
}

static void a_turn_may_begin_after_the_cores_reading(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 1100);
	cpmu_times_advance(&times, 1000);
	assert_int_equal(cpmu_times_running(&times, 1000), 0);
	cpmu_times_advance(&times, 2000);
	assert_int_equal(cpmu_times_running(&times, 2000), 900);
}

static void a_turn_may_end_after_the_cores_reading(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 0);
	cpmu_times_advance(&times, 1100);
	assert_int_equal(cpmu_times_running(&times, 1000), 1000);
	assert_int_equal(cpmu_times_running(&times, 2000), 1100);
}

/* With no lag the time is exact. With lag, it is wrong by no more than that. */
static void run_at_random(u64 seed, u64 start, u32 lag)
{
	struct cpmu_random random = { seed << 32 };
	u64 now = 0, enabled = 0, last = 0, truth = 0;
	struct cpmu_times times = {};
	bool on = false;

	for (int i = 0; i < 1000; i++) {
		u64 step = cpmu_random_below(&random, 1U << (i % 20)), seen,
		    running;

		now += step;
		truth += on ? step : 0;
		if (cpmu_random_below(&random, 2)) {
			on = !on;
			if (on)
				cpmu_times_go_on(&times, start + now);
			else
				cpmu_times_advance(&times, start + now);
			continue;
		}
		seen = now - cpmu_random_below(&random, lag);
		if ((s64)(seen - enabled) > 0)
			enabled = seen;
		if (on)
			cpmu_times_advance(&times, start + enabled);
		running = cpmu_times_running(&times, enabled);

		assert_in_range(running, last, enabled);
		assert_in_range(truth, running, running + lag);
		last = running;
	}
}

static void running_follows_the_truth(void **state)
{
	for (u64 seed = 0; seed < 200; seed++) {
		run_at_random(seed, 0, 0);
		run_at_random(seed, 1000 * DAY, LAG);
		run_at_random(seed, -1000000ULL, LAG);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(never_off_is_all_the_time),
		cmocka_unit_test(time_that_is_skipped_is_not_running),
		cmocka_unit_test(a_turn_may_begin_after_the_cores_reading),
		cmocka_unit_test(a_turn_may_end_after_the_cores_reading),
		cmocka_unit_test(running_follows_the_truth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
