// SPDX-License-Identifier: GPL-2.0-only
// with: tests/unit/sched_fixture.c
/* Residuals, alone and on a model of a CPU whose counters the scheduler deals. */
#include "driver/core/residual.h"
#include "sched_fixture.h"

#define PERIOD 1000
#define SLICE 70 /* events, at most */
#define SEEDS 200

static const struct cpmu_residual states[] = {
	{ CPMU_RESIDUAL_UNSET, 0, 0, 0 },
	{ CPMU_RESIDUAL_VALID, 0, PERIOD, 0 },
	{ CPMU_RESIDUAL_VALID, 1, PERIOD, 0 },
	{ CPMU_RESIDUAL_VALID, PERIOD, PERIOD, 0 },
	{ CPMU_RESIDUAL_PENDING, PERIOD / 2, PERIOD, PERIOD },
};

struct event {
	struct cpmu_residual residual;
	u64 period, count, samples, lost;
};

struct thread {
	struct test_group *group;
	struct event events[MAX_MEMBERS];
	unsigned int nr_events;
};

static struct fixture fixture;

static void assert_residual(const struct cpmu_residual *residual,
			    enum cpmu_residual_state state, u64 left)
{
	assert_int_equal(residual->state, state);
	assert_int_equal(residual->left, left);
}

static void credit(struct event *event, u64 events)
{
	event->count += events;
	event->lost += cpmu_residual_consume(&event->residual, events,
					     event->period);
}

/*
 * One stay on a counter. Its interrupts come @skid events late, and one that
 * would come at the very end, or later, does not come at all.
 */
static void stay(struct event *event, u64 events, u64 skid)
{
	if (event->residual.state == CPMU_RESIDUAL_UNSET)
		cpmu_residual_restart(&event->residual, event->period);

	for (;;) {
		u64 next = cpmu_residual_distance(&event->residual) + skid;

		if (next >= events)
			break;
		credit(event, next);
		events -= next;
		assert_int_equal(cpmu_residual_take(&event->residual),
				 event->period);
		event->samples++;
	}
	credit(event, events);
}

static void assert_every_period_is_known(const struct event *event)
{
	bool owed = event->residual.state == CPMU_RESIDUAL_PENDING;

	assert_int_equal(event->samples + event->lost + owed,
			 event->count / event->period);
	assert_int_equal(event->residual.left,
			 event->period - event->count % event->period);
}

static struct thread start_thread(const char *members, u64 period)
{
	struct thread thread = {
		.group = make(&fixture, members, CPMU_ROLE_ROTATING),
		.nr_events = strlen(members),
	};

	for (unsigned int i = 0; i < thread.nr_events; i++)
		thread.events[i].period = period + i;
	return thread;
}

static void run_if_on(struct thread *thread, u64 events)
{
	for (unsigned int i = 0; i < thread->nr_events; i++)
		if (thread->group->group.on)
			stay(&thread->events[i], events, 0);
}

static void deal_until(const struct thread *thread, bool on)
{
	for (int hands = 0; thread->group->group.on != on; hands++) {
		assert_true(hands < 10);
		deal(&fixture, 1);
	}
}

static void a_period_ends_at_its_last_event(void **state)
{
	struct cpmu_residual residual = {};

	assert_int_equal(cpmu_residual_consume(&residual, 0, PERIOD), 0);
	assert_residual(&residual, CPMU_RESIDUAL_UNSET, 0);

	cpmu_residual_consume(&residual, PERIOD - 1, PERIOD);
	assert_residual(&residual, CPMU_RESIDUAL_VALID, 1);
	assert_int_equal(cpmu_residual_take(&residual), 0);

	assert_int_equal(cpmu_residual_consume(&residual, 1, PERIOD), 0);
	assert_residual(&residual, CPMU_RESIDUAL_PENDING, PERIOD);
	assert_int_equal(cpmu_residual_distance(&residual), 1);
	assert_int_equal(cpmu_residual_take(&residual), PERIOD);
	assert_int_equal(cpmu_residual_take(&residual), 0);
	assert_int_equal(cpmu_residual_distance(&residual), PERIOD);
}

