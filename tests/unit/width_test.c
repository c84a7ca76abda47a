// SPDX-License-Identifier: GPL-2.0-only
/* Counts from counters of 32, 48 and 64 bits. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/core/random.h"
#include "driver/core/width.h"

#include <cmocka.h>

static const unsigned int widths[] = { 32, 48, 64 };

static u64 random_u64(struct cpmu_random *random)
{
	u64 high = cpmu_random_below(random, ~0U);

	return high << 32 | cpmu_random_below(random, ~0U);
}

static void masks_have_the_width(void **state)
{
	assert_int_equal(cpmu_width_mask(32), 0xffffffff);
	assert_int_equal(cpmu_width_mask(48), 0xffffffffffff);
	assert_int_equal(cpmu_width_mask(64), 0xffffffffffffffff);
}

static void a_delta_spans_the_wrap(void **state)
{
	for (int i = 0; i < 3; i++) {
		u64 mask = cpmu_width_mask(widths[i]);

		assert_int_equal(cpmu_delta(5, 5, mask), 0);
		assert_int_equal(cpmu_delta(mask, 0, mask), 1);
		assert_int_equal(cpmu_delta(mask - 9, 10, mask), 20);
		assert_int_equal(cpmu_delta(1, 0, mask), mask);
	}
}

/* The kernel sign-extends what it loads, and an AMD pair reads as 64 bits. */
static void bits_above_the_width_do_not_count(void **state)
{
	assert_int_equal(cpmu_delta(-100ULL, 0xffffffff, cpmu_width_mask(32)),
			 99);
	assert_int_equal(cpmu_delta(0xffffffffffff, 0xabcd000000000001,
				    cpmu_width_mask(48)),
			 2);
	assert_true(cpmu_wrapped(0xffff000000000001, cpmu_width_mask(48)));
}

static void deltas_add_up_over_many_wraps(void **state)
{
	struct cpmu_random random = { 1 };

	for (int i = 0; i < 3; i++) {
		u64 mask = cpmu_width_mask(widths[i]);
		u64 counter = mask - 3, truth = 0, count = 0;

		for (int step = 0; step < 10000; step++) {
			u64 events = random_u64(&random) & mask;
			u64 next = (counter + events) & mask;

			truth += events;
			count += cpmu_delta(counter, next, mask);
			counter = next;
		}
		assert_int_equal(count, truth);
	}
}

static void a_load_wraps_on_time_or_at_half_the_range(void **state)
{
	struct cpmu_random random = { 2 };

	for (int step = 0; step < 30000; step++) {
		u64 mask = cpmu_width_mask(widths[step % 3]);
		u64 events = random_u64(&random) >> step % 64 | 1;
		u64 due = events < mask / 2 ? events : mask / 2;
		u64 load = cpmu_load_for(events, mask);

		assert_false(cpmu_wrapped(load, mask));
		assert_false(cpmu_wrapped(load + due - 1, mask));
		assert_true(cpmu_wrapped(load + due, mask));
		assert_true(cpmu_wrapped(load + due + mask / 2, mask));
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(masks_have_the_width),
		cmocka_unit_test(a_delta_spans_the_wrap),
		cmocka_unit_test(bits_above_the_width_do_not_count),
		cmocka_unit_test(deltas_add_up_over_many_wraps),
		cmocka_unit_test(a_load_wraps_on_time_or_at_half_the_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
