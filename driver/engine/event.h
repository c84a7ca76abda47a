/* SPDX-License-Identifier: GPL-2.0-only */
/* Our side of a perf event. Each inherited child has its own. */
#ifndef CPMU_EVENT_H
#define CPMU_EVENT_H

#include <linux/refcount.h>

#include "../../include/uapi/custom_pmu.h"
#include "../core/capacity.h"
#include "../core/frequency.h"
#include "../core/residual.h"
#include "../core/spread.h"
#include "../core/throttle.h"
#include "../core/times.h"
#include "../lease/lease.h"

struct cpmu_counter;

/* For @excused: all its time since its CPU began to go offline. */
#define CPMU_SINCE_CPU_LEFT U64_MAX

/*
 * From add() to del() an event belongs to its CPU: see struct cpmu_cpu. At other
 * times the lock of its context hands it from one CPU to the next.
 */
struct cpmu_event {
	u8 state; /* see state.h */
	bool parks; /* its counter must not run during other tasks */
	bool lone; /* settled, with no siblings and nothing @excused */
	bool settled; /* see pmu/settled.h */
	bool may_be_lone; /* while it is settled */
	bool samples;
	bool everywhere; /* every CPU has the event */
	bool pins_context;
	struct cpmu_counter *counter; /* the one that it is on, or NULL */
	struct cpmu_member member;
	struct cpmu_group group; /* used while it is the first of one */
	struct cpmu_times times;
	u64 reported_at; /* by its clock: when perf last had its times from us */
	u64 excused; /* time in a pause, yet to be taken out of its time enabled */
	struct cpmu_setting setting;
	struct perf_event *event;
	struct perf_event *clock; /* @event, or the leader that carries it */
	local64_t *count; /* @event's, or @unreported */

	/* Rotation */
	u64 slice_end; /* by its clock, or 0 */
	u64 slice_count, slice_start; /* the start is in time running */
	struct cpmu_spread *spread; /* from its first companion on */
	u64 next_review; /* a leader's, in time enabled: see slices.h */
	struct cpmu_event *next_with_spread; /* during a tick */
	struct cpmu_family family; /* used in the event that was opened */
	struct cpmu_setting parked; /* the same event, in no mode */

	/* Sampling */
	u64 throttled_until; /* for its @group, by local_clock() */
	u64 throttled_events;
	struct cpmu_residual residual;
	u32 retry; /* in events, for an interrupt that found us busy */
	struct cpmu_throttle throttle;
	struct cpmu_stopwatch time_added, time_on;
	struct cpmu_frequency frequency;

	/* A companion's */
	struct cpmu_event *subject;
	u64 reported;
	u64 reported_sum; /* with a sketch, whose @reported is still the summary */

	/* A leader heads the two lists of what it carries, as last gathered. */
	struct cpmu_event *next_carried; /* those that count */
	struct cpmu_event *next_companion;
	unsigned int nr_carried; /* in both */
	unsigned int nr_halves; /* of sketches, among those */
	unsigned int generation; /* of its siblings, when it settled */
	struct cpmu_event *carrier; /* a reference, once it has been in a list */
	local64_t unreported; /* a carried count is reported with its times */

	/* Whose @group it joins. A reference, since that may be closed first. */
	struct cpmu_event *first;
	refcount_t users;
	struct cpmu_need need;
	bool admitted;
	bool closed; /* it was carried, and @event may have been freed */
#ifdef CPMU_TEST_HOOKS
	u8 hold; /* enum cpmu_hold */
	struct list_head hook_node;
#endif
};

#define cpmu_for_each_carried(ev, leader) \
	for ((ev) = (leader)->next_carried; (ev); (ev) = (ev)->next_carried)

/* The leader, and then the same. */
#define cpmu_for_each_in_set(ev, leader) \
	for ((ev) = (leader); (ev); (ev) = (ev)->next_carried)

/* Those that have a subject. */
#define cpmu_for_each_carried_companion(ev, leader) \
	for ((ev) = (leader)->next_companion; (ev); (ev) = (ev)->next_companion)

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

/* Whether it holds the group that it is in. */
static __always_inline bool cpmu_event_is_first(const struct cpmu_event *ev)
{
	return ev->member.group == &ev->group;
}

/* The uapi header explains these. To us, an inventory is a companion with no subject. */
static inline bool cpmu_is_companion(const struct perf_event *event)
{
	return event->attr.config1 & CUSTOM_PMU_COMPANION_MASK;
}

/* Of a companion: whether it reports half of a sketch. Its config says which. */
static inline bool cpmu_is_sketch_half(const struct perf_event *companion)
{
	return companion->attr.config;
}

static inline bool cpmu_is_carried(const struct perf_event *event)
{
	return event->attr.config1 & CUSTOM_PMU_CARRIED;
}

static inline bool cpmu_is_inventory(const struct perf_event *event)
{
	return event->attr.config1 == CUSTOM_PMU_INVENTORY;
}

static inline bool cpmu_starts_group(const struct perf_event *event)
{
	return event->attr.config1 & CUSTOM_PMU_NEW_GROUP;
}

/* Each of ours is then a fixed group. The core adds all of them, or none. */
static inline bool cpmu_has_software_leader(const struct perf_event *event)
{
	return is_software_event(event->group_leader);
}

/* Between local_clock(), always called @now, and an added event's @time. */
static __always_inline u64 cpmu_time_at(const struct cpmu_event *ev, u64 now)
{
	return now + cpmu_event_offset(ev->clock);
}

static __always_inline u64 cpmu_now_at(const struct cpmu_event *ev, u64 time)
{
	return time - cpmu_event_offset(ev->clock);
}

/* The time enabled of an added event. */
static inline u64 cpmu_event_age(const struct cpmu_event *ev, u64 now)
{
	return cpmu_time_enabled(ev->clock, cpmu_time_at(ev, now));
}

static __always_inline u64 cpmu_throttled_until(const struct cpmu_event *ev)
{
	return cpmu_group_event(ev->member.group)->throttled_until;
}

#endif /* CPMU_EVENT_H */