static void periods_with_no_interrupt_are_lost_but_one(void **state)
{
	struct cpmu_residual residual = {};

	assert_int_equal(cpmu_residual_consume(&residual, 5 * PERIOD + 7,
					       PERIOD),
			 4);
	assert_int_equal(cpmu_residual_consume(&residual, PERIOD, PERIOD), 1);
	assert_residual(&residual, CPMU_RESIDUAL_PENDING, PERIOD - 7);
}

static void a_sample_weighs_the_period_that_it_ends(void **state)
{
	struct cpmu_residual residual = {};

	cpmu_residual_restart(&residual, PERIOD);
	cpmu_residual_consume(&residual, PERIOD + 10, 50);
	assert_int_equal(residual.left, 40);

	cpmu_residual_restart(&residual, 77);
	assert_residual(&residual, CPMU_RESIDUAL_PENDING, 77);
	assert_int_equal(cpmu_residual_take(&residual), PERIOD);
	cpmu_residual_consume(&residual, 77, 77);
	assert_int_equal(cpmu_residual_take(&residual), 77);
}

static void the_longest_period_is_exact(void **state)
{
	struct event event = { .period = INT64_MAX };

	stay(&event, INT64_MAX - 1, 0);
	assert_residual(&event.residual, CPMU_RESIDUAL_VALID, 1);
	stay(&event, INT64_MAX, 0);
	assert_int_equal(event.samples, 1);
	assert_every_period_is_known(&event);
}

/* Each group fills the counters. */
static void rotate_groups(unsigned int groups, u64 seed)
{
	struct cpmu_random random = { seed };
	struct thread threads[2];
	u64 total = 0;

	set_up(&fixture, "ggg", seed);
	for (unsigned int i = 0; i < groups; i++) {
		threads[i] = start_thread("ggg", PERIOD);
		enter(&fixture, threads[i].group);
	}
	while (total < 40 * PERIOD) {
		u64 events = 1 + cpmu_random_below(&random, SLICE);

		for (unsigned int i = 0; i < groups; i++)
			run_if_on(&threads[i], events);
		deal(&fixture, 1);
		total += events;
	}

	for (unsigned int i = 0; i < 3 * groups; i++) {
		const struct event *event = &threads[i / 3].events[i % 3];

		assert_in_range(event->samples, 40 / groups - 3,
				40 / groups + 2);
		assert_int_equal(event->lost, 0);
		assert_every_period_is_known(event);
	}
}

static void a_period_longer_than_a_slice_delivers(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 10; seed++)
		rotate_groups(1, seed);
}

static void it_still_delivers_with_two_full_groups(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 10; seed++)
		rotate_groups(2, seed);
}

static void each_state_comes_back_from_eviction(void **state)
{
	for (size_t i = 0; i < sizeof(states) / sizeof(*states); i++) {
		const struct cpmu_residual *in = &states[i];
		bool unset = in->state == CPMU_RESIDUAL_UNSET;
		struct thread thread;
		struct event *event = &thread.events[0];

		set_up(&fixture, "g", i);
		thread = start_thread("g", PERIOD);
		enter(&fixture, thread.group);
		add(&fixture, "g", CPMU_ROLE_ROTATING);
		event->residual = *in;

		/* The driver credits an event as it leaves, even with nothing. */
		deal_until(&thread, true);
		credit(event, 0);
		deal_until(&thread, false);
		run_if_on(&thread, 5 * PERIOD);
		deal_until(&thread, true);
		assert_residual(&event->residual, in->state, in->left);

		run_if_on(&thread, 10);
		assert_int_equal(event->samples,
				 in->state == CPMU_RESIDUAL_PENDING ||
					 (!unset && in->left <= 1));
		assert_residual(&event->residual, CPMU_RESIDUAL_VALID,
				(in->left + PERIOD - 10) % PERIOD);
		assert_int_equal(event->lost, 0);
	}
}

