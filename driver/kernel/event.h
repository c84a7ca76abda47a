/* SPDX-License-Identifier: GPL-2.0-only */
/* What perf's core knows of an event, and has no interface to tell a driver. */
#ifndef CPMU_KERNEL_EVENT_H
#define CPMU_KERNEL_EVENT_H

#include "compat.h"

/* The event that was opened. It outlives those that inherited from it. */
static inline struct perf_event *cpmu_family(struct perf_event *event)
{
	return event->parent ?: event;
}

/* Roughly the time enabled of the opened event and of its children that ended. */
static inline u64 cpmu_family_time(struct perf_event *event)
{
	struct perf_event *parent = cpmu_family(event);

	return READ_ONCE(parent->total_time_enabled) +
	       atomic64_read(&parent->child_total_time_enabled);
}

/* As PERF_EVENT_IOC_ID gives it. */
static inline u64 cpmu_event_id(const struct perf_event *event)
{
	return event->id;
}

/* What PERF_FORMAT_LOST gives to the reader of its family. */
static inline atomic64_t *cpmu_lost_of(struct perf_event *event)
{
	return &cpmu_family(event)->lost_samples;
}

static inline bool cpmu_is_enabled(const struct perf_event *event)
{
	return READ_ONCE(event->state) > PERF_EVENT_STATE_OFF;
}

/* From just before add() until just after del(). */
static inline bool cpmu_is_active(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

/* Where it is active, or -1. */
static inline int cpmu_event_cpu(const struct perf_event *event)
{
	return READ_ONCE(event->oncpu);
}

static __always_inline unsigned int
cpmu_nr_siblings(const struct perf_event *leader)
{
	return leader->nr_siblings;
}

/* It changes when a sibling comes or goes, unless the kernel is older than 6.1.60. */
static __always_inline unsigned int
cpmu_group_generation(const struct perf_event *leader)
{
#ifdef CPMU_HAVE_GROUP_GENERATION
	return leader->group_generation;
#else
	return 0;
#endif
}

/* Only a leader has the attribute, and it holds for its group. */
static inline bool cpmu_is_pinned(const struct perf_event *event)
{
	return event->group_leader->attr.pinned;
}

static inline bool cpmu_follows_task(const struct perf_event *event)
{
	return event->attach_state & PERF_ATTACH_TASK;
}

/* Whether it stays on its CPU all the time, unlike a task's or a cgroup's. */
static inline bool cpmu_is_cpu_wide(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return false;
#endif
	return !cpmu_follows_task(event);
}

/*
 * As for_each_sibling_event(), but the newest first. During an open, @leader may be
 * a sibling, which the core refuses later. The walk then covers the rest of its group.
 */
#define cpmu_for_each_sibling_reverse(sibling, leader)                  \
	list_for_each_entry_reverse((sibling), &(leader)->sibling_list, \
				    sibling_list)

#endif /* CPMU_KERNEL_EVENT_H */
