/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's contexts: each holds the events of one task, or of one CPU. */
#ifndef CPMU_KERNEL_CONTEXT_H
#define CPMU_KERNEL_CONTEXT_H

#include "event.h"

/* NULL until the event has been opened. */
static inline struct perf_event_context *
cpmu_context_of(const struct perf_event *event)
{
	return READ_ONCE(event->ctx);
}

/* NULL for a CPU's context, and an error pointer once the task has exited. */
static inline struct task_struct *cpmu_task_of(const struct perf_event *event)
{
	return READ_ONCE(cpmu_context_of(event)->task);
}

/* The core holds it around add(), del() and a read() from user space. */
static inline raw_spinlock_t *cpmu_context_lock(const struct perf_event *event)
{
	return &event->ctx->lock;
}

/*
 * In del(), while the running task is in an exec: whether that is dropping its events.
 * The task may have been non-dumpable before, and merely be switched out.
 */
static inline bool cpmu_exec_drops(const struct perf_event *event)
{
	return cpmu_current_holds(&event->ctx->mutex) &&
	       !cpmu_current_is_dumpable();
}

/* In add(): calls @visit for the task's pinned leaders of that PMU that come later. */
void cpmu_visit_pinned_to_come(const struct perf_event *event,
			       void (*visit)(struct perf_event *leader));

/*
 * Between two threads with inherited events, the core swaps their contexts and
 * calls no driver, unless either is pinned. Pinning needs the lock held;
 * unpinning takes it.
 */
static inline void cpmu_context_pin(struct perf_event *event)
{
	event->ctx->pin_count++;
}

void cpmu_context_unpin(struct perf_event *event);

/* Keep its memory from being freed. Only a context with no task is freed by us. */
void cpmu_context_get(struct perf_event_context *ctx);
struct perf_event_context *cpmu_task_context_get(struct task_struct *task);
void cpmu_context_put(struct perf_event_context *ctx);

/*
 * Calls @visit for each event of @pmu in @ctx, with interrupts off, until it returns
 * false. From any context but an NMI or a callback of the core. A user can give a
 * task any number of events, so these look at the @most newest, of whatever PMU, and
 * return whether there were more. A NULL @pmu stands for all.
 */
typedef bool (*cpmu_event_visitor)(const struct perf_event *event, void *data);

bool cpmu_context_visit(struct perf_event_context *ctx, const struct pmu *pmu,
			unsigned int most, cpmu_event_visitor visit,
			void *data);
bool cpmu_task_visit(struct task_struct *task, const struct pmu *pmu,
		     unsigned int most, cpmu_event_visitor visit, void *data);

#endif /* CPMU_KERNEL_CONTEXT_H */
