// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// module: max_counters=4 seed=1
// timeout: 600
/* The intervals of rotated counts, and the reasons where there are none. */
#include <pthread.h>

#include "cpmu.h"
#include "lib/rotation.h"

#define COPIES 8
#define FOUR "branches:u,branches:u,branches:u,branches:u"
#define EIGHT FOUR "," FOUR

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

static bool holds(const struct cpmu_value *value, uint64_t truth)
{
	return value->has_interval && value->low <= truth &&
	       truth <= value->high;
}

/* Nine in ten hold the truth, with a mean half-width of at most @percent. */
static void check_intervals(pid_t pid, int cpu, void (*work)(uint64_t),
			    uint64_t amount, int percent)
{
	int truth = open_truth(pid, cpu), held = 0;
	const int runs = 12;
	uint64_t widths = 0, truths = 0;

	for (int run = 0; run < runs; run++) {
		struct cpmu_set *set = open_set(EIGHT, pid, cpu);
		uint64_t exact = event_read(truth).count;

		measure_set(set, work, amount);
		exact = exact_count(truth) - exact;
		for (int i = 0; i < COPIES; i++) {
			const struct cpmu_value *value = cpmu_get(set, i);

			check_eq(value->status, CPMU_ESTIMATED);
			check(value->has_interval);
			widths += (value->high - value->low) / 2;
			truths += exact;
			held += holds(value, exact);
		}
		cpmu_close(set);
	}
	check_range(100 * held / (runs * COPIES), 90, 100);
	check_range(widths, 1, truths * percent / 100);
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
	check_intervals(0, -1, phases, 200 * MS, 6);
}

TEST(intervals_hold_for_a_cpu)
{
	check_intervals(-1, 0, phases, 200 * MS, 6);
}

TEST(intervals_hold_for_threads_shorter_than_a_slice)
{
	check_intervals(0, -1, spawn, 40, 60);
}

static void busy_thrice(uint64_t length)
{
	RUN_STRIDES(QUIET_STRIDE / 3, length);
}

/* Pinned events take all counters for the last @length, in which the rate triples. */
static struct cpmu_set *shut_out_for(uint64_t length, uint64_t *exact)
{
	struct perf_event_attr attr = branches_attr(OURS);
	struct cpmu_set *set = open_set(EIGHT, 0, -1);
	int truth = open_truth(0, -1), pinned[COUNTERS];

	attr.pinned = 1;
	open_copies(pinned, COUNTERS, attr, 0, -1);
	event_enable(truth);
	check_eq(cpmu_start(set, NULL), 0);
	quiet_phase(200 * MS - length);
	for (int i = 0; i < COUNTERS; i++)
		event_enable(pinned[i]);
	busy_thrice(length);
	check_eq(cpmu_stop(set, NULL), 0);
	check_eq(cpmu_read(set, NULL), 0);
	*exact = exact_count(truth);
	return set;
}

TEST(an_interval_covers_a_tenth_of_the_run_with_no_turn)
{
	uint64_t exact;
	struct cpmu_set *set = shut_out_for(20 * MS, &exact);

	for (int i = 0; i < COPIES; i++) {
		check(cpmu_get(set, i)->count < exact * 9 / 10);
		check(holds(cpmu_get(set, i), exact));
	}
}

TEST(there_is_no_interval_after_half_a_run_with_no_turn)
{
	uint64_t exact;
	struct cpmu_set *set = shut_out_for(100 * MS, &exact);

	for (int i = 0; i < COPIES; i++) {
		check(!cpmu_get(set, i)->has_interval);
		check_str(cpmu_get(set, i)->reason,
			  "it had no turn for a long part of the run");
	}
}

/* Scaling leans towards the second half, where the events had all of the time. */
TEST(intervals_hold_when_the_rotation_ends_half_way)
{
	struct cpmu_set *set = open_set(FOUR, 0, -1);
	int truth = open_truth(0, -1), rivals[COPIES];

	open_copies(rivals, COPIES, branches_attr(OURS), 0, -1);
	enable_all();
	quiet_phase(100 * MS);
	close_all(rivals, COPIES);
	busy_phase(100 * MS);
	disable_all();
	check_eq(cpmu_read(set, NULL), 0);

	for (int i = 0; i < COUNTERS; i++) {
		check(cpmu_get(set, i)->count > exact_count(truth) * 5 / 4);
		check(holds(cpmu_get(set, i), exact_count(truth)));
	}
}

static void work_briefly(void)
{
	busy_phase(5 * US);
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
