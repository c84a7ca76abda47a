// SPDX-License-Identifier: GPL-2.0-only
/*
 * The callbacks of perf's core.
 *
 * Every event takes the same steps in add() and del(): to the scheduler, then to
 * engine/arrival.h. groups.c first works out what the event's groups are, unless
 * that is settled. The usual cases end in no call or a tail call, and so need no
 * stack frame.
 */
#include <linux/hardirq.h>
#include <linux/module.h>
#include <linux/sched/clock.h>

#include "../engine/arrival.h"
#include "../engine/loss.h"
#include "../engine/region.h"
#include "../engine/window.h"
#include "groups.h"
#include "open.h"
#include "pmu.h"
#include "report.h"
#include "settled.h"

static struct pmu cpmu_pmu;

static void end_forgotten_pause(struct irq_work *work)
{
	if (cpmu_end_forgotten_pause(&cpmu_pmu))
		cpmu_window_resume(&cpmu_pmu);
}

static DEFINE_PER_CPU(struct irq_work, pause_check);

/* For when the core may disable a cgroup's event, and then never resume us. */
static void check_pause_later(void)
{
	irq_work_queue(this_cpu_ptr(&pause_check));
}

static noinline int add_to_group(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;

	/* It has been enabled after all. Its leader still brings it. */
	if (cpmu_is_carried(event))
		return 0;
	if (ev->settled && cpmu_settled_add(cpu, ev))
		return 0;
	cpmu_start_cgroup_clock(event);
	return cpmu_group_add(cpu, ev, cpmu_event_stamp(event));
}

static noinline int arrive_with_turn(struct cpmu_cpu *cpu,
				     struct cpmu_event *ev)
{
	cpmu_event_arrive(cpu, ev, ev->reported_at, true, false);
	return 0;
}

static int cpmu_add(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);
	u64 time = cpmu_event_stamp(event);
	unsigned int slot = ev->member.counter;
	bool has_turn = ev->group.on;

	cpmu_region_extend(cpu, ev, time);
	if (unlikely(!ev->lone || !cpmu_still_settled(ev, event, 0) ||
		     !cpmu_sched_put_back(&cpu->sched, &ev->group, &ev->member,
					  true)))
		return add_to_group(cpu, ev);
	if (!has_turn)
		cpmu_event_arrive(cpu, ev, time, false, true);
	else if (likely(cpmu_counter_comes_plainly(cpu, slot, ev)))
		cpmu_counter_put_on(cpu, slot, ev, time, false, true);
	else
		return arrive_with_turn(cpu, ev);
	return 0;
}

/* The core counts the time of a carried event that has been enabled after all. */
static void report_enabled_carried(struct cpmu_event *ev, u64 time)
{
	if (cpmu_is_companion(ev->event))
		cpmu_report_carried_companion(ev);
	else
		cpmu_report_carried(ev, time,
				    cpmu_time_enabled(ev->event, time));
}

static noinline void del_from_group(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	u64 time = cpmu_event_time(event);

	if (cpmu_is_carried(event)) {
		report_enabled_carried(ev, time);
		return;
	}
	cpmu_deduct_excused(ev, time);
	if (ev->settled) {
		cpmu_settled_del(cpu, ev, time);
		cpmu_report_times(ev, event, time);
		cpmu_loss_check_exec(ev);
		return;
	}
	cpmu_group_del(cpu, ev, time);
	if (cpmu_is_companion(event))
		cpmu_report_companion(ev);
	else
		cpmu_report_times(ev, event, time);
	if (cpmu_disable_is_pending(event))
		check_pause_later();
}

static __always_inline void del_lone(struct cpmu_cpu *cpu,
				     struct cpmu_event *ev,
				     struct perf_event *event, bool had_turn,
				     bool plain)
{
	u64 time = cpmu_task_event_time(event);

	cpmu_sched_remove(&cpu->sched, &ev->group, &ev->member, true);
	cpmu_event_depart(cpu, ev, time, had_turn, plain);
	cpmu_report_times(ev, event, time);
}

static noinline void del_lone_with_turn(struct cpmu_cpu *cpu,
					struct cpmu_event *ev)
{
	del_lone(cpu, ev, ev->event, true, false);
}

static void cpmu_del(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(!ev->lone))
		del_from_group(cpu, ev);
	else if (!ev->group.on)
		del_lone(cpu, ev, event, false, true);
	else if (likely(cpmu_counter_goes_plainly(ev)))
		del_lone(cpu, ev, event, true, true);
	else
		del_lone_with_turn(cpu, ev);
}

/*
 * A read() from user space has the context's lock, and has just moved the event's
 * times on. BPF programs and samples also read, from any context, and do neither.
 */
static __always_inline bool may_report(const struct cpmu_event *ev)
{
	return cpmu_event_stamp(ev->event) != ev->reported_at && !in_nmi();
}

static __always_inline void read_event(struct cpmu_cpu *cpu,
				       struct cpmu_event *ev, bool lone)
{
	u64 stamp = cpmu_event_stamp(ev->event);

