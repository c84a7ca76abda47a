/* SPDX-License-Identifier: GPL-2.0-only */
/* Our side of a perf event. Each inherited child has its own. */
#ifndef CPMU_EVENT_H
#define CPMU_EVENT_H

#include <linux/perf_event.h>
#include <linux/refcount.h>

#include "../core/frequency.h"
#include "../core/capacity.h"
#include "../core/residual.h"
#include "../core/spread.h"
#include "../core/throttle.h"
#include "../core/times.h"
#include "../pmu/debugfs.h"
#include "../lease/lease.h"

enum cpmu_state {
	CPMU_STATE_OFF, /* has no counter */
	CPMU_STATE_WAITING, /* the same, and fit for the short cuts in quick.c */
	CPMU_STATE_UNTRUSTED, /* has one that cannot be trusted */
	CPMU_STATE_THROTTLED, /* has one, but its group is throttled */
	CPMU_STATE_SAMPLING,
	CPMU_STATE_COUNTING,
	CPMU_STATE_STEADY, /* counting, and fit for the short cuts in quick.c */
};

/*
 * From add() to del() an event belongs to its CPU: see struct cpmu_cpu. At other
 * times the lock of its context hands it from one CPU to the next.
 */
struct cpmu_event {
	struct perf_event *event;
	struct cpmu_member member;
	struct cpmu_group group; /* used while this event leads one */
	struct cpmu_lease *lease; /* unless the mode is off */
	struct cpmu_setting setting;
	u64 mark; /* the lease's total when we last credited the event */
	struct cpmu_times times;
	u64 slice_end; /* in the event's time, or 0 */
	u64 slice_count, slice_start; /* the start is in time running */
	u8 state;
	bool added;
	bool plain; /* a task's lone counting event: see gaps.h */
	bool samples;
	bool hidden; /* its counter must not run during other tasks */
	bool everywhere; /* every CPU has the event */
	bool watched; /* has companions */
	bool pins_context;

	struct cpmu_setting parked; /* the same event, in no mode */
	u64 throttled_until; /* for the group that it leads, by local_clock() */
	u64 throttled_events;
	struct cpmu_residual residual;
	u32 retry; /* in events, for an interrupt that found us busy */
	struct cpmu_throttle throttle;
	struct cpmu_stopwatch time_added, time_loaded;
	struct cpmu_frequency frequency;
	struct cpmu_spread *spread; /* from its first companion on */
	struct cpmu_event *next_watched; /* during a tick */
	struct cpmu_family family; /* used in the event that was opened */

	/* A companion's */
	struct cpmu_event *subject;
	u64 reported;

	/* A group stays on its CPU when its leader is closed, in that struct. */
	struct cpmu_event *leader;
	refcount_t users;
	struct cpmu_need need;
	bool admitted;
	struct cpmu_hook hook;
};

static inline struct cpmu_event *to_cpmu_event(const struct perf_event *event)
{
	return event->pmu_private;
}

static inline struct cpmu_event *cpmu_member_event(struct cpmu_member *member)
{
	return container_of(member, struct cpmu_event, member);
}

static inline struct cpmu_event *cpmu_group_event(struct cpmu_group *group)
{
	return container_of(group, struct cpmu_event, group);
}

/* The event that was opened. It outlives those that inherited from it. */
static inline struct perf_event *cpmu_family(struct perf_event *event)
{
	return event->parent ?: event;
}

static inline bool cpmu_is_companion(const struct perf_event *event)
{
	return event->attr.config1;
}

/* The time enabled of an added event, at @now by local_clock(). */
static inline u64 cpmu_event_age(const struct perf_event *event, u64 now)
{
	return event->total_time_enabled + now + cpmu_event_offset(event) -
	       event->tstamp;
}

/* Whether its time is running time. */
static inline bool cpmu_event_is_on(const struct cpmu_event *ev)
{
	return ev->state >= CPMU_STATE_SAMPLING;
}

static inline bool cpmu_event_only_counts(const struct cpmu_event *ev)
{
	return ev->state >= CPMU_STATE_COUNTING;
}

/* What local_clock() read when the event's time was @time. */
static __always_inline u64 cpmu_clock_at(const struct perf_event *event,
					 u64 time)
{
	return time - cpmu_event_offset(event);
}

/*
 * Takes the time off the counters out of total_time_running, and brings the times
 * up to @time. It leaves the core nothing to add, so that a reader, who takes no
 * lock, never sees them go back. The context's lock is held.
 */
static __always_inline void cpmu_event_settle(struct cpmu_event *ev, u64 time,
					      bool is_on)
{
	struct perf_event *event = ev->event;
	u64 off = cpmu_times_settle(&ev->times, time, is_on);
	u64 pending = time - event->tstamp;

	event->total_time_enabled += pending;
	event->total_time_running += pending - off;
	event->tstamp = time;
}

int cpmu_event_init(struct perf_event *event);

int cpmu_event_cache_create(void);
void cpmu_event_cache_destroy(void);

#endif /* CPMU_EVENT_H */
