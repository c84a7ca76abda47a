// SPDX-License-Identifier: GPL-2.0-only
/*
 * A software event that joins a group of ours is scheduled through our struct pmu
 * from then on, even after its leader is closed, and yet holds no reference to the
 * module. So when our last event is closed we look for such orphans, and hold one
 * for them. Nothing tells us when they go, so we look again from time to time.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "../kernel/context.h"
#include "orphans.h"

#define RECHECK_JIFFIES (HZ / 2)

/* Protects all below. Only spinlocks nest inside it. */
static DEFINE_MUTEX(orphans_mutex);
static unsigned int nr_open;
static bool holding_module;
static struct pmu *our_pmu;

/*
 * The contexts, by address, that still used our PMU after one of our events in
 * them was closed. No task leads to a CPU's, or to that of a task that has exited.
 */
static DEFINE_XARRAY(watched);

static void recheck(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck);

static bool has_orphans(struct perf_event_context *ctx,
			const struct perf_event *closing)
{
	return ctx && cpmu_context_uses(ctx, our_pmu, closing);
}

static void watch(struct perf_event_context *ctx)
{
	if (!xa_store(&watched, (unsigned long)ctx / sizeof(*ctx), ctx,
		      GFP_KERNEL | __GFP_NOFAIL))
		cpmu_context_get(ctx);
}

static void unwatch_settled(const struct perf_event *closing)
{
	struct perf_event_context *ctx;
	unsigned long index;

	xa_for_each(&watched, index, ctx) {
		if (has_orphans(ctx, closing))
			continue;
		xa_erase(&watched, index);
		cpmu_context_put(ctx);
	}
}

/* Orphans are inherited. A new task is listed after its parent, so none hides. */
static bool any_task_has_orphans(const struct perf_event *closing)
{
	struct task_struct *process, *thread;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		found |= has_orphans(cpmu_task_context(thread), closing);
	rcu_read_unlock();
	return found;
}

static void review(const struct perf_event *closing)
{
	bool was_holding = holding_module;

	unwatch_settled(closing);
	holding_module = !nr_open &&
			 (!xa_empty(&watched) || any_task_has_orphans(closing));
	if (holding_module && !was_holding)
		__module_get(THIS_MODULE);
	if (!holding_module && was_holding)
		module_put(THIS_MODULE);

	/* At a close, the cause may be no more than another close under way. */
	if (holding_module || !xa_empty(&watched))
		mod_delayed_work(system_long_wq, &recheck_work,
				 closing ? 1 : RECHECK_JIFFIES);
	else
		cancel_delayed_work(&recheck_work);
}

static void recheck(struct work_struct *work)
{
	mutex_lock(&orphans_mutex);
	review(NULL);
	mutex_unlock(&orphans_mutex);
}

void cpmu_orphans_opened(void)
{
	mutex_lock(&orphans_mutex);
	nr_open++;
	mutex_unlock(&orphans_mutex);
}

static void watch_if_used(struct perf_event_context *ctx,
			  const struct perf_event *closing)
{
	if (!has_orphans(ctx, closing))
		return;
	watch(ctx);
	queue_delayed_work(system_long_wq, &recheck_work, RECHECK_JIFFIES);
}

/* On 6.1, an open that the core refuses may have made its task a context of ours. */
static void watch_after_refusal(struct perf_event *event)
{
	struct perf_event_context *ctx;

	if (!CPMU_CAP_SHARED_CONTEXT || !event->hw.target)
		return;
	ctx = cpmu_task_context_get(event->hw.target);
	if (!ctx)
		return;
	watch_if_used(ctx, event);
	cpmu_context_put(ctx);
}

void cpmu_orphans_closed(struct perf_event *event)
{
	mutex_lock(&orphans_mutex);
	our_pmu = event->pmu;
	if (cpmu_context_of(event))
		watch_if_used(cpmu_context_of(event), event);
	else
		watch_after_refusal(event);
	if (!--nr_open)
		review(event);
	mutex_unlock(&orphans_mutex);
}

void cpmu_orphans_exit(void)
{
	/* The work may have dropped the last reference, and not yet returned. */
	cancel_delayed_work_sync(&recheck_work);

	/* On 6.1 the callback that frees a context reads its PMU. */
	rcu_barrier();
}
