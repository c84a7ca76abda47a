/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long an event was really on a counter.
 *
 * perf's core takes an event for running from add() to del(). Each time that it
 * has credited such a window, we settle it: only the part on a counter stays.
 * All times are the event's own, which stand still while its task does.
 */
#ifndef CPMU_CORE_TIMES_H
#define CPMU_CORE_TIMES_H

#include "../events/types.h"

struct cpmu_times {
	u64 settled; /* the start of the window */
	u64 since; /* when the event last went on a counter */
	u64 on; /* in this window, before @since */
};

static inline void cpmu_times_go_on(struct cpmu_times *times, u64 now)
{
	times->since = now;
}

/* The core reads its clock before it calls us, so @now may be in the past. */
static inline void cpmu_times_go_off(struct cpmu_times *times, u64 now)
{
	if ((s64)(now - times->since) <= 0)
		return;
	times->on += now - times->since;
	times->since = now;
}

/*
 * Ends the window at @now, and returns the part of it that was off the counters:
 * all if the event was never on, 0 if it was never off, and never more or less.
 */
static inline u64 cpmu_times_settle(struct cpmu_times *times, u64 now,
				    bool is_on)
{
	u64 window = now - times->settled, on;

	if (is_on)
		cpmu_times_go_off(times, now);
	on = times->on;
	times->settled = now;

	/* What lies after @now belongs to the next window. */
	times->on = on > window ? on - window : 0;
	return on < window ? window - on : 0;
}

#endif /* CPMU_CORE_TIMES_H */
