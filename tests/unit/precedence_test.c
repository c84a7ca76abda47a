// SPDX-License-Identifier: GPL-2.0-only
// with: tests/unit/sched_fixture.c
/* CPU-wide groups beside a task that comes and goes. */
#include "sched_fixture.h"

#define SLICES 20000

static struct fixture the_fixture;
static struct fixture *const fixture = &the_fixture;
static struct cpmu_sched *const sched = &the_fixture.sched;
static struct test_group *const groups = the_fixture.groups;

/* The CPU-wide groups come first. */
static unsigned int nr_wide;

/* Slices in which the task was away [0] and there [1], and each group's turns */
static unsigned int slices[2], turns[2][CPMU_PILE_SIZE];

static void make_groups(const char *sizes, bool cpu_wide)
{
	for (; *sizes; sizes++)
		make(fixture, &"ggggg"['5' - *sizes], CPMU_ROLE_ROTATING)
			->group.cpu_wide = cpu_wide;
}

static void start(const char *counters, const char *wide, const char *task)
{
	set_up(fixture, counters, 1);
	fixture->precedence = true;
	make_groups(wide, true);
	nr_wide = fixture->nr_groups;
	make_groups(task, false);
	for (unsigned int i = 0; i < nr_wide; i++)
		assert_int_equal(enter(fixture, &groups[i]), 0);
}

static void move_task(bool there)
{
	for (unsigned int i = nr_wide; i < fixture->nr_groups; i++) {
		if (there && !groups[i].present)
			assert_int_equal(enter(fixture, &groups[i]), 0);
		else if (!there && groups[i].present)
			leave(fixture, &groups[i]);
	}
	cpmu_precedence_fill(sched);
	check_invariants(fixture);
}

/* The task comes or goes in the middle of a slice, and is there half the time. */
static void run(void)
{
	struct cpmu_random random = {};

	memset(slices, 0, sizeof(slices));
	memset(turns, 0, sizeof(turns));
	for (int slice = 0; slice < SLICES; slice++) {
		bool there = cpmu_random_below(&random, 2);

		deal(fixture, 1);
		move_task(there);
		slices[there]++;
		for (unsigned int i = 0; i < fixture->nr_groups; i++)
			turns[there][i] += groups[i].present &&
					   groups[i].group.on;
	}
}

static unsigned int percent(bool there, unsigned int group)
{
	return 100 * turns[there][group] / slices[there];
}

static void groups_that_leave_room_keep_their_counters(void **state)
{
	start("ggggg", "1111", "1111");
	run();
	for (unsigned int i = 0; i < 4; i++) {
		assert_int_equal(turns[0][i] + turns[1][i], SLICES);
		assert_in_range(percent(true, 4 + i), 22, 28);
	}
}

static void a_share_does_not_depend_on_the_task(void **state)
{
	static const char *const cases[][3] = {
		{ "g", "1", "1" },
		{ "gg", "111", "1111" },
		{ "ggggg", "11111", "11111" },
		{ "ggggg", "1111111111", "32" },
		{ "ggggg", "33", "111" },
		{ "ggggg", "4", "2" },
	};

	for (size_t c = 0; c < sizeof(cases) / sizeof(*cases); c++) {
		start(cases[c][0], cases[c][1], cases[c][2]);
		run();
		for (unsigned int i = 0; i < nr_wide; i++)
			assert_in_range(percent(true, i), percent(false, i) - 2,
					percent(false, i) + 2);
		for (unsigned int i = 0; i < fixture->nr_groups; i++)
			assert_in_range(percent(true, i), 20, 100);
	}
}

static void a_tasks_favoured_group_takes_nothing_from_them(void **state)
{
	start("gg", "111", "1");
	make(fixture, "c", CPMU_ROLE_FAVOURED);
	run();
	for (unsigned int i = 0; i < nr_wide; i++)
		assert_in_range(percent(true, i), 30, 37);
}

static void a_newcomer_displaces_a_task(void **state)
{
	struct test_group *wide;

	start("gg", "", "11");
	move_task(true);
	wide = make(fixture, "g", CPMU_ROLE_ROTATING);
	wide->group.cpu_wide = true;
	enter(fixture, wide);
	assert_true(wide->group.on);
}

static void alternating_ends_once_the_task_stays_away(void **state)
{
	start("g", "1", "1");
	move_task(true);
	move_task(false);
	deal(fixture, CPMU_ALTERNATING_SLICES);
	assert_int_equal(groups[0].turns, CPMU_ALTERNATING_SLICES / 2);
	assert_true(groups[0].group.on);
	assert_false(cpmu_sched_rotates(sched));
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_that_leave_room_keep_their_counters),
		cmocka_unit_test(a_share_does_not_depend_on_the_task),
		cmocka_unit_test(a_tasks_favoured_group_takes_nothing_from_them),
		cmocka_unit_test(a_newcomer_displaces_a_task),
		cmocka_unit_test(alternating_ends_once_the_task_stays_away),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
