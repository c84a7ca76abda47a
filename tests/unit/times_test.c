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

static void never_on_is_all_off_and_never_off_is_none(void **state)
{
	struct cpmu_times off = {}, on = {};

	cpmu_times_go_on(&on, 0);
	for (u64 day = 1; day <= 1000; day++) {
		assert_int_equal(cpmu_times_settle(&off, day * DAY, false),
				 DAY);
		assert_int_equal(cpmu_times_settle(&on, day * DAY, true), 0);
	}
}

static void a_turn_may_begin_after_the_cores_reading(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 1100);
	assert_int_equal(cpmu_times_settle(&times, 1000, true), 1000);
	assert_int_equal(cpmu_times_settle(&times, 2000, true), 100);
}

static void a_turn_may_end_after_the_cores_reading(void **state)
{
	struct cpmu_times times = {};

	cpmu_times_go_on(&times, 0);
	cpmu_times_go_off(&times, 1100);
	assert_int_equal(cpmu_times_settle(&times, 1000, false), 0);
	assert_int_equal(cpmu_times_settle(&times, 2000, false), 900);
}

/* With no lag the time is exact. With lag, it is wrong by no more than that. */
static void run_at_random(u64 seed, u64 start, u32 lag)
{
	struct cpmu_random random = { seed << 32 };
	struct cpmu_times times = { .settled = start };
	u64 now = 0, enabled = 0, running = 0, truth = 0, reads = 1;
	bool on = false;

	for (int i = 0; i < 1000; i++) {
		u64 step = cpmu_random_below(&random, 1U << (i % 20)), seen,
		    off;

		now += step;
		truth += on ? step : 0;
		if (cpmu_random_below(&random, 2)) {
			on = !on;
			if (on)
				cpmu_times_go_on(&times, start + now);
			else
				cpmu_times_go_off(&times, start + now);
			continue;
		}
		seen = now - cpmu_random_below(&random, lag);
		if ((s64)(seen - enabled) < 0)
			seen = enabled;
		off = cpmu_times_settle(&times, start + seen, on);

		/* So running neither falls nor gains on enabled. */
		assert_true(off <= seen - enabled);
		running += seen - enabled - off;
		enabled = seen;
		assert_true(running <= truth);
		assert_true(running + lag * reads++ >= truth);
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
		cmocka_unit_test(never_on_is_all_off_and_never_off_is_none),
		cmocka_unit_test(a_turn_may_begin_after_the_cores_reading),
		cmocka_unit_test(a_turn_may_end_after_the_cores_reading),
		cmocka_unit_test(running_follows_the_truth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