/* The driver makes a new thread's residual by zeroing it. */
static void a_zeroed_residual_has_a_full_period(void **state)
{
	struct event event = { .period = PERIOD };

	assert_int_equal(cpmu_residual_take(&event.residual), 0);
	credit(&event, PERIOD - 1);
	assert_residual(&event.residual, CPMU_RESIDUAL_VALID, 1);
}

static void take_turn(struct thread *thread, u64 events)
{
	enter(&fixture, thread->group);
	run_if_on(thread, events);
	leave(&fixture, thread->group);
}

static void two_threads_keep_their_own(void **state)
{
	for (u64 seed = 0; seed < SEEDS / 10; seed++) {
		static const u64 left[] = { PERIOD / 4, 3 * PERIOD / 4 };
		struct thread threads[2];

		set_up(&fixture, "g", seed);
		add(&fixture, "g", CPMU_ROLE_ROTATING);
		for (int i = 0; i < 2; i++) {
			threads[i] = start_thread("g", PERIOD);
			credit(&threads[i].events[0], PERIOD - left[i]);
		}

		for (int turn = 0; turn < 100; turn++) {
			struct thread *thread = &threads[turn % 2];

			enter(&fixture, thread->group);
			deal(&fixture, 1);
			run_if_on(thread, 33);
			leave(&fixture, thread->group);
			assert_every_period_is_known(&thread->events[0]);
		}
		for (int i = 0; i < 2; i++)
			assert_in_range(threads[i].events[0].count,
					PERIOD - left[i] + 33,
					PERIOD - left[i] + 49 * 33);
	}
}

static void samples_follow_the_work_of_threads_that_take_turns(void **state)
{
	struct thread major, minor;

	set_up(&fixture, "g", 1);
	major = start_thread("g", PERIOD);
	minor = start_thread("g", PERIOD);
	for (int round = 0; round < 100; round++) {
		take_turn(&major, 3 * PERIOD / 4);
		take_turn(&minor, PERIOD / 4);
	}
	assert_in_range(major.events[0].samples, 74, 75);
	assert_in_range(minor.events[0].samples, 24, 25);
}

static void an_overflow_at_switch_out_is_owed_and_paid_once(void **state)
{
	struct event event = { .period = PERIOD };

	stay(&event, PERIOD, 0);
	assert_int_equal(event.samples, 0);
	assert_residual(&event.residual, CPMU_RESIDUAL_PENDING, PERIOD);

	for (int i = 0; i < 3; i++) {
		stay(&event, 10, 0);
		assert_int_equal(event.samples, 1);
	}
	assert_every_period_is_known(&event);
}

static void any_stays_and_skids_account_for_every_period(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct cpmu_random random = { seed };
		u64 unit = 1ULL << cpmu_random_below(&random, 44);
		struct event event = {
			.period = unit * (1 + cpmu_random_below(&random, 50)),
		};

		for (int i = 0; i < 500; i++) {
			stay(&event, unit * cpmu_random_below(&random, 120),
			     unit * cpmu_random_below(&random, 1 + seed % 40));
			assert_every_period_is_known(&event);
		}
		assert_true(event.samples > 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_period_ends_at_its_last_event),
		cmocka_unit_test(periods_with_no_interrupt_are_lost_but_one),
		cmocka_unit_test(a_sample_weighs_the_period_that_it_ends),
		cmocka_unit_test(the_longest_period_is_exact),
		cmocka_unit_test(a_period_longer_than_a_slice_delivers),
		cmocka_unit_test(it_still_delivers_with_two_full_groups),
		cmocka_unit_test(each_state_comes_back_from_eviction),
		cmocka_unit_test(a_zeroed_residual_has_a_full_period),
		cmocka_unit_test(two_threads_keep_their_own),
		cmocka_unit_test(
			samples_follow_the_work_of_threads_that_take_turns),
		cmocka_unit_test(
			an_overflow_at_switch_out_is_owed_and_paid_once),
		cmocka_unit_test(any_stays_and_skids_account_for_every_period),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
