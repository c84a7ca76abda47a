// SPDX-License-Identifier: GPL-2.0-only
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "../kernel/context.h"
#include "../lease/demand.h"
#include "admit.h"
#include "request.h"

/* Of a task with more, we assume the worst. */
#define MOST_EVENTS_SEEN 1024

static bool deepen(const struct perf_event *other, void *data)
{
	struct cpmu_event *ev = data;
	struct cpmu_need *need = &ev->need;
	int cpu = ev->event->cpu;

	if (cpmu_is_companion(other) ||
	    cpmu_backend.kind(other->attr.config) != need->kind ||
	    (cpu >= 0 && other->cpu >= 0 && other->cpu != cpu))
		return true;
	if (need->depth < CPMU_MAX_COUNTERS)
		need->depth++;
	need->pinned_depth += cpmu_is_pinned(other);
	return (need->pinned ? need->pinned_depth : need->depth) <
	       CPMU_MAX_COUNTERS;
}

static void describe_need(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;

	ev->need.kind = ev->member.kind;
	ev->need.pinned = cpmu_is_pinned(event);
	if (!event->hw.target)
		return;
	ev->need.depth = 1;
	ev->need.pinned_depth = 1;
	if (cpmu_task_visit(event->hw.target, event->pmu, MOST_EVENTS_SEEN,
			    deepen, ev)) {
		ev->need.depth = CPMU_MAX_COUNTERS;
		ev->need.pinned_depth = CPMU_MAX_COUNTERS;
	}
}

static int wait_in_release(struct inode *inode, struct file *file)
{
	cpmu_demand_wait();
	return 0;
}

static const struct file_operations waiter = {
	.owner = THIS_MODULE,
	.release = wait_in_release,
};

/*
 * The worker needs the mutex that a CPU's sibling holds, so that waits on its way
 * back to user space. A module has no task_work_add(), but a file's release runs
 * there. If there is no file to be had, the lease only comes a moment late.
 */
static void wait_on_return(void)
{
	struct file *file = anon_inode_getfile(CUSTOM_PMU_NAME, &waiter, NULL,
					       0);

	if (!IS_ERR(file))
		fput(file);
}

static int admit_leader(struct cpmu_event *ev, const struct cpmu_by_kind *group)
{
	struct perf_event *event = ev->event;
	int err = 0;

	if (event->hw.target)
		err = cpmu_lender_prepare_task(event->hw.target);
	return err ?: cpmu_demand_admit_leader(&ev->need, event->cpu, group);
}

int cpmu_admit_event(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	bool leads = event->group_leader == event;
	struct cpmu_by_kind group;
	int err = cpmu_count_group(ev, &group);

	if (err)
		return err;
	describe_need(ev);
	err = leads ? admit_leader(ev, &group) :
		      cpmu_demand_admit(&ev->need, event->cpu, &group);
	if (err == -EBUSY)
		return cpmu_refuse(err, "others hold all the counters");
	if (err == -EINVAL)
		return cpmu_refuse(err, "the group needs too many counters");
	if (err)
		return err;

	ev->admitted = true;
	if (leads || event->hw.target)
		cpmu_demand_wait();
	else
		wait_on_return();
	return 0;
}
