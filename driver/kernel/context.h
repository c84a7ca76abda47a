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
void cpmu_context_put(struct perf_event_context *ctx);

/*
 * Calls @visit, with interrupts off, for each event of @pmu in @ctx that is pinned
 * to a counter, but for those whose overflows go to @except.
 */
void cpmu_context_visit_pinned(struct perf_event_context *ctx,
			       const struct pmu *pmu,
			       perf_overflow_handler_t except,
			       void (*visit)(const struct perf_event *event,
					     void *data),
			       void *data);

#endif /* CPMU_KERNEL_CONTEXT_H */
