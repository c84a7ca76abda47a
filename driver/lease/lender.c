// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>
#include <linux/smp.h>

#include "../kernel/context.h"
#include "lender.h"

/* Interrupts are off while we look at a task's. */
#define MOST_EVENTS_SEEN 128

/* An event of the kernel's driver that takes no counter. */
static struct perf_event *create_scout(int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = cpmu_idle_attr(CPMU_KIND_GENERAL);

	attr.disabled = 1;
	return perf_event_create_kernel_counter(&attr, cpu, task, NULL, NULL);
}

static int find_lender(struct cpmu_lender *lender, int cpu)
{
	struct perf_event *scout = create_scout(cpu, NULL);

	if (IS_ERR(scout))
		return PTR_ERR(scout);

	/* The driver is built in, and a CPU's context is never freed. */
	lender->ctx = cpmu_context_of(scout);
	lender->pmu = scout->pmu;
	lender->pause_count = cpmu_pause_count(scout);
	perf_event_release_kernel(scout);
	return 0;
}

/* The core pauses a PMU only with interrupts off, so this should see no pause. */
static void look_for_pause(void *info)
{
	struct cpmu_lender *lender = info;

	lender->stuck = *lender->pause_count;
}

/* A cgroup switch forgets to end its pause if a pinned event fails in it. */
static bool is_stuck(struct cpmu_lender *lender, int cpu)
{
	bool was_stuck = lender->stuck;

	lender->stuck = false;
	if (READ_ONCE(*lender->pause_count))
		smp_call_function_single(cpu, look_for_pause, lender, true);
	if (lender->stuck && !was_stuck)
		pr_notice("CPU%d cannot count: the kernel left its PMU paused\n",
			  cpu);
	return lender->stuck;
}

struct survey {
	int cpu;
	perf_overflow_handler_t ours;
	struct cpmu_footprint others;
};

static bool add_if_pinned(const struct perf_event *event, void *data)
{
	struct survey *survey = data;
	struct cpmu_footprint place;

	if (!cpmu_is_active(event) || !cpmu_is_pinned(event) ||
	    cpmu_has_handler(event, survey->ours))
		return true;
	place = cpmu_backend.footprint(event, survey->cpu);
	survey->others.counters += place.counters;
	survey->others.cycles |= place.cycles;
	return true;
}

/*
 * Leasing until it fails would tell as much, but would take the last counter
 * from a task's pinned event, which never recovers.
 */
int cpmu_lender_survey(struct cpmu_lender *lender, int cpu,
		       perf_overflow_handler_t handler,
		       struct cpmu_footprint *others)
{
	struct survey survey = { .cpu = cpu, .ours = handler };
	int err = lender->ctx ? 0 : find_lender(lender, cpu);

	if (err)
		return err;
	if (is_stuck(lender, cpu))
		return -EBUSY;

	cpmu_context_visit(lender->ctx, lender->pmu, UINT_MAX, add_if_pinned,
			   &survey);
	*others = survey.others;
	return 0;
}

struct task_need {
	unsigned int pinned, largest_group;

	/* A group's members are opened one after the other. */
	const struct perf_event *leader;
	unsigned int group;
};

static bool add_task_event(const struct perf_event *event, void *data)
{
	unsigned int counters, cpu = smp_processor_id();
	struct task_need *need = data;

	if (!cpmu_is_enabled(event) || !cpmu_is_enabled(event->group_leader) ||
	    (event->cpu >= 0 && event->cpu != cpu))
		return true;
	counters = cpmu_backend.footprint(event, cpu).counters;
	if (cpmu_is_pinned(event)) {
		need->pinned += counters;
		return true;
	}

	if (need->leader != event->group_leader)
		need->group = 0;
	need->leader = event->group_leader;
	need->group += counters;
	need->largest_group = max(need->largest_group, need->group);
	return true;
}

unsigned int cpmu_lender_task_need(const struct cpmu_lease *lease)
{
	struct task_need need = {};

	cpmu_task_visit(current, lease->event->pmu, MOST_EVENTS_SEEN,
			add_task_event, &need);
	return need.pinned + need.largest_group;
}

/*
 * Where a task has one hardware context, that points at the PMU whose event
 * created it, and outlives the event. So let the kernel's PMU create it.
 */
int cpmu_lender_prepare_task(struct task_struct *task)
{
	struct perf_event *scout;

	if (!cpmu_context_would_be_ours(task))
		return 0;
	scout = create_scout(-1, task);
	if (IS_ERR(scout))
		return PTR_ERR(scout);
	perf_event_release_kernel(scout);
	return 0;
}
