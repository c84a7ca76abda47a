/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event's clock and times, as perf's core keeps them.
 *
 * The core takes an event for running from add() to del(), but ours may wait for
 * a counter meanwhile. So whenever the core has brought the times up to date, we
 * write the true time running over its own.
 */
#ifndef CPMU_KERNEL_TIMES_H
#define CPMU_KERNEL_TIMES_H

#include "event.h"

static __always_inline struct cpmu_clock
cpmu_clock_of(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	if (unlikely(event->cgrp))
		return CPMU_CLOCK_IN(this_cpu_ptr(event->cgrp->info));
#endif
	return CPMU_CLOCK_IN(event->ctx);
}

/* As the core last read it. */
static __always_inline u64 cpmu_event_time(const struct perf_event *event)
{
	struct cpmu_clock clock = cpmu_clock_of(event);

	return clock.time - (event->attr.exclude_guest ? clock.in_guests : 0);
}

/* The same for an event that is known to follow a task. */
static __always_inline u64 cpmu_task_event_time(const struct perf_event *event)
{
	struct cpmu_clock clock = CPMU_CLOCK_IN(event->ctx);

	return clock.time - (event->attr.exclude_guest ? clock.in_guests : 0);
}

/* What to add to local_clock() for the event's time, on its CPU. */
static __always_inline u64 cpmu_event_offset(const struct perf_event *event)
{
	struct cpmu_clock clock = cpmu_clock_of(event);

	return clock.offset - (event->attr.exclude_guest ? clock.in_guests : 0);
}

/* When the core last updated the event's times, by the event's clock. */
static __always_inline u64 cpmu_event_stamp(const struct perf_event *event)
{
	return event->tstamp;
}

/* The time enabled of an active event, when its clock says @time. */
static __always_inline u64 cpmu_time_enabled(const struct perf_event *event,
					     u64 time)
{
	return event->total_time_enabled + time - event->tstamp;
}

/* How long it had been enabled with no counter, when its state last changed. */
static inline u64 cpmu_time_waited(const struct perf_event *event)
{
	return event->total_time_enabled - event->total_time_running;
}

/*
 * Whether others have a flexible CPU event's counter. It is also inactive for a
 * moment whenever the core reschedules, but its clock then stands still.
 */
static inline bool cpmu_is_displaced(const struct perf_event *event)
{
	return !cpmu_is_active(event) &&
	       (cpmu_core_rotates(event) ||
		cpmu_event_time(event) != cpmu_event_stamp(event));
}

/* Takes @length out of what cpmu_time_enabled() gives. Set the times next. */
static inline void cpmu_shorten_time_enabled(struct perf_event *event,
					     u64 length)
{
	event->tstamp += length;
}

/*
 * Sets the times as of @time. That leaves the core nothing to add, so a reader,
 * who may take no lock, never sees them go back. The context's lock is held.
 */
static __always_inline void cpmu_set_times(struct perf_event *event, u64 time,
					   u64 enabled, u64 running)
{
	event->total_time_running = running;
	event->total_time_enabled = enabled;
	event->tstamp = time;
}

/*
 * The same for a disabled event, which is read with no lock and no call to us. A
 * reader can thus see a mixture of two reports. With time running written first,
 * that seldom makes an exact count look like an estimate.
 */
static __always_inline void cpmu_set_disabled_times(struct perf_event *event,
						    u64 enabled, u64 running)
{
	WRITE_ONCE(event->total_time_running, running);
	WRITE_ONCE(event->total_time_enabled, enabled);

	/* If it has been enabled after all, the core would add this time again. */
	if (unlikely(cpmu_is_enabled(event)))
		event->tstamp = cpmu_event_time(event);
}

#endif /* CPMU_KERNEL_TIMES_H */
