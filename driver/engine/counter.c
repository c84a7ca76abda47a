// SPDX-License-Identifier: GPL-2.0-only
#include "counter.h"

static bool start_counting(struct cpmu_event *ev)
{
	bool wrapped;

	if (!cpmu_lease_select(ev->lease, &ev->setting))
		return false;
	ev->mark = cpmu_lease_total(ev->lease, &wrapped);
	return true;
}

void cpmu_counter_load(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	bool started;

	ev->lease = &cpu->leases[ev->member.counter];
	ev->lease->owner = ev;

	if (unlikely(cpmu_counter_throttled(ev, now))) {
		ev->state = CPMU_STATE_THROTTLED;
		started = start_counting(ev);
		cpmu_stopwatch_start(&ev->time_loaded, now);
		cpu->unthrottle_due = min_not_zero(cpu->unthrottle_due,
						   cpmu_throttled_until(ev));
	} else if (ev->samples) {
		ev->state = CPMU_STATE_SAMPLING;
		started = cpmu_sample_start(ev, now);
	} else {
		ev->state = CPMU_STATE_COUNTING;
		started = start_counting(ev);
	}
	cpmu_times_go_on(&ev->times, now + cpmu_event_offset(ev->event));

	if (unlikely(!started)) {
		ev->state = CPMU_STATE_UNTRUSTED;
		cpmu_cpu_ask_repair(cpu);
	}
}

void cpmu_counter_unload(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now,
			 bool park)
{
	struct cpmu_lease *lease = ev->lease;

	if (ev->samples)
		cpmu_sample_stop(cpu, ev, now);

	/* With RDPMC allowed, any process can read any counter. */
	if (park && ev->hidden)
		cpmu_lease_select(lease, &ev->parked);

	cpmu_counter_update(cpu, ev);
	if (cpmu_event_is_on(ev))
		cpmu_times_go_off(&ev->times,
				  now + cpmu_event_offset(ev->event));
	ev->state = CPMU_STATE_OFF;
	ev->lease = NULL;
	lease->owner = NULL;
}

void cpmu_counter_distrust(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_member *member = ev->member.group->members;

	if (!cpmu_lease_lost(ev->lease)) {
		cpu->foreign_selector = true;
	} else if (!member->next && cpmu_event_is_on(ev)) {
		/* Alone, it can keep what it counted until the loss. */
		cpmu_counter_credit(ev, cpmu_lease_folded(ev->lease));
		cpmu_times_go_off(&ev->times,
				  cpmu_lease_lost_at(ev->lease) +
					  cpmu_event_offset(ev->event));
	}

	for (; member; member = member->next)
		if (cpmu_member_event(member)->lease)
			cpmu_member_event(member)->state = CPMU_STATE_UNTRUSTED;

	/* A selector that never reads back would keep the CPU in repairs. */
	if (!cpu->repairing)
		cpmu_cpu_ask_repair(cpu);
}

void cpmu_group_verify(struct cpmu_cpu *cpu, struct cpmu_group *group)
{
	struct cpmu_member *member;

	for (member = group->members; member; member = member->next)
		if (cpmu_member_event(member)->lease)
			cpmu_counter_verify(cpu, cpmu_member_event(member));
}

void cpmu_counters_verify(struct cpmu_cpu *cpu)
{
	u32 slots = cpu->sched.usable;

	while (slots) {
		struct cpmu_event *ev =
			cpu->leases[cpmu_pop_counter(&slots)].owner;

		if (ev)
			cpmu_counter_verify(cpu, ev);
	}
}

void cpmu_counter_end_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			    u64 now)
{
	struct perf_event *event = ev->event;
	u64 running;

	if (ev->lease)
		cpmu_counter_update(cpu, ev);
	if (cpmu_event_is_on(ev))
		cpmu_times_go_off(&ev->times, now + cpmu_event_offset(event));

	running = event->total_time_running -
		  (event->tstamp - ev->times.settled) + ev->times.on;
	if (running > ev->slice_start)
		cpmu_spread_add(ev->spread, ev->slice_count,
				running - ev->slice_start,
				cpmu_event_age(event, now),
				&to_cpmu_event(cpmu_family(event))->family);
	ev->slice_start = running;
	ev->slice_count = 0;
}
