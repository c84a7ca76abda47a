// SPDX-License-Identifier: GPL-2.0-only
/*
 * Short cuts through add(), del() and read(), which a measured program pays for at
 * every switch. Anything unusual goes to pmu.c, with nothing changed. They end in
 * tail calls, and so need no stack frame.
 *
 * Since its times were last settled, a steady event has been on a counter and a
 * waiting one has not. Both are plain, and a steady one may leave its counter
 * running. An NMI leaves an event's counter alone while its mode is off, so add()
 * sets the mode last and del() clears it first.
 */
#include "../engine/counter.h"
#include "pmu.h"
#include "quick.h"
#include "../engine/rotate.h"

static noinline int arm_timer(struct cpmu_cpu *cpu, struct perf_event *event)
{
	cpmu_rotate_arm(cpu, cpmu_clock_at(event, event->tstamp));
	return 0;
}

/* The timer may have been set before this event's slice was known. */
static __always_inline int keep_slice(struct cpmu_cpu *cpu,
				      struct cpmu_event *ev)
{
	if (cpu->timer_due && ev->slice_end &&
	    cpmu_clock_at(ev->event, ev->slice_end) < cpu->timer_due)
		return arm_timer(cpu, ev->event);
	return 0;
}

static noinline int load_again(struct cpmu_cpu *cpu, struct perf_event *event)
{
	struct cpmu_event *ev = to_cpmu_event(event);

	cpmu_cpu_enter(cpu);
	ev->added = true;
	cpmu_counter_load(cpu, ev, cpmu_clock_at(event, event->tstamp));
	cpmu_cpu_leave(cpu);
	return cpu->unthrottle_due ? arm_timer(cpu, event) :
				     keep_slice(cpu, ev);
}

/* While the ticket is good, the counter still has the event's selector. */
static __always_inline int step_on_counter(struct cpmu_cpu *cpu,
					   struct perf_event *event,
					   struct cpmu_event *ev)
{
	struct cpmu_lease *lease = &cpu->leases[ev->member.counter];
	u64 time = event->tstamp;

	cpmu_sched_step_on_counter(&cpu->sched, &ev->member);
	ev->times.settled = time;
	cpmu_times_go_on(&ev->times, time);
	if (unlikely(ev->hidden || !cpmu_lease_running(lease)))
		return load_again(cpu, event);

	ev->mark = cpmu_lease_running_total(lease, NULL);
	ev->lease = lease;
	lease->owner = ev;
	barrier();
	ev->state = CPMU_STATE_STEADY;
	ev->added = true;
	return keep_slice(cpu, ev);
}

int cpmu_quick_add(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(!cpmu_sched_ticket_is_good(&cpu->sched, &ev->group) ||
		     event->nr_siblings))
		return cpmu_add(event);
	if (ev->group.on)
		return step_on_counter(cpu, event, ev);

	if (unlikely(ev->times.settled != event->tstamp))
		return cpmu_add(event);
	cpmu_sched_step_on_pile(&ev->group);
	ev->state = CPMU_STATE_WAITING;
	ev->added = true;
	return likely(cpu->timer_due) ? 0 : arm_timer(cpu, event);
}

static __always_inline bool credit_steady(struct perf_event *event,
					  struct cpmu_event *ev,
					  struct cpmu_lease *lease)
{
	u64 total, events;

	if (!cpmu_lease_sound_total(lease, &total))
		return false;
	events = total - ev->mark;
	if (unlikely((s64)events < 0))
		return false;
	ev->mark = total;
	local64_add(events, &event->count);
	return true;
}

static __always_inline void step_off_counter(struct cpmu_cpu *cpu,
					     struct perf_event *event,
					     struct cpmu_event *ev)
{
	struct cpmu_lease *lease = ev->lease;

	ev->state = CPMU_STATE_OFF;
	ev->added = false;
	barrier();
	if (unlikely(!credit_steady(event, ev, lease))) {
		ev->state = CPMU_STATE_COUNTING;
		ev->added = true;
		cpmu_del(event);
		return;
	}
	ev->lease = NULL;
	lease->owner = NULL;
	cpmu_sched_step_off_counter(&cpu->sched, &ev->group, &ev->member);
}

static __always_inline void step_off_pile(struct cpmu_cpu *cpu,
					  struct perf_event *event,
					  struct cpmu_event *ev)
{
	u64 time = cpmu_event_time(event);

	event->total_time_enabled += time - event->tstamp;
	event->tstamp = time;
	ev->times.settled = time;
	ev->state = CPMU_STATE_OFF;
	ev->added = false;
	cpmu_sched_step_off_pile(&cpu->sched, &ev->group);
}

void cpmu_quick_del(struct perf_event *event, int flags)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (ev->state == CPMU_STATE_WAITING)
		step_off_pile(cpu, event, ev);
	else if (likely(ev->state == CPMU_STATE_STEADY &&
			!cpmu_cpu_wants_counter_back(cpu)))
		step_off_counter(cpu, event, ev);
	else
		cpmu_del(event);
}

void cpmu_quick_read(struct perf_event *event)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct cpmu_event *ev = to_cpmu_event(event);

	if (unlikely(cpu->busy))
		return;

	cpmu_cpu_enter(cpu);
	if (likely(ev->state == CPMU_STATE_STEADY &&
		   credit_steady(event, ev, ev->lease))) {
		ev->times.settled = event->tstamp;
		cpmu_times_go_on(&ev->times, ev->times.settled);
		cpmu_cpu_leave(cpu);
		return;
	}
	cpmu_cpu_leave(cpu);
	cpmu_read(event);
}

/* A leader's add() decides for its group. These are only shorter than the core's. */
void cpmu_quick_start_txn(struct pmu *pmu, unsigned int flags)
{
}

int cpmu_quick_commit_txn(struct pmu *pmu)
{
	return 0;
}

void cpmu_quick_cancel_txn(struct pmu *pmu)
{
}
