// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// module: max_counters=4 seed=1
// timeout: 600
/* Rotation across context switches, threads and whole CPUs, and its intervals. */
#include <pthread.h>

#include "cpmu.h"
#include "lib/rotation.h"

#define COPIES 8
#define FOUR "branches:u,branches:u,branches:u,branches:u"
#define EIGHT FOUR "," FOUR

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
	measure(rally, 4000);
	close(ping[1]);

	for (int i = 0; i < COPIES; i++) {
		check_near(permille(event_read(fds[i])), 500, 70);
		check_estimate(fds[i], exact_count(truth), 20);
	}
}

TEST(two_tasks_that_alternate_each_get_fair_shares)
{
	pid_t partner = start_partner();
	int ours[COPIES], theirs[6];

	open_copies(ours, COPIES, branches_attr(OURS), 0, -1);
	open_copies(theirs, 6, branches_attr(OURS), partner, -1);
	measure(rally, 3000);

	for (int i = 0; i < COPIES; i++)
		check_near(permille(event_read(ours[i])), 500, 100);
	for (int i = 0; i < 6; i++)
		check_near(permille(event_read(theirs[i])), 667, 120);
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

static struct cpmu_set *open_set(const char *events, pid_t pid, int cpu)
{
	struct cpmu_error error;
	struct cpmu_set *set = cpmu_create(events, pid < 0 ? 0 : CPMU_INHERIT,
					   &error);

	if (!set || cpmu_attach(set, pid, cpu, &error) < 0)
		fail("%s", error.text);
	return set;
}

static void measure_set(struct cpmu_set *set, void (*work)(uint64_t),
			uint64_t amount)
{
	measure(work, amount);
	check_eq(cpmu_read(set, NULL), 0);
}

/* Most intervals hold the truth, and none is wider than @percent either way. */
static void check_intervals(pid_t pid, int cpu, void (*work)(uint64_t),
			    uint64_t amount, int percent)
{
	int truth = open_truth(pid, cpu), held = 0;
	const int runs = 8;

	for (int run = 0; run < runs; run++) {
		struct cpmu_set *set = open_set(EIGHT, pid, cpu);
		uint64_t exact = event_read(truth).count;

		measure_set(set, work, amount);
		exact = exact_count(truth) - exact;
		for (int i = 0; i < COPIES; i++) {
			const struct cpmu_value *value = cpmu_get(set, i);

			check_eq(value->status, CPMU_ESTIMATED);
			check(value->has_interval);
			check_range(value->high - value->count, 1,
				    exact * percent / 100);
			held += value->low <= exact && exact <= value->high;
		}
		cpmu_close(set);
	}
	/* The copies of a run err together, so they are no more than two tries. */
	check_range(held, runs * COPIES / 2, runs * COPIES);
}

static void phases(uint64_t length)
{
	alternate(5 * MS, length);
}

static void *live_briefly(void *busy)
{
	if (busy)
		busy_phase(100 * US);
	else
		quiet_phase(100 * US);
	return NULL;
}

static void spawn(uint64_t threads)
{
	for (uint64_t i = 0; i < threads; i++) {
		pthread_t thread;

		check_eq(pthread_create(&thread, NULL, live_briefly,
					i < threads / 2 ? &thread : NULL),
			 0);
		pthread_join(thread, NULL);
	}
}

TEST(intervals_hold_for_a_task)
{
	check_intervals(0, -1, phases, 100 * MS, 10);
}

TEST(intervals_hold_for_a_cpu)
{
	check_intervals(-1, 0, phases, 100 * MS, 10);
}

TEST(intervals_hold_for_threads_shorter_than_a_slice)
{
	check_intervals(0, -1, spawn, 80, 80);
}

static void work_briefly(void)
{
	busy_phase(20 * US);
}

/* In a child: disabling events one by one could give each of them a turn. */
TEST(a_short_run_says_what_it_cannot_know)
{
	pid_t child = fork_held(work_briefly);
	struct cpmu_set *set = open_set(EIGHT "," EIGHT "," EIGHT, child, -1);
	int uncounted = 0;

	enable_all();
	release(child);
	reap(child);
	check_eq(cpmu_read(set, NULL), 0);
	for (size_t i = 0; i < cpmu_size(set); i++) {
		const struct cpmu_value *value = cpmu_get(set, i);

		check(!value->has_interval);
		if (value->status == CPMU_NOT_COUNTED) {
			check(!value->has_count);
			check_eq(value->time_running, 0);
			uncounted++;
		} else if (value->status == CPMU_ESTIMATED) {
			check_str(value->reason,
				  "too few slices to judge the error");
		}
	}
	check_range(uncounted, 1, 24 - COUNTERS);
}
