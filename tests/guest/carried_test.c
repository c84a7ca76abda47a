// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// module: max_counters=4 seed=1
/* Events that stay disabled, and that their leader carries: see the uapi header. */
#include <sys/syscall.h>

#include "lib/rotation.h"

#define MEMBER CUSTOM_PMU_CARRIED
#define GROUP (CUSTOM_PMU_CARRIED | CUSTOM_PMU_NEW_GROUP)
#define COMPANION (CUSTOM_PMU_CARRIED | CUSTOM_PMU_COMPANION_SLICES)

#define TURNS 100000
#define LONG_TURNS 20000000

/* The test's own instructions around a loop */
#define OVERHEAD 200

static struct perf_event_attr instructions(uint64_t config1)
{
	struct perf_event_attr attr = raw_attr(OURS, EVENT_INSTRUCTIONS);

	attr.config1 = config1;
	if (config1 & CUSTOM_PMU_COMPANION_MASK)
		attr.config = 0;
	return attr;
}

/* As try_open(), but it stays disabled. */
static int try_carry(struct perf_event_attr attr, int leader)
{
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

	return fd < 0 ? -errno : (int)fd;
}

static int carry(struct perf_event_attr attr, int leader)
{
	int fd = try_carry(attr, leader);

	if (fd < 0)
		fail("cannot open a carried event: %s", strerror(-fd));
	return fd;
}

/* A leader in fds[0], and a group for each of the others. */
static void open_set(int *fds, int count, bool inherit)
{
	for (int i = 0; i < count; i++) {
		struct perf_event_attr attr = instructions(i ? GROUP : 0);

		attr.inherit = inherit;
		fds[i] = carry(attr, i ? fds[0] : -1);
	}
}

static void run_region(int leader, uint64_t turns)
{
	event_enable(leader);
	spin(turns);
	event_disable(leader);
}

TEST(all_start_and_stop_with_the_leader)
{
	int fds[COUNTERS];

	open_set(fds, COUNTERS - 1, false);
	fds[COUNTERS - 1] = carry(instructions(MEMBER), fds[0]);
	spin(TURNS);
	run_region(fds[0], TURNS);
	spin(TURNS);
	run_region(fds[0], TURNS);

	check_near(exact_count(fds[0]), 2 * TURNS * SPIN_INSTRUCTIONS,
		   OVERHEAD);
	for (int i = 1; i < COUNTERS; i++) {
		check_eq(exact_count(fds[i]), exact_count(fds[0]));
		check_eq(event_read(fds[i]).enabled,
			 event_read(fds[0]).enabled);
	}
}

TEST(a_read_of_the_leader_brings_them_up_to_date)
{
	int fds[COUNTERS];

	open_set(fds, COUNTERS, false);
	event_enable(fds[0]);
	for (uint64_t round = 1; round <= 3; round++) {
		uint64_t count;

		spin(TURNS);
		count = event_read(fds[0]).count;
		check(count >= round * TURNS * SPIN_INSTRUCTIONS);
		for (int i = 1; i < COUNTERS; i++)
			check_near(exact_count(fds[i]), count, OVERHEAD);
	}
}

TEST(groups_take_turns_and_members_share_theirs)
{
	int fds[2 * COUNTERS], member, companion;
	uint64_t running = 0;

	open_set(fds, ARRAY_SIZE(fds), false);
	member = carry(instructions(MEMBER), fds[0]);
	companion = carry(instructions(COMPANION), fds[0]);
	run_region(fds[0], LONG_TURNS);

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		check_range(permille(event_read(fds[i])), 300, 600);
		check_estimate(fds[i], LONG_TURNS * SPIN_INSTRUCTIONS, 1);
		running += event_read(fds[i]).running;
	}
	running += event_read(member).running;
	check(running <= COUNTERS * event_read(fds[0]).enabled);
	check_eq(event_read(member).running,
		 event_read(fds[ARRAY_SIZE(fds) - 1]).running);
	check_range(event_read(companion).count, 10, 1000);
}

TEST(only_a_carried_companion_has_a_sketch_and_that_has_two_halves)
{
	struct perf_event_attr half = instructions(COMPANION);
	int leader;

	open_set(&leader, 1, false);
	half.config = CUSTOM_PMU_SKETCH_HALVES;
	check(try_carry(half, leader) >= 0);
	half.config++;
	check_eq(try_carry(half, leader), -EINVAL);
	half.config = 1;
	half.config1 = CUSTOM_PMU_COMPANION_SLICES;
	check_eq(try_carry(half, leader), -EINVAL);
}

