// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// module: max_counters=4 seed=1
// timeout: 600
/* Rotation across context switches, threads and whole CPUs. */
#include "lib/rotation.h"

#define COPIES 8

static int ping[2], pong[2];

static void echo(void)
{
	char byte;

	close(ping[1]);
	while (read(ping[0], &byte, 1) == 1)
		must(write(pong[1], &byte, 1));
}

static pid_t start_partner(void)
{
	pid_t partner;

	must(pipe(ping));
	must(pipe(pong));
	partner = fork_held(echo);
	release(partner);
	return partner;
}

/* Runs for 5 us at a time, and changes its phase every 100 times. */
static void rally(uint64_t strokes)
{
	char byte = 0;

	for (uint64_t i = 0; i < strokes; i++) {
		if (i / 100 % 2)
			busy_phase(5 * US);
		else
			quiet_phase(5 * US);
		must(write(ping[1], &byte, 1));
		must(read(pong[0], &byte, 1));
	}
}

TEST(a_thread_that_runs_for_microseconds_gets_fair_shares)
{
	int truth, fds[COPIES];

	start_partner();
	truth = open_truth(0, -1);
	open_copies(fds, COPIES, branches_attr(OURS), 0, -1);
	measure(rally, 8000);
	close(ping[1]);

	for (int i = 0; i < COPIES; i++) {
		check_near(permille(event_read(fds[i])), 500, 20);
		check_estimate(fds[i], exact_count(truth), 12);
	}
}

TEST(two_tasks_that_alternate_each_get_fair_shares)
{
	pid_t partner = start_partner();
	int ours[COPIES], theirs[6];

	open_copies(ours, COPIES, branches_attr(OURS), 0, -1);
	open_copies(theirs, 6, branches_attr(OURS), partner, -1);
	measure(rally, 6000);

	for (int i = 0; i < COPIES; i++)
		check_near(permille(event_read(ours[i])), 500, 40);
	for (int i = 0; i < 6; i++)
		check_near(permille(event_read(theirs[i])), 667, 60);
	close(ping[1]);
}

static void work_and_sleep(uint64_t times)
{
	for (uint64_t i = 0; i < times; i++) {
		busy_phase(MS);
		sleep_ms(3);
	}
}

/* All that the CPU's events count is the task's, so any lean would show. */
static void check_beside_a_task(int nr_wide, int wide_share, int task_share)
{
	int truth = open_truth(-1, 0), task[COUNTERS], wide[COPIES];
	uint64_t sum = 0;

	open_copies(wide, nr_wide, branches_attr(OURS), -1, 0);
	open_copies(task, COUNTERS, branches_attr(OURS), 0, -1);
	measure(work_and_sleep, 200);

	for (int i = 0; i < nr_wide; i++) {
		check_near(permille(event_read(wide[i])), wide_share, 10);
		sum += scaled_count(event_read(wide[i]));
	}
	check_near(sum / nr_wide, exact_count(truth), exact_count(truth) / 25);
	for (int i = 0; i < COUNTERS; i++) {
		check_near(permille(event_read(task[i])), task_share, 30);
		check_estimate(task[i], exact_count(truth), 2);
	}
}

TEST(a_task_rotates_on_what_system_wide_events_leave)
{
	check_beside_a_task(COUNTERS - 1, 1000, 250);
}

TEST(system_wide_events_that_fill_the_counters_alternate_with_a_task)
{
	check_beside_a_task(COUNTERS, 500, 500);
}

TEST(so_do_system_wide_events_that_rotate)
{
	check_beside_a_task(COPIES, 250, 500);
}
