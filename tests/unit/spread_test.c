// SPDX-License-Identifier: GPL-2.0-only
/* The spread's terms and its arithmetic. simulation/ has its calibration. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "custom_pmu.h"
#include "driver/core/random.h"
#include "driver/core/spread.h"

#include <cmocka.h>

#define SLICE 200000
#define DAY 86400000000000ULL

/* For each step of a rate that goes up and down: a step and a burst. */
#define ZIGZAG (1.0 / 8 + 0.75)

struct thread {
	struct cpmu_spread spread;
	u64 now;
};

static struct cpmu_family family;

static double total(const struct thread *thread)
{
	return (double)thread->spread.low +
	       ldexp((double)thread->spread.high, CUSTOM_PMU_SPREAD_SHIFT);
}

/* Returns what the slice added to the spread. */
static double add_after(struct thread *thread, u64 gap, u64 count, u64 time)
{
	struct thread before = *thread;

	thread->now += gap + time;
	cpmu_spread_add(&thread->spread, count, time, thread->now, &family);
	assert_true(thread->spread.low >= before.spread.low);
	assert_true(thread->spread.high >= before.spread.high);
	assert_int_equal(thread->spread.slices, before.spread.slices + !!time);
	return (double)(thread->spread.low - before.spread.low) +
	       ldexp((double)(thread->spread.high - before.spread.high),
		     CUSTOM_PMU_SPREAD_SHIFT);
}

/* On the counters half of the time. */
static double add(struct thread *thread, u64 count)
{
	return add_after(thread, SLICE, count, SLICE);
}

static struct thread first_thread(void)
{
	family = (struct cpmu_family){};
	return (struct thread){};
}

static void assert_near(double value, double expected)
{
	assert_in_range((u64)value, (u64)(expected * 0.97),
			(u64)(expected * 1.03));
}

static void a_steady_rate_has_no_spread_on_any_schedule(void **state)
{
	struct cpmu_random random = {};
	struct thread thread = first_thread();

	for (int i = 0; i < 1000; i++) {
		u64 time = cpmu_random_below(&random, SLICE);

		add_after(&thread, cpmu_random_below(&random, 4) * SLICE,
			  3 * time, time);
	}
	assert_true(total(&thread) < 1000 * 1000);
}

static void a_step_counts_for_little_and_a_burst_for_much(void **state)
{
	struct thread thread = first_thread();

	add(&thread, 1000);
	assert_near(add(&thread, 7000), 6000.0 * 6000 / 8);
	assert_near(add(&thread, 7000), 0);
	assert_near(add(&thread, 9000) + add(&thread, 7000),
		    2000.0 * 2000 * (0.75 + 2.0 / 8));
}

static void single_events_are_not_rounded_away(void **state)
{
	struct thread thread = first_thread();

	for (int i = 0; i < 10000; i++)
		add(&thread, i % 10 == 5);
	assert_near(total(&thread), 1000 * (0.75 + 2.0 / 8));
}

static void a_first_slice_is_compared_with_all_threads(void **state)
{
	struct thread thread = first_thread();

	for (int i = 0; i < 200; i++) {
		thread = (struct thread){};
		add(&thread, i < 100 ? 1000 : 3000);
	}
	assert_near(total(&thread), 1000.0 * 1000);
}

/* The share falls from 1/2 to 1/4 just as the rate triples. */
static void a_lasting_change_of_share_is_within_the_margin(void **state)
{
	const double share = 1.0 / 3, raw = 3200 * (1000.0 + 3000);
	const double truth = 3200 * (2 * 1000.0 + 4 * 3000);
	struct thread thread = first_thread();

	for (int i = 0; i < 3200; i++)
		add(&thread, 1000);
	for (int i = 0; i < 3200; i++)
		add_after(&thread, 3ULL * SLICE, 3000, SLICE);
	assert_true(1.96 * sqrt(total(&thread) * (1 - share)) / share >
		    truth - raw / share);
}