static void carry_sketch(int *halves, int leader, bool inherit)
{
	struct perf_event_attr attr = instructions(COMPANION);

	attr.inherit = inherit;
	for (int i = 0; i < CUSTOM_PMU_SKETCH_HALVES; i++) {
		attr.config = i + 1;
		halves[i] = carry(attr, leader);
	}
}

static void alternate_a_while(void)
{
	alternate(2 * MS, 20 * MS);
}

TEST(equal_members_have_equal_sketches_also_from_children)
{
	int fds[COUNTERS], halves[2][CUSTOM_PMU_SKETCH_HALVES];
	struct perf_event_attr attr = branches_attr(OURS);
	double size = 0, difference = 0;
	pid_t child;

	open_set(fds, COUNTERS, true);
	attr.inherit = 1;
	for (int i = 0; i < 2; i++) {
		attr.config1 = i ? MEMBER : GROUP;
		carry(attr, fds[0]);
		carry_sketch(halves[i], fds[0], true);
	}
	event_enable(fds[0]);
	child = fork_held(alternate_a_while);
	release(child);
	reap(child);
	event_disable(fds[0]);

	for (int i = 0; i < CUSTOM_PMU_SKETCH_HALVES; i++) {
		int64_t a[3], b[3];

		check_eq(read(halves[0][i], a, sizeof(a)), sizeof(a));
		check_eq(read(halves[1][i], b, sizeof(b)), sizeof(b));
		for (int j = 0; j < 3; j++) {
			size += (double)llabs(a[j]);
			difference += (double)llabs(a[j] - b[j]);
		}
	}
	/* A slice of the busy phase has some thousand branches more. */
	check(size > 1000 << CUSTOM_PMU_SKETCH_SHIFT);
	check(difference < size / 50);
}

/* Pinned events take all counters for longer than 8 groups wait, but not 16. */
static uint64_t blind_time_of_eight(bool sketched)
{
	struct perf_event_attr attr = instructions(0);
	int leader = -1, companion = -1, pinned[COUNTERS];
	int halves[CUSTOM_PMU_SKETCH_HALVES];
	uint64_t units;

	for (int i = 0; i < 8; i++) {
		int fd = carry(instructions(i ? GROUP : 0), leader);

		leader = i ? leader : fd;
		companion = carry(instructions(COMPANION), leader);
		if (sketched)
			carry_sketch(halves, leader, false);
	}
	attr.pinned = 1;
	open_copies(pinned, COUNTERS, attr, 0, -1);
	event_enable(leader);
	quiet_phase(20 * MS);
	for (int i = 0; i < COUNTERS; i++)
		event_enable(pinned[i]);
	quiet_phase(15 * MS);
	event_disable(leader);
	close_all(pinned, COUNTERS);
	units = event_read(companion).count >> CUSTOM_PMU_BLIND_SHIFT;
	return units * CUSTOM_PMU_BLIND_NS;
}

TEST(sketches_do_not_hide_a_long_wait)
{
	check_range(blind_time_of_eight(false), 14 * MS, 18 * MS);
	check_range(blind_time_of_eight(true), 14 * MS, 18 * MS);
}

static void spin_a_while(void)
{
	spin(TURNS);
}

TEST(children_hand_their_counts_back)
{
	int fds[COUNTERS];

	open_set(fds, COUNTERS, true);
	event_enable(fds[0]);
	for (int i = 0; i < 10; i++) {
		pid_t child = fork_held(spin_a_while);

		release(child);
		reap(child);
	}
	event_disable(fds[0]);

	check_range(exact_count(fds[0]), 10 * TURNS * SPIN_INSTRUCTIONS,
		    11 * TURNS * SPIN_INSTRUCTIONS);
	for (int i = 1; i < COUNTERS; i++)
		check_eq(exact_count(fds[i]), exact_count(fds[0]));
}

TEST(one_that_is_closed_frees_its_counter)
{
	int fds[COUNTERS], other;

	open_set(fds, COUNTERS, false);
	event_enable(fds[0]);
	spin(TURNS);

	close(fds[1]);
	other = open_self(OURS, "instructions");
	run_region(other, LONG_TURNS / 4);
	check_near(exact_count(other), LONG_TURNS / 4 * SPIN_INSTRUCTIONS,
		   OVERHEAD);
	event_disable(fds[0]);
	for (int i = 2; i < COUNTERS; i++)
		check_eq(exact_count(fds[i]), exact_count(fds[0]));
}

