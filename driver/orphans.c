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

#include "compat.h"
#include "orphans.h"

#define RECHECK_JIFFIES (HZ / 2)

/* Protects all below. Only contexts' spinlocks nest inside it. */
static DEFINE_MUTEX(orphans_mutex);
static unsigned int nr_open;
static bool holding_module;
static struct pmu *our_pmu;
static DEFINE_PER_CPU(struct perf_event_context *, cpu_context);

static void recheck(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck);

static bool has_orphans(struct perf_event_context *ctx,
			const struct perf_event *closing)
{
	return ctx && cpmu_context_uses(ctx, our_pmu, closing);
}

/* A new task comes after its parent in the list, so a fork hides nothing. */
static bool any_orphans(const struct perf_event *closing)
{
	struct task_struct *process, *thread;
	bool found = false;
	int cpu;

	for_each_possible_cpu(cpu)
		found |= has_orphans(per_cpu(cpu_context, cpu), closing);

	rcu_read_lock();
	for_each_process_thread(process, thread)
		found |= has_orphans(cpmu_task_context(thread), closing);
	rcu_read_unlock();
	return found;
}

static void recheck(struct work_struct *work)
{
	mutex_lock(&orphans_mutex);
	holding_module = !nr_open && any_orphans(NULL);
	if (holding_module)
		queue_delayed_work(system_long_wq, &recheck_work,
				   RECHECK_JIFFIES);
	else
		module_put(THIS_MODULE);
	mutex_unlock(&orphans_mutex);
}

void cpmu_orphans_opened(void)
{
	mutex_lock(&orphans_mutex);
	nr_open++;
	mutex_unlock(&orphans_mutex);
}

void cpmu_orphans_closed(struct perf_event *event)
{
	mutex_lock(&orphans_mutex);
	our_pmu = event->pmu;
	if (event->ctx && !(event->attach_state & PERF_ATTACH_TASK))
		per_cpu(cpu_context, event->cpu) = event->ctx;

	if (!--nr_open && !holding_module && any_orphans(event)) {
		__module_get(THIS_MODULE);
		holding_module = true;
		queue_delayed_work(system_long_wq, &recheck_work, 1);
	}
	mutex_unlock(&orphans_mutex);
}

/* The work may have dropped the last reference, and not yet returned. */
void cpmu_orphans_exit(void)
{
	cancel_delayed_work_sync(&recheck_work);
}
