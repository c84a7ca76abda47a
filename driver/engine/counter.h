/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event on a lease: putting it on, crediting it, and taking it off. All of it
 * runs between cpmu_cpu_enter() and cpmu_cpu_leave(). Any @now is local_clock().
 */
#ifndef CPMU_COUNTER_H
#define CPMU_COUNTER_H

#include <linux/sched/clock.h>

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

	/*
	 * The interrupt is on its way, or has been lost. A repair that asked for
	 * the next would keep it from ever arriving.
	 */
	if (unlikely(wrapped) && !cpu->repairing)
		cpmu_cpu_ask_repair(cpu);
}

/* After a credit that settles nothing: distrust must not drop its time alone. */
static inline void cpmu_counter_keep_time(struct cpmu_event *ev)
{
	if (cpmu_event_is_on(ev) && ev->state != CPMU_STATE_STEADY)
		cpmu_times_go_off(&ev->times,
				  local_clock() + cpmu_event_offset(ev->event));
}

static inline u64 cpmu_throttled_until(const struct cpmu_event *ev)
{
	return cpmu_group_event(ev->member.group)->throttled_until;
}

static inline bool cpmu_counter_throttled(const struct cpmu_event *ev, u64 now)
{
	return now < cpmu_throttled_until(ev);
}

/*
 * A tick's short cut for unloading the owner of @lease and loading @new, where
 * both only count. Returns false, having done nothing, in any other case.
 */
static __always_inline bool cpmu_counter_pass(struct cpmu_cpu *cpu,
					      struct cpmu_lease *lease,
					      struct cpmu_event *new, u64 now)
{
	struct cpmu_event *old = lease->owner;
	bool wrapped;
	u64 total;

	if (unlikely(!old || !cpmu_event_only_counts(old) || new->lease ||
		     new->samples || cpmu_counter_throttled(new, now) ||
		     !cpmu_lease_running(lease)))
		return false;
	total = cpmu_lease_total(lease, &wrapped);
	if (unlikely(wrapped || (s64)(total - old->mark) < 0))
		return false;

	cpmu_counter_add(old, total - old->mark);
	cpmu_times_go_off(&old->times, now + cpmu_event_offset(old->event));
	old->state = CPMU_STATE_OFF;
	old->lease = NULL;

	lease->owner = new;
	new->lease = lease;
	new->state = CPMU_STATE_COUNTING;
	if (cpmu_same_setting(&old->setting, &new->setting)) {
		new->mark = total;
	} else if (likely(cpmu_lease_select(lease, &new->setting))) {
		new->mark = cpmu_lease_total(lease, &wrapped);
	} else {
		new->state = CPMU_STATE_UNTRUSTED;
		cpmu_cpu_ask_repair(cpu);
	}
	cpmu_times_go_on(&new->times, now + cpmu_event_offset(new->event));
	return true;
}

#endif /* CPMU_COUNTER_H */