	if (ev->counter)
		cpmu_counter_refresh(cpu, ev);
	if (likely(may_report(ev))) {
		cpmu_counter_keep_time(ev, stamp);
		if (!lone)
			cpmu_deduct_excused(ev, stamp);
		cpmu_report_times(ev, ev->event, stamp);
		if (!lone)
			ev->lone = ev->settled && ev->may_be_lone;
	} else {
		cpmu_counter_keep_time(ev, cpmu_time_at(ev, local_clock()));
	}
}

static void read_carried(struct cpmu_cpu *cpu, struct cpmu_event *leader)
{
	u64 time = cpmu_event_stamp(leader->event);
	u64 enabled = cpmu_time_enabled(leader->event, time);
	struct cpmu_event *ev;

	cpmu_for_each_carried(ev, leader) {
		if (ev->counter) {
			cpmu_counter_update(cpu, ev);
			cpmu_counter_keep_time(ev, time);
		}
		cpmu_report_carried(ev, time, enabled);
	}
	cpmu_report_companions(cpu, leader, enabled);
}

static noinline void read_in_group(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	bool carries = ev->nr_carried && may_report(ev);

	if (cpmu_is_carried(ev->event)) {
		if (may_report(ev))
			report_enabled_carried(ev, cpmu_event_stamp(ev->event));
		return;
	}
	if (!cpmu_event_is_added(ev))
		return;
	if (cpmu_is_companion(ev->event)) {
		cpmu_report_companion(ev);
		return;
	}

	if (carries)
		cpmu_counters_verify(cpu);
	else
		cpmu_verify_if_first(cpu, ev);
	read_event(cpu, ev, false);
	if (carries)
		read_carried(cpu, ev);
}

static void cpmu_read(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(READ_ONCE(cpu->busy)))
		return;

	cpmu_cpu_enter(cpu);
	if (likely(ev->lone))
		read_event(cpu, ev, true);
	else
		read_in_group(cpu, ev);
	cpmu_cpu_leave(cpu);
}

/*
 * The core stops an event to change its period, and starts it again at once; the
 * counter can run meanwhile. Without PERF_EF_UPDATE it is throttling a
 * software member of the group, which is no reason to lose counts.
 */
static void cpmu_stop(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (!(flags & PERF_EF_UPDATE) || !ev->samples || cpu->busy & CPMU_BUSY)
		return;

	cpmu_cpu_enter(cpu);
	if (ev->counter) {
		cpmu_group_verify(cpu, ev->member.group);
		cpmu_counter_update(cpu, ev);
		cpmu_counter_keep_time(ev, cpmu_time_at(ev, local_clock()));
	}
	if (!cpmu_sample_period_was_reset(ev))
		cpmu_sample_publish(ev);
	cpmu_cpu_leave(cpu);
}

static void cpmu_start(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (ev->state != CPMU_STATE_SAMPLING ||
	    !cpmu_sample_period_was_reset(ev) || cpu->busy & CPMU_BUSY)
		return;

	cpmu_cpu_enter(cpu);
	cpmu_counter_restart(cpu, ev, local_clock());
	if (ev->state == CPMU_STATE_THROTTLED)
		cpmu_cpu_ask_repair(cpu);
	cpmu_cpu_leave(cpu);
}

/* A leader's add() decides for its group, so a transaction has nothing to do. */
static void cpmu_start_txn(struct pmu *pmu, unsigned int flags)
{
}

static int cpmu_commit_txn(struct pmu *pmu)
{
	return 0;
}

/* A group has found no room. If it is pinned, the core disables it. */
static void cpmu_cancel_txn(struct pmu *pmu)
{
	check_pause_later();
}

static struct pmu cpmu_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_hw_context,
	.event_init = cpmu_event_init,
	.pmu_disable = cpmu_window_pause,
	.pmu_enable = cpmu_window_resume,
	.add = cpmu_add,
	.del = cpmu_del,
	.start = cpmu_start,
	.stop = cpmu_stop,
	.read = cpmu_read,
	.start_txn = cpmu_start_txn,
	.commit_txn = cpmu_commit_txn,
	.cancel_txn = cpmu_cancel_txn,
};

int cpmu_pmu_register(const struct attribute_group **attr_groups)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(pause_check,
			cpu) = IRQ_WORK_INIT_HARD(end_forgotten_pause);
	cpmu_pmu.attr_groups = attr_groups;
	cpmu_pmu.capabilities = cpmu_backend.capabilities |
				CPMU_CAP_SHARED_CONTEXT;
	return perf_pmu_register(&cpmu_pmu, CUSTOM_PMU_NAME, -1);
}

void cpmu_pmu_unregister(void)
{
	int cpu;

	/* The core would free its own rotation timers while they are pending. */
	for_each_possible_cpu(cpu) {
		cpmu_cancel_core_rotation(&cpmu_pmu, cpu);
		irq_work_sync(per_cpu_ptr(&pause_check, cpu));
	}
	perf_pmu_unregister(&cpmu_pmu);
}
