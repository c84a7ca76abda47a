/* SPDX-License-Identifier: GPL-2.0-only */
/* Telling perf's core what it cannot know. The context's lock is held. */
#ifndef CPMU_REPORT_H
#define CPMU_REPORT_H

#include "../engine/cpu.h"

/* An active event's times, as of @time by its clock. */
static __always_inline void
cpmu_report_times(struct cpmu_event *ev, struct perf_event *event, u64 time)
{
	u64 enabled = cpmu_time_enabled(event, time);

	cpmu_set_times(event, time, enabled,
		       cpmu_times_running(&ev->times, enabled));
	ev->reported_at = time;
}

void cpmu_deduct_since_cpu_left(struct cpmu_event *ev, u64 time);

/* Before a report as of @time: see engine/region.c. */
static inline void cpmu_deduct_excused(struct cpmu_event *ev, u64 time)
{
	if (likely(!ev->excused))
		return;
	if (unlikely(ev->excused == CPMU_SINCE_CPU_LEFT)) {
		cpmu_deduct_since_cpu_left(ev, time);
		return;
	}
	cpmu_shorten_time_enabled(ev->event,
				  min(ev->excused, time - ev->reported_at));
	ev->excused = 0;
}

/* Its count. This one needs no lock. */
void cpmu_report_companion(struct cpmu_event *companion);

/* Its count and times, when its leader has been @enabled for so long. */
static __always_inline void cpmu_report_carried(struct cpmu_event *ev, u64 time,
						u64 enabled)
{
	struct perf_event *event = ev->event;
	u64 events = local64_read(&ev->unreported);

	ev->reported_at = time;
	if (events) {
		local64_set(&ev->unreported, 0);
		local64_add(events, &event->count);
	}
	cpmu_set_disabled_times(event, enabled,
				cpmu_times_running(&ev->times, enabled));
}

/* Its count, and the spread in place of its times; or half of a sketch. */
void cpmu_report_carried_companion(struct cpmu_event *companion);

/* Those that @leader carries, which has been @enabled for so long. */
void cpmu_report_companions(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			    u64 enabled);

#endif /* CPMU_REPORT_H */
