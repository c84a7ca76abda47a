// SPDX-License-Identifier: GPL-2.0-only
/* The callbacks of perf's core, and their short cuts for a context switch. */
#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "../include/uapi/custom_pmu.h"
#include "counter.h"
#include "enrol.h"
#include "pmu.h"
#include "rotate.h"

/* The core has just read local_clock(), and all its events share that reading. */
static __always_inline u64 clock_at(const struct perf_event *event, u64 time)
{
	return time - cpmu_event_offset(event);
}

/*
 * Takes the time off the counters out of total_time_running, and brings the times
 * up to @now. It leaves the core nothing to add, so that a reader, who takes no
 * lock, never sees them go back. The context's lock is held.
 */
static __always_inline void settle(struct cpmu_event *ev, u64 now, bool is_on)
{
	struct perf_event *event = ev->event;
	u64 off = cpmu_times_settle(&ev->times, now, is_on);
	u64 pending = now - event->tstamp;

	event->total_time_enabled += pending;
	event->total_time_running += pending - off;
	event->tstamp = now;
}

static void report(struct cpmu_event *companion)
{
	const struct cpmu_spread *spread = &companion->subject->spread;
	u64 value = spread->slices;

	if (companion->event->attr.config1 == CUSTOM_PMU_COMPANION_SPREAD_LOW)
		value = spread->low;
	if (companion->event->attr.config1 == CUSTOM_PMU_COMPANION_SPREAD_HIGH)
		value = spread->high;
	local64_add(value - companion->reported, &companion->event->count);
	companion->reported = value;
}

static noinline int add_any(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	int err;

	cpmu_cpu_enter(cpu);

	/* Its time stands still over a switch, but not while it is disabled. */
	if (ev->times.settled != event->tstamp)
		ev->group.known = false;
	ev->times.settled = event->tstamp;
	err = cpmu_enrol(cpu, ev, clock_at(event, event->tstamp));

	cpmu_cpu_leave(cpu);
	return err;
}

static noinline int arm_timer(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	cpmu_rotate_arm(cpu, clock_at(ev->event, ev->times.settled));
	return 0;
}

/* Most often the counter still has our selector, and one read is all it takes. */
static noinline int add_on(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_lease *lease = &cpu->leases[ev->member.counter];
	u64 time = ev->times.settled;
	bool wrapped;

	if (!cpmu_sched_return_on(&cpu->sched, &ev->group, &ev->member))
		return add_any(cpu, ev);

	cpmu_cpu_enter(cpu);
	ev->added = true;
	if (likely(cpmu_same_setting(&lease->setting, &ev->setting) &&
		   cpmu_lease_running(lease))) {
		lease->owner = ev;
		ev->lease = lease;
		ev->mode = CPMU_MODE_COUNTING;
		ev->mark = cpmu_lease_total(lease, &wrapped);
		cpmu_times_go_on(&ev->times, time);
	} else {
		cpmu_counter_load(cpu, ev, clock_at(ev->event, time));
	}
	cpmu_cpu_leave(cpu);

	if (cpu->timer_due && ev->slice_end &&
	    clock_at(ev->event, ev->slice_end) < cpu->timer_due)
		return arm_timer(cpu, ev);
	return 0;
}

static int cpmu_add(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (!ev->plain || event->nr_siblings ||
	    ev->times.settled != event->tstamp)
		return add_any(cpu, ev);
	if (ev->group.on)
		return add_on(cpu, ev);

	if (!cpmu_sched_return_off(&cpu->sched, &ev->group))
		return add_any(cpu, ev);
	ev->added = true;
	return cpu->timer_due ? 0 : arm_timer(cpu, ev);
}

static noinline void del_any(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	u64 time = cpmu_event_time(event);

	cpmu_cpu_enter(cpu);
	if (ev->subject)
		report(ev);
	if (!cpmu_is_companion(event)) {
		cpmu_withdraw(cpu, ev, clock_at(event, time));
		settle(ev, time, false);
	}
	ev->added = false;
	cpmu_cpu_leave(cpu);
}

static noinline void del_on(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_lease *lease = ev->lease;
	u64 time = cpmu_event_time(ev->event);

	cpmu_cpu_enter(cpu);
	cpmu_counter_verify(cpu, ev);
	if (likely(!ev->hidden)) {
		cpmu_counter_update(cpu, ev);
		settle(ev, time, cpmu_event_is_on(ev));
		ev->mode = CPMU_MODE_OFF;
		ev->lease = NULL;
		lease->owner = NULL;
	} else {
		cpmu_counter_unload(cpu, ev, clock_at(ev->event, time), true);
		settle(ev, time, false);
	}
	ev->added = false;
	cpmu_sched_leave_on(&cpu->sched, &ev->group, &ev->member);

	if (unlikely(cpu->sched.nr_residents) &&
	    cpmu_sched_waiting(&cpu->sched))
		cpmu_serve_residents(cpu, clock_at(ev->event, time));
	cpmu_cpu_leave(cpu);

	if (!cpu->timer_due && unlikely(cpmu_sched_waiting(&cpu->sched)))
		arm_timer(cpu, ev);
}

static void cpmu_del(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (!ev->plain) {
		del_any(cpu, ev);
	} else if (ev->group.on) {
		del_on(cpu, ev);
	} else {
		ev->added = false;
		cpmu_sched_leave_off(&cpu->sched, &ev->group);
		settle(ev, cpmu_event_time(event), false);
	}
}

/*
 * BPF programs and samples also read, from any context and with no lock. They do
 * not advance the event's times, and so find nothing to settle.
 */
static void cpmu_read(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(READ_ONCE(cpu->busy) || !ev->added))
		return;

	cpmu_cpu_enter(cpu);
	if (ev->lease) {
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
		settle(ev, event->tstamp, cpmu_event_is_on(ev));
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

	if (ev->mode != CPMU_MODE_SAMPLING || !cpmu_sample_period_was_reset(ev))
		return;

	now = local_clock();
	cpmu_cpu_enter(cpu);
	cpmu_counter_unload(cpu, ev, now, false);
	cpmu_counter_load(cpu, ev, now);
	if (ev->mode == CPMU_MODE_MUTED)
		cpmu_cpu_ask_repair(cpu);
	cpmu_cpu_leave(cpu);
}

static struct pmu cpmu_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.event_init = cpmu_event_init,
	.add = cpmu_add,
	.del = cpmu_del,
	.start = cpmu_start,
	.stop = cpmu_stop,
	.read = cpmu_read,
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
	/* The core's own rotation timer stops at its next expiry, not before. */
	msleep(2 * cpmu_pmu.hrtimer_interval_ms);
	perf_pmu_unregister(&cpmu_pmu);
}
