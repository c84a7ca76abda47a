// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12 icount
// guest-all: icount
// module: seed=1
/* What our events cost the other users of the counters, and how we give way. */
#include "lib/guest.h"
#include "lib/puppet.h"

/* About a millisecond of straight() */
#define MS 31250ULL
#define TURN 32
#define ROTATING 9

static struct perf_event_attr enabled(enum pmu pmu, bool pinned)
{
	struct perf_event_attr attr = event_attr(pmu, "instructions");

	attr.disabled = 0;
	attr.pinned = pinned;
	return attr;
}

static void open_many(int *fds, int count, struct perf_event_attr attr,
		      pid_t pid, int cpu)
{
	for (int i = 0; i < count; i++)
		fds[i] = event_open(attr, pid, cpu, -1);
}

static void close_many(const int *fds, int count)
{
	for (int i = 0; i < count; i++)
		close(fds[i]);
}

static struct perf_event_attr in_all_modes(void)
{
	struct perf_event_attr attr = enabled(OURS, false);

	attr.exclude_kernel = 0;
	return attr;
}

/*
 * A busy CPU does an instruction a nanosecond, but perf pauses it now and then. A
 * tick reads the clock once and the counters in turn, so a count can also run ahead.
 */
static void check_in_step(uint64_t count, uint64_t running)
{
	check_range(count, running * 94 / 100, running + running / 1000);
}

TEST(we_hold_only_what_is_needed_as_soon_as_an_open_returns)
{
	for (int cpu = -1; cpu <= 0; cpu++) {
		struct perf_event_attr attr = event_attr(OURS, "instructions");
		int fds[3];

		trying("cpu %d", cpu);
		wait_for_no_leases();
		/* The worker gets the CPU only if we wait for it. */
		become_real_time();
		for (int i = 0; i < 3; i++) {
			fds[i] = event_open(attr, cpu ? 0 : -1, cpu,
					    i ? fds[0] : -1);
			check_eq(leases_on(0).held, i + 1);
		}
		close_many(fds, 3);
	}
}

TEST(tasks_share_their_leases)
{
	struct puppet puppets[3];
	int fds[2];

	wait_for_no_leases();
	for (int i = 0; i < 3; i++) {
		puppet_start(&puppets[i]);
		open_many(fds, 2, enabled(OURS, false), puppets[i].tid, -1);
	}
	check_eq(leases_on(0).held, 2);
	puppet_run(&puppets[2], straight, MS);
	check_near(exact_count(fds[1]), MS * TURN, 1000);
}

TEST(a_stock_group_counts_beside_an_event_just_opened)
{
	int size = free_counters() - 1, stock;
	int ours = open_self(OURS, "instructions");
	struct group_reading reading;

	stock = open_group(event_attr(STOCK, "instructions"), 0, -1, size);
	measure(straight, MS);
	reading = group_read(stock);
	check_eq(reading.running, reading.enabled);
	check_eq(reading.count[size - 1], exact_count(ours));
}

/* These are what KVM opens for a guest. */
TEST(a_tasks_pinned_events_may_have_every_counter)
{
	int ours[ROTATING], stock[MAX_GROUP_SIZE], count = free_counters();
	struct puppet guest;

	puppet_start(&guest);
	open_many(stock, count, enabled(STOCK, true), guest.tid, -1);
	open_many(ours, ROTATING, in_all_modes(), -1, 0);
	for (int i = 0; i < 5; i++) {
		puppet_run(&guest, straight, 4 * MS);
		straight(12 * MS);
	}

	for (int i = 0; i < count; i++)
		check_near(exact_count(stock[i]), 20 * MS * TURN, 5000);
	for (int i = 0; i < ROTATING; i++) {
		struct reading reading = event_read(ours[i]);

		check_range(reading.running, 1, reading.enabled * 3 / 4);
		check_in_step(reading.count, reading.running);
	}
}

static void take_all_for(uint64_t turns)
{
	int stock[MAX_GROUP_SIZE], count = free_counters();

	open_many(stock, count, enabled(STOCK, true), 0, -1);
	straight(turns);
	for (int i = 0; i < count; i++)
		check(exact_count(stock[i]) >= turns * TURN);
	close_many(stock, count);
}

/* The first loss is over before we look; the second is not. */
TEST(time_without_a_lease_is_not_time_running)
{
	for (int size = 1; size <= 2; size++) {
		for (uint64_t lost = 1; lost <= 30; lost += 29) {
			int ours = open_group(event_attr(OURS, "instructions"),
					      0, -1, size);
			struct group_reading reading;

			trying("a group of %d, and %lu ms", size, lost);
			event_enable(ours);
			straight(30 * MS);
			take_all_for(lost * MS);
			straight(40 * MS);
			event_disable(ours);

			reading = group_read(ours);
			check_range(reading.enabled - reading.running,
				    lost * MS * TURN, (lost + 30) * MS * TURN);
			check_near(reading.count[size - 1], reading.running,
				   reading.running / 50);
			close_range(ours, ~0U, 0);
		}
	}
}

