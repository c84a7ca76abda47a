// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: 6.12-rt icount
// module: max_counters=4 seed=1
// timeout: 600
/* Who gets the counters when there are too few, and what then is counted. */
#include "lib/guest.h"
#include "lib/rhythm.h"
#include "lib/rotation.h"

/* Slow phases, on which any share is good to about 1%. */
static void run_phases(void)
{
	enable_all();
	alternate(20 * MS, 400 * MS);
	disable_all();
}

TEST(members_of_a_group_count_together)
{
	static const int sizes[] = { 3, 2, 1, 4, 2 };
	int truth = open_truth(0, -1), fds[ARRAY_SIZE(sizes)][COUNTERS];

	for (size_t g = 0; g < ARRAY_SIZE(sizes); g++)
		for (int m = 0; m < sizes[g]; m++)
			fds[g][m] = event_open(branches_attr(OURS), 0, -1,
					       m ? fds[g][0] : -1);
	run_phases();

	for (size_t g = 0; g < ARRAY_SIZE(sizes); g++) {
		struct reading leader = event_read(fds[g][0]);

		trying("group %zu", g);
		check_range(permille(leader), 1000 / ARRAY_SIZE(sizes), 700);
		check_estimate(fds[g][0], exact_count(truth), 8);
		for (int m = 1; m < sizes[g]; m++) {
			struct reading member = event_read(fds[g][m]);

			check_eq(member.enabled - member.running,
				 leader.enabled - leader.running);
			check_near(member.count, leader.count, 100);
		}
	}
}

/* Four events, three times each. None of them is cycles, which has a rule. */
static struct perf_event_attr one_of_twelve(int number)
{
	struct perf_event_attr attr = raw_attr(OURS,
					       number % 2 ? EVENT_BRANCHES :
							    EVENT_INSTRUCTIONS);

	if (number % 4 == 2)
		attr.exclude_kernel = 0;
	if (number % 4 == 3)
		attr.exclude_user = 1;
	return attr;
}

TEST(twelve_events_in_any_order_agree_with_runs_of_their_own)
{
	static const int strides[] = { 1, 5, 11 };
	uint64_t alone[4];
	int fds[12];

	for (int i = 0; i < 4; i++) {
		fds[0] = event_open(one_of_twelve(i), 0, -1, -1);
		run_phases();
		alone[i] = exact_count(fds[0]);
		close(fds[0]);
	}
	for (size_t order = 0; order < ARRAY_SIZE(strides); order++) {
		for (int i = 0; i < 12; i++) {
			int number = i * strides[order] % 12;

			fds[number] = event_open(one_of_twelve(number), 0, -1,
						 -1);
		}
		run_phases();
		for (int i = 0; i < 12; i++) {
			trying("event %d in order %zu", i, order);
			/* A hand can span two rounds, whose slices differ. */
			check_near(permille(event_read(fds[i])), 333, 10);
			check_estimate(fds[i], alone[i % 4], 5);
		}
		close_all(fds, 12);
	}
}

static void rotate_three_on(int counters)
{
	int truth, fds[3];

	set_parameter("max_counters", "%d", counters);
	truth = open_truth(0, -1);
	open_copies(fds, 3, branches_attr(OURS), 0, -1);
	run_phases();
	for (int i = 0; i < 3; i++) {
		check_near(permille(event_read(fds[i])), 1000 * counters / 3,
			   10);
		check_estimate(fds[i], exact_count(truth), 5);
	}
}

TEST(one_counter_is_enough)
{
	rotate_three_on(1);
}

TEST(two_counters_are_enough)
{
	rotate_three_on(2);
}

static int open_pinned(void)
{
	struct perf_event_attr attr = branches_attr(OURS);

	attr.pinned = 1;
	return event_open(attr, 0, -1, -1);
}

TEST(a_pinned_event_is_never_rotated)
{
	int truth = open_truth(0, -1), fds[6], pinned;

	open_copies(fds, 6, branches_attr(OURS), 0, -1);
	pinned = open_pinned();
	run_phases();
	check_eq(exact_count(pinned), exact_count(truth));
	for (int i = 0; i < 6; i++) {
		check_near(permille(event_read(fds[i])), 500, 10);
		check_estimate(fds[i], exact_count(truth), 5);
	}
}

TEST(pinned_events_can_leave_others_not_counted)
{
	int pinned[COUNTERS + 1], waiting;
	struct reading reading;

	for (int i = 0; i <= COUNTERS; i++)
		pinned[i] = open_pinned();
	waiting = event_open(branches_attr(OURS), 0, -1, -1);
	enable_all();
	busy_phase(10 * MS);

	/* First, or a tick could give it the counter of one that has stopped. */
	event_disable(waiting);
	disable_all();

	for (int i = 0; i < COUNTERS; i++)
		check_near(exact_count(pinned[i]), 10 * MS / BUSY_STRIDE, 300);
	check_eq(read(pinned[COUNTERS], &reading, sizeof(reading)), 0);
	reading = event_read(waiting);
	check(reading.enabled > 10 * MS);
	check_eq(reading.running, 0);
	check_eq(reading.count, 0);
}