TEST(a_member_whose_first_event_is_closed_shows_that_it_stopped)
{
	int fds[2], member;

	open_set(fds, 2, false);
	member = carry(instructions(MEMBER), fds[0]);
	event_enable(fds[0]);
	spin(TURNS);
	close(fds[1]);
	sleep_ms(1);
	spin(TURNS);
	event_disable(fds[0]);
	check_range(permille(event_read(member)), 400, 600);
}

/* The subject's perf_event is freed, so no slice may be taken from it. */
TEST(a_companion_stands_still_once_its_subject_is_closed)
{
	int fds[2], companion;
	uint64_t before;

	open_set(fds, 2, false);
	companion = carry(instructions(COMPANION), fds[0]);
	run_region(fds[0], LONG_TURNS / 4);
	close(fds[1]);
	before = event_read(companion).count;
	run_region(fds[0], LONG_TURNS / 4);
	check_eq(event_read(companion).count, before);
}

static void spin_briefly(void)
{
	spin(100);
}

/* The core removes such a sibling after the leader that reports its companion. */
TEST(a_childs_only_slice_reaches_the_companion_of_an_ordinary_sibling)
{
	struct perf_event_attr attr = instructions(0);
	struct perf_event_attr companion = instructions(COMPANION);
	int leader, companions[2];
	pid_t child;

	attr.inherit = 1;
	companion.inherit = 1;
	leader = carry(attr, -1);
	companions[0] = carry(companion, leader);
	event_open(attr, 0, -1, leader);
	companions[1] = carry(companion, leader);

	event_enable(leader);
	child = fork_held(spin_briefly);
	release(child);
	reap(child);
	event_disable(leader);
	check_eq(event_read(companions[0]).count, 1);
	check_eq(event_read(companions[1]).count, 1);
}

TEST(they_keep_their_counts_when_the_leader_is_closed)
{
	int fds[COUNTERS];
	uint64_t count;

	open_set(fds, COUNTERS, false);
	event_enable(fds[0]);
	spin(TURNS);
	close(fds[0]);
	count = exact_count(fds[1]);
	check_near(count, TURNS * SPIN_INSTRUCTIONS, OVERHEAD);

	/* Nothing carries it now, so its time must not pass for counted. */
	run_region(fds[1], TURNS);
	check_eq(event_read(fds[1]).count, count);
	check(event_read(fds[1]).running < event_read(fds[1]).enabled);
}

TEST(enabling_them_after_all_changes_nothing)
{
	int fds[COUNTERS];

	open_set(fds, COUNTERS, false);
	enable_all();
	spin(TURNS);
	sleep_ms(1);
	spin(TURNS);
	disable_all();

	for (int i = 0; i < COUNTERS; i++)
		check_near(exact_count(fds[i]), 2 * TURNS * SPIN_INSTRUCTIONS,
			   10 * OVERHEAD);
}

TEST(what_cannot_be_carried_is_refused)
{
	struct perf_event_attr attr = instructions(0);
	int leader = carry(attr, -1);

	check_eq(try_carry(instructions(MEMBER), -1), -EINVAL);
	check_eq(try_carry(instructions(CUSTOM_PMU_NEW_GROUP), leader),
		 -EINVAL);
	check_eq(try_carry(instructions(COMPANION | GROUP), leader), -EINVAL);
	check_eq(try_open(instructions(GROUP), 0, -1, leader), -EINVAL);

	attr = instructions(GROUP);
	attr.enable_on_exec = 1;
	check_eq(try_carry(attr, leader), -EINVAL);
	attr = instructions(GROUP);
	attr.remove_on_exec = 1;
	check_eq(try_carry(attr, leader), -EINVAL);
	attr = instructions(GROUP);
	attr.sample_period = TURNS;
	check_eq(try_carry(attr, leader), -EINVAL);

	attr = instructions(0);
	attr.pinned = 1;
	check_eq(try_carry(instructions(GROUP), carry(attr, -1)), -EINVAL);
	attr = instructions(0);
	attr.sample_period = TURNS;
	check_eq(try_carry(instructions(MEMBER), carry(attr, -1)), -EINVAL);
}

TEST(a_group_must_fit_and_a_leader_has_a_limit)
{
	int leader = carry(instructions(0), -1);

	for (int i = 0; i < COUNTERS; i++)
		carry(instructions(i ? MEMBER : GROUP), leader);
	check_eq(try_carry(instructions(MEMBER), leader), -EINVAL);

	for (int i = 2; i < CUSTOM_PMU_MAX_GROUPS; i++)
		carry(instructions(GROUP), leader);
	check_eq(try_carry(instructions(GROUP), leader), -EINVAL);
	run_region(leader, LONG_TURNS);
	check_estimate(leader, LONG_TURNS * SPIN_INSTRUCTIONS, 5);
}
