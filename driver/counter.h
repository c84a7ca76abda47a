/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event on a lease: putting it on, crediting it, and taking it off. All of it
 * runs between cpmu_cpu_enter() and cpmu_cpu_leave(). Any @now is local_clock().
 */
#ifndef CPMU_COUNTER_H
#define CPMU_COUNTER_H

#include "cpu.h"
#include "sample.h"

/* On the counter that the scheduler gave it. */
void cpmu_counter_load(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);

/* Without @park, the caller must load another event on the counter at once. */
void cpmu_counter_unload(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now,
			 bool park);

/* Drops what @ev's group has counted since it was last credited. */
void cpmu_counter_distrust(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Verifying comes before crediting, for a whole group: its times are one. */
void cpmu_group_verify(struct cpmu_cpu *cpu, struct cpmu_group *group);
void cpmu_counters_verify(struct cpmu_cpu *cpu);

/* Credits the event, and adds the slice that ends here to its spread. */
void cpmu_counter_end_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			    u64 now);

static __always_inline void cpmu_counter_verify(struct cpmu_cpu *cpu,
						struct cpmu_event *ev)
{
	if (unlikely(!cpmu_lease_intact(ev->lease)))
		cpmu_counter_distrust(cpu, ev);
}

static __always_inline void cpmu_counter_add(struct cpmu_event *ev, u64 events)
{
	local64_t *count = &ev->event->count;

	/* Others write the count only to reset it, so the sum must be atomic. */
	local64_add(events, count);
	ev->slice_count += events;
}

/* The one way by which events reach a count. @total is the lease's. */
static __always_inline void cpmu_counter_credit(struct cpmu_event *ev,
						u64 total)
{
	u64 events = total - ev->mark;

	/* An NMI can catch the kernel's driver halfway through an update. */
	if (unlikely((s64)events < 0))
		return;
	ev->mark = total;

	if (likely(cpmu_event_is_on(ev)))
		cpmu_counter_add(ev, events);
	if (unlikely(ev->samples))
		cpmu_sample_consume(ev, events);
}

static __always_inline void cpmu_counter_update(struct cpmu_cpu *cpu,
						struct cpmu_event *ev)
{
	bool wrapped;

	cpmu_counter_credit(ev, cpmu_lease_total(ev->lease, &wrapped));

	/* The interrupt is on its way, or has been lost. */
	if (unlikely(wrapped))
		cpmu_cpu_ask_repair(cpu);
}

static inline bool cpmu_counter_muted(const struct cpmu_event *ev, u64 now)
{
	return now < cpmu_group_event(ev->member.group)->muted_until;
}

#endif /* CPMU_COUNTER_H */
