/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An event on a counter. There is one way to put it on, one to credit it, and one
 * to take it off. All of it runs while the CPU is marked busy. A @time is by the
 * event's clock, and @now is local_clock().
 *
 * @plain is a constant. It says that the caller has made sure of the usual case,
 * and leaves the compiler none of the steps that call a function.
 */
#ifndef CPMU_COUNTER_H
#define CPMU_COUNTER_H

#include <linux/sched/clock.h>

#include "cpu.h"
#include "sample.h"

/* Drops what it has counted since it was last credited, and asks for a repair. */
void cpmu_group_distrust(struct cpmu_cpu *cpu, struct cpmu_group *group);

/* Does that if @ev's lease has not been counting it all the while. */
void cpmu_counter_examine(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Verifying comes before crediting, for a whole group: its times are one. */
void cpmu_group_verify(struct cpmu_cpu *cpu, struct cpmu_group *group);
void cpmu_counters_verify(struct cpmu_cpu *cpu);

/* Credits the event, and adds the slice that ends here to its spread. */
void cpmu_counter_end_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			    u64 now);

/* The state in which a member of a group that may sample goes on a counter. */
enum cpmu_state cpmu_counter_first_state(struct cpmu_cpu *cpu,
					 struct cpmu_event *ev, u64 time);

