// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "context.h"

void cpmu_context_unpin(struct perf_event *event)
{
	raw_spin_lock_irq(&event->ctx->lock);
	event->ctx->pin_count--;
	raw_spin_unlock_irq(&event->ctx->lock);
}

void cpmu_context_get(struct perf_event_context *ctx)
{
	refcount_inc(&ctx->refcount);
}

/* put_ctx() is not exported. Once its task has let go, a context holds nothing. */
void cpmu_context_put(struct perf_event_context *ctx)
{
	if (refcount_dec_and_test(&ctx->refcount))
		kfree_rcu(ctx, rcu_head);
}

void cpmu_context_visit_pinned(struct perf_event_context *ctx,
			       const struct pmu *pmu,
			       perf_overflow_handler_t except,
			       void (*visit)(const struct perf_event *event,
					     void *data),
			       void *data)
{
	struct perf_event *event;

	raw_spin_lock_irq(&ctx->lock);
	list_for_each_entry(event, &ctx->event_list, event_entry)
		if (event->pmu == pmu && cpmu_is_active(event) &&
		    event->group_leader->attr.pinned &&
		    event->overflow_handler != except)
			visit(event, data);
	raw_spin_unlock_irq(&ctx->lock);
}
