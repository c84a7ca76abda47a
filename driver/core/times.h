/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long an event was really on a counter. Any @now is by the event's own clock,
 * which stands still while its task does.
 */
#ifndef CPMU_CORE_TIMES_H
#define CPMU_CORE_TIMES_H

#include "../events/types.h"

/* It starts zeroed. */
struct cpmu_times {
	u64 running; /* before @since */
	u64 since; /* while it is on a counter */
};

static inline void cpmu_times_go_on(struct cpmu_times *times, u64 now)
{
	times->since = now;
}

/* For so long of the time yet to be counted, the counter was not there. */
static inline void cpmu_times_skip(struct cpmu_times *times, u64 length)
{
	times->since += length;
}

/*
 * Counts the time on a counter until @now. perf's core reads its clock before it
 * calls us, so an NMI may have counted past @now already.
 */
static inline void cpmu_times_advance(struct cpmu_times *times, u64 now)
{
	u64 elapsed = now - times->since;

	if ((s64)elapsed <= 0)
		return;
	times->running += elapsed;
	times->since = now;
}

/* What to report beside a time @enabled, which may lag for the same reason. */
static inline u64 cpmu_times_running(const struct cpmu_times *times,
				     u64 enabled)
{
	return times->running < enabled ? times->running : enabled;
}

#endif /* CPMU_CORE_TIMES_H */
