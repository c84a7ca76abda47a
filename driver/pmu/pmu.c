// SPDX-License-Identifier: GPL-2.0-only
/* The callbacks of perf's core, for all that quick.c does not serve. */
#include <linux/hardirq.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "../../include/uapi/custom_pmu.h"
#include "../engine/counter.h"
#include "groups.h"
#include "pmu.h"
#include "quick.h"

static void report(struct cpmu_event *companion)
{
	const struct cpmu_spread *spread = companion->subject->spread;
	u64 value = spread->slices;

	if (companion->event->attr.config1 == CUSTOM_PMU_COMPANION_SPREAD_LOW)
		value = spread->low;
	if (companion->event->attr.config1 == CUSTOM_PMU_COMPANION_SPREAD_HIGH)
		value = spread->high;
	local64_add(value - companion->reported, &companion->event->count);
	companion->reported = value;
}

int cpmu_add(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);
	int err;

	cpmu_cpu_enter(cpu);
	cpmu_start_cgroup_clock(event);

	/* Its time stands still over a switch, but not while it is disabled. */
	if (!ev->group.on && ev->times.settled != event->tstamp)
		ev->group.known = false;
	ev->times = (struct cpmu_times){ .settled = event->tstamp };
	err = cpmu_enrol(cpu, ev, cpmu_clock_at(event, event->tstamp));

	cpmu_cpu_leave(cpu);
	return err;
}

/* A plain event only steps out, unless another is waiting for its counter. */
void cpmu_del(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);
	u64 time = cpmu_event_time(event), now = cpmu_clock_at(event, time);

	cpmu_cpu_enter(cpu);
	if (ev->plain && !ev->group.on) {
		cpmu_sched_step_off_pile(&cpu->sched, &ev->group);
	} else if (ev->plain && !cpmu_cpu_wants_counter_back(cpu)) {
		cpmu_counter_verify(cpu, ev);
		cpmu_counter_unload(cpu, ev, now, true);
		cpmu_sched_step_off_counter(&cpu->sched, &ev->group,
					    &ev->member);
	} else {
		cpmu_withdraw(cpu, ev, now);
	}

	if (!cpmu_is_companion(event))
		cpmu_event_settle(ev, time, false);
	else if (ev->subject)
		report(ev);
	ev->state = CPMU_STATE_OFF;
	ev->added = false;
	cpmu_cpu_leave(cpu);
}

/*
 * BPF programs and samples also read, from any context and with no lock. They do
 * not advance the event's times. Only this CPU does, with interrupts off.
 */
void cpmu_read(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(READ_ONCE(cpu->busy) || !ev->added))
		return;

	cpmu_cpu_enter(cpu);
	if (ev->state >= CPMU_STATE_UNTRUSTED) {
		if (event->nr_siblings && ev->member.group == &ev->group)
			cpmu_group_verify(cpu, &ev->group);
		else
			cpmu_counter_verify(cpu, ev);
		cpmu_counter_update(cpu, ev);
	}
	if (unlikely(cpmu_is_companion(event))) {
		if (ev->subject)
			report(ev);
	} else if (event->tstamp != ev->times.settled && !in_nmi()) {
		cpmu_event_settle(ev, event->tstamp, cpmu_event_is_on(ev));
		if (ev->state == CPMU_STATE_COUNTING && ev->plain &&
		    !ev->hidden && ev->times.since == event->tstamp)
			ev->state = CPMU_STATE_STEADY;
	} else {
		cpmu_counter_keep_time(ev);
	}
	cpmu_cpu_leave(cpu);
}

/*
 * The core stops an event to change its period, and starts it again before it
 * enables interrupts; the counter can run meanwhile. Without PERF_EF_UPDATE it is
 * throttling a software member of the group, which is no reason to lose counts.
 */
static void cpmu_stop(struct perf_event *event, int flags)
{
	struct cpmu_event *ev = to_cpmu_event(event);

	if (!(flags & PERF_EF_UPDATE) || !ev->samples)
		return;
	cpmu_read(event);
	if (!cpmu_sample_period_was_reset(ev))
		cpmu_sample_publish(ev);
}

static void cpmu_start(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);
	u64 now;

	if (ev->state != CPMU_STATE_SAMPLING ||
	    !cpmu_sample_period_was_reset(ev))
		return;

	now = local_clock();
	cpmu_cpu_enter(cpu);
	cpmu_counter_unload(cpu, ev, now, false);
	cpmu_counter_load(cpu, ev, now);
	if (ev->state == CPMU_STATE_THROTTLED)
		cpmu_cpu_ask_repair(cpu);
	cpmu_cpu_leave(cpu);
}

static struct pmu cpmu_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.event_init = cpmu_event_init,
	.add = cpmu_quick_add,
	.del = cpmu_quick_del,
	.start = cpmu_start,
	.stop = cpmu_stop,
	.read = cpmu_quick_read,
	.start_txn = cpmu_quick_start_txn,
	.commit_txn = cpmu_quick_commit_txn,
	.cancel_txn = cpmu_quick_cancel_txn,
};

int cpmu_pmu_register(const struct attribute_group **attr_groups)
{
	cpmu_pmu.attr_groups = attr_groups;
	cpmu_pmu.capabilities = cpmu_backend.capabilities |
				CPMU_CAP_SHARED_CONTEXT;
	return perf_pmu_register(&cpmu_pmu, CUSTOM_PMU_NAME, -1);
}

void cpmu_pmu_unregister(void)
{
	int cpu;

	/* The core would free its own rotation timers while they are pending. */
	for_each_possible_cpu(cpu)
		cpmu_cancel_core_rotation(&cpmu_pmu, cpu);
	perf_pmu_unregister(&cpmu_pmu);
}