/* Its lease could not be made to count the event. */
void cpmu_counter_fail(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Reads the counter now, and credits its owner. */
void cpmu_counter_update(struct cpmu_cpu *cpu, struct cpmu_event *ev);

/* Takes the event off its counter, to wait on this CPU. */
void cpmu_counter_evict(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);

/* Takes a sampling event off and puts it on again, which sets its alarm anew. */
void cpmu_counter_restart(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);

static __always_inline void cpmu_counter_verify(struct cpmu_cpu *cpu,
						struct cpmu_event *ev)
{
	if (unlikely(!cpmu_lease_runs_intact(&ev->counter->lease)))
		cpmu_counter_examine(cpu, ev);
}

/* What one member counted is dropped with the rest, or not at all. */
static __always_inline void cpmu_verify_if_first(struct cpmu_cpu *cpu,
						 struct cpmu_event *ev)
{
	if (cpmu_event_is_first(ev) && ev->group.members->next)
		cpmu_group_verify(cpu, &ev->group);
}

/* The one way by which events reach a count. @total is the lease's. */
static __always_inline void cpmu_counter_credit(struct cpmu_event *ev,
						u64 total, bool plain)
{
	u64 *mark = &ev->counter->readings[CPMU_MARK];
	u64 events = total - *mark;
	bool samples = !plain && ev->samples;

	/* An NMI can catch the kernel's driver halfway through an update. */
	if (unlikely((s64)events < 0))
		return;
	*mark = total;

	if (plain || likely(cpmu_event_is_running(ev))) {
		ev->slice_count += events;

		/* Others write a count only to reset it, so this is atomic. */
		local64_add(events, ev->count);
	}
	if (unlikely(samples))
		cpmu_sample_consume(ev, events);
}

/* Verifies and updates. Outside a pause, one look usually does for both. */
static __always_inline void cpmu_counter_refresh(struct cpmu_cpu *cpu,
						 struct cpmu_event *ev)
{
	u64 total;

	if (likely(cpmu_lease_sound_total(&ev->counter->lease, &total))) {
		cpmu_counter_credit(ev, total, false);
		return;
	}
	cpmu_counter_verify(cpu, ev);
	cpmu_counter_update(cpu, ev);
}

/* After a credit: if the counter is distrusted later, this time still counts. */
static __always_inline void cpmu_counter_keep_time(struct cpmu_event *ev,
						   u64 time)
{
	if (likely(cpmu_event_is_running(ev)))
		cpmu_times_advance(&ev->times, time);
}

/* For a counting event in a pause: whether its counter counts that already. */
static __always_inline bool cpmu_counter_comes_plainly(struct cpmu_cpu *cpu,
						       unsigned int slot,
						       struct cpmu_event *ev)
{
	return cpmu_lease_counts(&cpu->counters[slot].lease, &ev->setting);
}

/*
 * Puts @ev on the @slot that the scheduler gave it. In a pause it begins to count
 * when that ends. Otherwise it begins now; or, if it @relieves an event that has
 * just been taken off and that counted the same, where that one ended.
 */
static __always_inline void cpmu_counter_put_on(struct cpmu_cpu *cpu,
						unsigned int slot,
						struct cpmu_event *ev, u64 time,
						bool relieves, bool plain)
{
	struct cpmu_counter *counter = &cpu->counters[slot];
	enum cpmu_state state = CPMU_STATE_COUNTING;
	struct cpmu_lease *lease = &counter->lease;
	bool wrapped;

	if (!plain && unlikely(ev->samples || cpmu_throttled_until(ev)))
		state = cpmu_counter_first_state(cpu, ev, time);
	cpmu_set_state(ev, state);
	cpmu_times_go_on(&ev->times, time);
	counter->owner = ev;
	ev->counter = counter;
	counter->watched = !plain && cpmu_lease_stayed(lease);

	if (state == CPMU_STATE_SAMPLING) {
		cpmu_sample_start(cpu, ev);
		return;
	}
	if (!plain && !cpmu_lease_counts(lease, &ev->setting)) {
		relieves = false;
		if (unlikely(!cpmu_lease_select(lease, &ev->setting)))
			cpmu_counter_fail(cpu, ev);
	}
	if (plain || cpu->busy & CPMU_PAUSED) {
		/* If it leaves again in this pause, it has counted nothing. */
		counter->readings[CPMU_MARK] = counter->readings[CPMU_AT_PAUSE];
		cpu->to_mark |= 1U << slot;
	} else if (!relieves) {
		counter->readings[CPMU_MARK] = cpmu_lease_total(lease,
								&wrapped);
	}
}

/* In a pause: whether all is well, and its counter may run on. This verifies it. */
static __always_inline bool cpmu_counter_goes_plainly(struct cpmu_event *ev)
{
	return !CPMU_CORE_STOPS_OUR_COUNTERS && !ev->parks &&
	       cpmu_lease_runs_intact(&ev->counter->lease) &&
	       ev->state == CPMU_STATE_COUNTING;
}

/* Credits @ev up to the pause, if there is one: what follows is our own work. */
static __always_inline void
cpmu_counter_collect(struct cpmu_cpu *cpu, struct cpmu_event *ev, bool plain)
{
	struct cpmu_counter *counter = ev->counter;

	if (plain || cpu->read_at_pause & cpmu_counter_bit(cpu, counter))
		cpmu_counter_credit(ev, counter->readings[CPMU_AT_PAUSE],
				    plain);
	else
		cpmu_counter_update(cpu, ev);
}

/*
 * Credits @ev up to the start of the pause, or up to now if there is none, and
 * leaves it in @state. Without @park, another event must relieve it at once.
 */
static __always_inline void
cpmu_counter_take_off(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time,
		      bool park, enum cpmu_state state, bool plain)
{
	struct cpmu_counter *counter = ev->counter;

	if (!plain && unlikely(ev->samples))
		cpmu_sample_stop(cpu, ev, cpmu_now_at(ev, time));

	/* With RDPMC allowed, any process can read any counter. */
	if (!plain && park && ev->parks)
		cpmu_lease_park(&counter->lease, &ev->parked);

	cpmu_counter_collect(cpu, ev, plain);
	if (plain || likely(cpmu_event_is_running(ev)))
		cpmu_times_advance(&ev->times, time);
	cpmu_set_state(ev, state);
	ev->counter = NULL;
	counter->owner = NULL;
}

#endif /* CPMU_COUNTER_H */
