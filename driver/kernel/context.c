// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "context.h"

void cpmu_context_unpin(struct perf_event *event)
{
	raw_spin_lock_irq(&event->ctx->lock);
	event->ctx->pin_count--;
	raw_spin_unlock_irq(&event->ctx->lock);
}

void cpmu_visit_pinned_to_come(const struct perf_event *event,
			       void (*visit)(struct perf_event *leader))
{
	struct perf_event *other;

	if (!cpmu_follows_task(event))
		return;
	list_for_each_entry(other, &event->ctx->event_list, event_entry)
		if (other->pmu == event->pmu && other->attr.pinned &&
		    other->state == PERF_EVENT_STATE_INACTIVE &&
		    (other->cpu < 0 || other->cpu == smp_processor_id()))
			visit(other);
}

void cpmu_context_get(struct perf_event_context *ctx)
{
	refcount_inc(&ctx->refcount);
}

struct perf_event_context *cpmu_task_context_get(struct task_struct *task)
{
	struct perf_event_context *ctx;

	rcu_read_lock();
	ctx = cpmu_task_context(task);
	if (ctx && !refcount_inc_not_zero(&ctx->refcount))
		ctx = NULL;
	rcu_read_unlock();
	return ctx;
}

/* put_ctx() is not exported. Once its task has let go, a context holds nothing. */
void cpmu_context_put(struct perf_event_context *ctx)
{
	if (refcount_dec_and_test(&ctx->refcount))
		kfree_rcu(ctx, rcu_head);
}

bool cpmu_context_visit(struct perf_event_context *ctx, const struct pmu *pmu,
			unsigned int most, cpmu_event_visitor visit, void *data)
{
	struct perf_event *event;
	unsigned long flags;
	bool more = false;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	list_for_each_entry(event, &ctx->event_list, event_entry) {
		more = !most--;
		if (more ||
		    ((!pmu || event->pmu == pmu) && !visit(event, data)))
			break;
	}
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	return more;
}

bool cpmu_task_visit(struct task_struct *task, const struct pmu *pmu,
		     unsigned int most, cpmu_event_visitor visit, void *data)
{
	struct perf_event_context *ctx;
	bool more;

	rcu_read_lock();
	ctx = cpmu_task_context(task);
	more = ctx && cpmu_context_visit(ctx, pmu, most, visit, data);
	ctx = pmu ? NULL : cpmu_task_other_context(task);
	more |= ctx && cpmu_context_visit(ctx, pmu, most, visit, data);
	rcu_read_unlock();
	return more;
}