/* It waits through a quiet start, and then has a counter for good. */
static void an_uneven_block_counts_when_it_is_ended(void **state)
{
	struct thread thread = first_thread();
	double before;

	for (int i = 0; i < 4; i++)
		add_after(&thread, 3ULL * SLICE, 1000, SLICE);
	add_after(&thread, 0, 40 * 9000, 40ULL * SLICE);
	before = total(&thread);
	cpmu_spread_end_block(&thread.spread);
	assert_true(total(&thread) > 1.2 * before);
}

static u64 blind_units(const struct thread *thread)
{
	return thread->spread.summary >> CUSTOM_PMU_BLIND_SHIFT;
}

static void a_long_wait_is_added_once_as_it_grows(void **state)
{
	struct thread thread = first_thread();

	add(&thread, 1000);
	cpmu_spread_add_blind(&thread.spread, 100ULL * CUSTOM_PMU_BLIND_NS);
	cpmu_spread_add_blind(&thread.spread, 300ULL * CUSTOM_PMU_BLIND_NS);
	cpmu_spread_add_blind(&thread.spread, 300ULL * CUSTOM_PMU_BLIND_NS);
	assert_int_equal(blind_units(&thread), 300);

	add(&thread, 1000);
	cpmu_spread_add_blind(&thread.spread, 50ULL * CUSTOM_PMU_BLIND_NS);
	assert_int_equal(blind_units(&thread), 350);
	assert_int_equal((u32)thread.spread.summary, 2);
}

/* The same slices add the same, after days of the widest swings. */
static void nothing_overflows_or_coarsens_over_days(void **state)
{
	const u64 slice = 1000000, most = 8 * slice;
	struct thread thread = first_thread();
	double young = 0, old = 0;

	for (int i = 0; i < 64000; i++)
		young += add_after(&thread, slice, i % 2 * most, slice);
	assert_near(young, 64000.0 * most * most * ZIGZAG);

	for (int day = 0; day < 30; day++)
		add_after(&thread, DAY / 2, most * (DAY / slice / 4), DAY / 2);
	for (int i = 0; i < 64000; i++)
		old = (i > 320 ? old : 0) +
		      add_after(&thread, slice, i % 2 * most, slice);
	assert_near(old, young);
	assert_true(thread.spread.low < 1ULL << 42);
}

static void small_terms_still_show_when_low_is_full(void **state)
{
	struct thread thread = first_thread();
	double sum = 0;

	for (int i = 0; i < 1000; i++)
		add(&thread, i % 2 * 60000);
	for (int i = 0; i < 1000; i++)
		add(&thread, 30000);
	for (int i = 0; i < 320; i++)
		sum += add(&thread, 30000 + i % 2 * 100);
	assert_near(sum, 320.0 * 100 * 100 * ZIGZAG);
}

/* The sanitizers are the check, with those in add_after(). */
static void any_input_is_safe(void **state)
{
	struct cpmu_random random = {};

	for (int run = 0; run < 300; run++) {
		struct thread thread = first_thread();

		for (int i = 0; i < 200; i++) {
			u64 values[3];

			for (int v = 0; v < 3; v++)
				values[v] = random.state >> 1 >>
					    cpmu_random_below(&random, 64);
			add_after(&thread, i % 7 ? values[0] : -values[0],
				  values[1], values[2]);
		}
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_steady_rate_has_no_spread_on_any_schedule),
		cmocka_unit_test(a_step_counts_for_little_and_a_burst_for_much),
		cmocka_unit_test(single_events_are_not_rounded_away),
		cmocka_unit_test(a_first_slice_is_compared_with_all_threads),
		cmocka_unit_test(a_lasting_change_of_share_is_within_the_margin),
		cmocka_unit_test(an_uneven_block_counts_when_it_is_ended),
		cmocka_unit_test(a_long_wait_is_added_once_as_it_grows),
		cmocka_unit_test(nothing_overflows_or_coarsens_over_days),
		cmocka_unit_test(small_terms_still_show_when_low_is_full),
		cmocka_unit_test(any_input_is_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