TEST(a_group_with_a_software_member_is_exact)
{
	int truth = open_truth(0, -1), fds[6], leader, clock;

	open_copies(fds, 6, branches_attr(OURS), 0, -1);
	leader = event_open(branches_attr(OURS), 0, -1, -1);
	clock = event_open(event_attr(SOFTWARE, "task-clock"), 0, -1, leader);
	run_phases();

	check_eq(exact_count(leader), exact_count(truth));
	check_near(exact_count(clock), event_read(truth).enabled, 200 * US);
	for (int i = 0; i < 6; i++)
		check_estimate(fds[i], exact_count(truth), 5);
}

TEST(only_the_first_lone_cycles_event_is_not_rotated)
{
	struct perf_event_attr cycles = event_attr(OURS, "cycles");
	int grouped = event_open(cycles, 0, -1, -1), fds[8], lone[2];

	event_open(branches_attr(OURS), 0, -1, grouped);
	open_copies(fds, 8, branches_attr(OURS), 0, -1);
	open_copies(lone, 2, cycles, 0, -1);
	measure(busy_phase, 100 * MS);

	check_near(exact_count(lone[0]), 100 * MS, 10 * US);
	check_range(permille(event_read(lone[1])), 100, 600);
	check_range(permille(event_read(grouped)), 100, 600);
	check_estimate(lone[1], 100 * MS, 2);
	check_estimate(grouped, 100 * MS, 2);
}

TEST(lone_cycles_starve_no_group)
{
	int cycles = open_self(OURS, "cycles"), full;

	full = event_open(branches_attr(OURS), 0, -1, -1);
	for (int i = 1; i < COUNTERS; i++)
		event_open(branches_attr(OURS), 0, -1, full);
	measure(busy_phase, 200 * MS);

	check_near(permille(event_read(cycles)), ON_ARM ? 1000 : 500, 10);
	check_near(permille(event_read(full)), ON_ARM ? 1000 : 500, 10);
	check_estimate(cycles, 200 * MS, 2);
	check_estimate(full, 200 * MS / BUSY_STRIDE, 2);
}

static void busy_quarter(void)
{
	busy_phase(25 * MS);
}

/*
 * The instructions that interrupts add to 100 ms, which is over 300 slices. It
 * goes by the quietest quarter, as the kernel has other work now and then.
 */
static int64_t interruptions(void)
{
	return (int64_t)(4 * instructions_in(busy_quarter, 4) - 100 * MS);
}

/* With PREEMPT_RT a thread runs the timers, and its switches are no tick's cost. */
static int64_t bare_interruptions(void)
{
	become_real_time();
	return interruptions();
}

TEST(no_timer_runs_while_everything_fits)
{
	int64_t bare = bare_interruptions();
	int fds[COUNTERS + 1];

	open_copies(fds, COUNTERS, branches_attr(OURS), 0, -1);
	enable_all();
	check_near(interruptions(), bare, 100000);

	fds[COUNTERS] = event_open(branches_attr(OURS), 0, -1, -1);
	enable_all();
	check(interruptions() > bare + 300000);

	close(fds[0]);
	check_near(interruptions(), bare, 100000);
}

TEST(a_ticks_cost_does_not_grow_with_the_groups)
{
	int64_t bare = bare_interruptions(), few;
	int fds[256];

	open_copies(fds, 16, branches_attr(OURS), 0, -1);
	enable_all();
	few = interruptions() - bare;
	close_all(fds, 16);

	open_copies(fds, 256, branches_attr(OURS), 0, -1);
	enable_all();
	check_range(interruptions() - bare, few / 2, few * 3 / 2);
}

/*
 * perf's core moves one of the excess to the front every 4 ms, which takes long. An
 * event has some 20 slices, and reads low if that fell in several of them.
 */
TEST(groups_past_the_limit_are_scaled_without_bias)
{
	const uint64_t length = 400 * MS;
	uint64_t running = 0, sum = 0, enabled;
	int fds[270];

	open_copies(fds, 270, event_attr(OURS, "instructions"), 0, -1);
	for (int i = 0; i < 270; i++)
		event_enable(fds[i]);
	busy_phase(length);

	enabled = event_read(fds[0]).enabled;
	for (int i = 0; i < 270; i++) {
		struct reading reading = event_read(fds[i]);

		trying("event %d", i);
		check_near(scaled_count(reading), length, length / 5);
		running += reading.running;
		sum += scaled_count(reading);
	}
	check_near(running, COUNTERS * enabled, enabled / 2);
	check_near(sum / 270, length, length / 50);
}

/* The wraps are of 32-bit counters; in wider ones the sum must still be right. */
TEST(reads_that_race_with_rotation_and_wraps_never_fall)
{
	const uint64_t leap = 1ULL << 27, leaps = 1000;
	struct reading last[6] = {};
	uint64_t sum = 0;
	int fds[6];

	open_copies(fds, 6, event_attr(OURS, "instructions"), 0, -1);
	enable_all();
	for (uint64_t round = 0; round < leaps; round++) {
		emu_retire(leap);
		for (int i = 0; i < 6; i++)
			check_rise(fds[i], &last[i], leap + MS);
	}
	disable_all();

	for (int i = 0; i < 6; i++) {
		check_near(permille(event_read(fds[i])), 667, 65);
		sum += event_read(fds[i]).count;
	}
	check_near(sum, COUNTERS * leaps * leap, leap / 2);
}