TEST(our_pinned_event_keeps_one_counter_and_no_more)
{
	int ours[ROTATING], stock[MAX_GROUP_SIZE], count = free_counters() - 1;
	int pinned = event_open(enabled(OURS, true), 0, -1, -1);

	open_many(ours, ROTATING, enabled(OURS, false), 0, -1);
	open_many(stock, count, enabled(STOCK, true), 0, -1);
	for (int i = 0; i < 10; i++) {
		straight(2 * MS);
		sleep_ms(1);
	}
	for (int i = 0; i < count; i++)
		check(exact_count(stock[i]) >= 20 * MS * TURN);
	check(exact_count(pinned) >= 20 * MS * TURN);
}

TEST(we_take_turns_with_system_wide_stock_events)
{
	int stock[MAX_GROUP_SIZE], count = free_counters() + 2, ours[2];

	open_many(stock, count, enabled(STOCK, false), -1, 0);
	open_many(ours, 2, in_all_modes(), 0, -1);
	straight(150 * MS);

	for (int i = 0; i < count; i++)
		check(event_read(stock[i]).running > 30 * MS * TURN);
	for (int i = 0; i < 2; i++) {
		struct reading reading = event_read(ours[i]);

		check_range(reading.running, reading.enabled * 2 / 5,
			    reading.enabled * 9 / 10);
		check_in_step(reading.count, reading.running);
	}
}

TEST(rotating_events_make_room_while_their_target_sleeps)
{
	int ours[ROTATING], stock, before;
	struct group_reading reading;
	struct puppet sleeper;

	puppet_start(&sleeper);
	open_many(ours, ROTATING, enabled(OURS, false), sleeper.tid, -1);
	before = leases_on(0).held;
	check_eq(before, free_counters() - 1);

	stock = open_group(event_attr(STOCK, "instructions"), 0, -1, 3);
	measure(straight, 100 * MS);
	reading = group_read(stock);
	check_range(reading.running, reading.enabled * 3 / 4, reading.enabled);
	check_eq(leases_on(0).held, free_counters() - 3);

	wait_until(leases_on(0).held == before);
}

TEST(events_that_fit_stay_exact_when_a_stock_group_waits)
{
	int ours[MAX_GROUP_SIZE], count = free_counters() - 1;

	open_many(ours, count, event_attr(OURS, "instructions"), -1, 0);
	open_group(event_attr(STOCK, "instructions"), 0, -1, 3);
	measure(straight, 40 * MS);
	for (int i = 0; i < count; i++)
		check_near(exact_count(ours[i]), 40 * MS * TURN, 200);
}

TEST(a_group_may_have_the_last_two_counters)
{
	int stock[MAX_GROUP_SIZE], ours;
	struct group_reading reading;

	open_many(stock, free_counters() - 2, enabled(STOCK, true), -1, 0);
	ours = open_group(event_attr(OURS, "instructions"), 0, -1, 2);
	measure(straight, MS);
	reading = group_read(ours);
	check_eq(reading.running, reading.enabled);
	check_near(reading.count[1], MS * TURN, 200);
}

TEST(a_software_event_may_lead)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	int leader = open_self(SOFTWARE, "task-clock");
	int rotating[ROTATING], members[MAX_GROUP_SIZE] = {};
	int count = free_counters() - 1;

	for (int i = 0; i < count; i++)
		members[i] = event_open(attr, 0, -1, leader);
	check_eq(try_open(attr, 0, -1, leader), -EINVAL);
	close_many(members + 2, count - 2);

	open_many(rotating, ROTATING, enabled(OURS, false), 0, -1);
	/* The first call also has the dynamic linker look the function up. */
	sleep_ms(1);
	event_enable(leader);
	for (int i = 0; i < 4; i++) {
		straight(2 * MS);
		sleep_ms(1);
	}
	event_disable(leader);
	check_near(exact_count(members[0]), 8 * MS * TURN, 1000);
	check_eq(exact_count(members[1]), exact_count(members[0]));
	check(exact_count(leader) >= 8 * MS * TURN);
}

TEST(a_pinned_group_on_a_cpu_waits_for_a_late_members_lease)
{
	struct perf_event_attr attr = event_attr(SOFTWARE, "dummy");
	int leader, member;

	attr.disabled = 0;
	attr.pinned = 1;
	become_real_time();
	leader = event_open(attr, -1, 0, -1);
	member = event_open(enabled(OURS, false), -1, 0, leader);
	straight(MS);
	check_near(event_read(member).count, MS * TURN, 5000);
}
