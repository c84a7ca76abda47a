/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event coming to a CPU and leaving it, which a measured program pays for at
 * every context switch. Its caller adds its group to the scheduler before, and
 * takes it out after. @time is by the event's clock, and counter.h explains @plain.
 */
#ifndef CPMU_ARRIVAL_H
#define CPMU_ARRIVAL_H

#include "counter.h"

/* @has_turn says that the scheduler has a counter for it, and nobody is on that. */
static __always_inline void cpmu_event_arrive(struct cpmu_cpu *cpu,
					      struct cpmu_event *ev, u64 time,
					      bool has_turn, bool plain)
{
	if (has_turn)
		cpmu_counter_put_on(cpu, ev->member.counter, ev, time, false,
				    plain);
	else
		cpmu_set_state(ev, CPMU_STATE_WAITING);
}

/* A thread may not live to see a tick, so its exit ends a slice too. */
static __always_inline bool cpmu_exit_ends_slice(const struct cpmu_event *ev)
{
	return unlikely(READ_ONCE(ev->spread)) && current->flags & PF_EXITING;
}

/* It is @plain only if no exit ends its slice. */
static __always_inline void cpmu_event_depart(struct cpmu_cpu *cpu,
					      struct cpmu_event *ev, u64 time,
					      bool had_turn, bool plain)
{
	if (!had_turn) {
		cpmu_set_state(ev, CPMU_STATE_OFF);
		return;
	}
	if (!plain)
		cpmu_counter_verify(cpu, ev);
	cpmu_counter_take_off(cpu, ev, time, true, CPMU_STATE_OFF, plain);
	if (!plain && cpmu_exit_ends_slice(ev))
		cpmu_counter_end_slice(cpu, ev, cpmu_now_at(ev, time));
}

#endif /* CPMU_ARRIVAL_H */
