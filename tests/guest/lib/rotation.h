/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of rotation, which load the module with max_counters=4. */
#ifndef TESTS_GUEST_ROTATION_H
#define TESTS_GUEST_ROTATION_H

#include "guest.h"
#include "rhythm.h"

#define COUNTERS 4

static inline struct perf_event_attr branches_attr(enum pmu pmu)
{
	return raw_attr(pmu, EVENT_BRANCHES);
}

/* Branches, on a counter of the kernel's that is never rotated. */
static inline int open_truth(pid_t pid, int cpu)
{
	struct perf_event_attr attr = branches_attr(STOCK);

	attr.pinned = 1;
	attr.inherit = pid >= 0;
	return event_open(attr, pid, cpu, -1);
}

static inline void open_copies(int *fds, int count, struct perf_event_attr attr,
			       pid_t pid, int cpu)
{
	for (int i = 0; i < count; i++)
		fds[i] = event_open(attr, pid, cpu, -1);
}

static inline void close_all(const int *fds, int count)
{
	for (int i = 0; i < count; i++)
		close(fds[i]);
}

/* The share of the time on a counter. */
static inline int64_t permille(struct reading reading)
{
	return (int64_t)(reading.running * 1000 / reading.enabled);
}

#define check_estimate(fd, truth, percent)              \
	check_near(scaled_count(event_read(fd)), truth, \
		   (truth) * (percent) / 100)

/* Reads again: nothing has fallen, and the count has gained at most @most. */
static inline void check_rise(int fd, struct reading *last, uint64_t most)
{
	struct reading now = event_read(fd);

	check_range(now.count - last->count, 0, most);
	check(now.enabled >= last->enabled);
	check_range(now.running - last->running, 0,
		    now.enabled - last->enabled);
	*last = now;
}

#endif
