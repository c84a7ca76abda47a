// SPDX-License-Identifier: GPL-2.0-only
/*
 * A slice is measured in its events' time, so a context switch only pauses it.
 * The timer is left running over a switch, and finds out when it fires.
 */
#include <linux/sched/clock.h>

#include "../core/slice.h"
#include "counter.h"
#include "rotate.h"

/* So that a task makes progress between two interrupts. */
#define MIN_DELAY (10 * NSEC_PER_USEC)

static u32 hand_of(const struct cpmu_cpu *cpu)
{
	return cpu->sched.usable & ~cpu->sched.free & ~cpu->sched.held;
}

static struct cpmu_event *owner_of(struct cpmu_cpu *cpu, unsigned int slot)
{
	return cpmu_member_event(cpu->sched.owner[slot]);
}

/* A leader's add() takes counters for siblings that are yet to be added. */
static struct cpmu_event *wanted_on(struct cpmu_cpu *cpu, unsigned int slot)
{
	if (cpu->sched.free & BIT(slot) || !owner_of(cpu, slot)->added)
		return NULL;
	return owner_of(cpu, slot);
}

/* One counter at a time, so that little happens while it counts for nobody. */
static void hand_over(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	struct cpmu_event *old = cpu->leases[slot].owner;
	struct cpmu_event *next = wanted_on(cpu, slot);

	if (old == next && (!old || old->state == CPMU_STATE_UNTRUSTED))
		return;
	if (old == next && old->state != CPMU_STATE_THROTTLED &&
	    !cpmu_counter_throttled(old, now))
		return;

	if (next && next != old && next->lease)
		cpmu_counter_unload(cpu, next, now, true);
	if (old) {
		/* Evicted by the next add(): it has no time to go with a count. */
		if (unlikely(cpmu_event_only_counts(old) &&
			     old->times.since ==
				     now + cpmu_event_offset(old->event)))
			old->state = CPMU_STATE_UNTRUSTED;
		cpmu_counter_unload(cpu, old, now, !next);
	}
	if (next)
		cpmu_counter_load(cpu, next, now);
}

static void hand_over_all(struct cpmu_cpu *cpu, u64 now)
{
	u32 slots = cpu->sched.usable;

	cpu->sched.moved = false;
	cpu->unthrottle_due = 0;
	while (slots)
		hand_over(cpu, cpmu_pop_counter(&slots), now);
}

/* Returns 0 if the hand has no slice, and @now if it ends within @slack. */
static u64 slice_end(struct cpmu_cpu *cpu, u64 now, u32 slack)
{
	u32 hand = hand_of(cpu);
	s64 left = S64_MAX;

	while (hand) {
		unsigned int slot = cpmu_pop_counter(&hand);
		struct cpmu_event *ev = owner_of(cpu, slot);

		/* In add(), those that are yet to come back still have gaps. */
		if (cpu->sched.owner[slot] && ev->slice_end)
			left = min_t(s64, left,
				     ev->slice_end - now -
					     cpmu_event_offset(ev->event));
		if (left <= slack)
			return now;
	}
	return left == S64_MAX ? 0 : now + left;
}

static void clear_slice_end(struct cpmu_cpu *cpu)
{
	u32 hand = hand_of(cpu);

	while (hand)
		owner_of(cpu, cpmu_pop_counter(&hand))->slice_end = 0;
}

/* That of the youngest event. A task's own are taken to be of one age. */
static u64 age_of_hand(struct cpmu_cpu *cpu, u64 now)
{
	u32 hand = hand_of(cpu);
	u64 age = U64_MAX;

	while (hand) {
		struct perf_event *event =
			owner_of(cpu, cpmu_pop_counter(&hand))->event;

		age = min(age, cpmu_event_age(event, now));
		if (!cpu->sched.nr_cpu_wide)
			break;
	}
	return age;
}

/* Returns the events of the hand that have companions, as a list. */
static struct cpmu_event *verify_hand(struct cpmu_cpu *cpu)
{
	struct cpmu_event *watched = NULL;
	u32 hand = hand_of(cpu);

	while (hand) {
		struct cpmu_event *ev = owner_of(cpu, cpmu_pop_counter(&hand));

		cpmu_counter_verify(cpu, ev);
		if (ev->watched) {
			ev->next_watched = watched;
			watched = ev;
		}
	}
	return watched;
}

/* As hand_over_all(), for a new hand whose slice lasts until @end. */
static void start_slice(struct cpmu_cpu *cpu, u64 now, u64 end)
{
	u32 hand = hand_of(cpu), others = cpu->sched.usable & ~hand;

	cpu->sched.moved = false;
	cpu->unthrottle_due = 0;
	while (hand) {
		unsigned int slot = cpmu_pop_counter(&hand);
		struct cpmu_event *ev = owner_of(cpu, slot);

		if (likely(cpmu_counter_pass(cpu, &cpu->leases[slot], ev,
					     now))) {
			ev->slice_end = ev->times.since + (end - now);
			continue;
		}
		hand_over(cpu, slot, now);
		ev->slice_end = end + cpmu_event_offset(ev->event);
	}
	while (others) {
		unsigned int slot = cpmu_pop_counter(&others);

		if (cpu->leases[slot].owner || cpu->sched.held & BIT(slot))
			hand_over(cpu, slot, now);
	}
}

/* Returns when the new slice ends. */
static u64 next_slice(struct cpmu_cpu *cpu, u64 now)
{
	struct cpmu_event *watched = verify_hand(cpu);

	if (cpmu_sched_deal(&cpu->sched))
		cpu->slice_length = cpmu_slice_length(&cpu->sched.random,
						      age_of_hand(cpu, now));
	start_slice(cpu, now, now + cpu->slice_length);

	for (; watched; watched = watched->next_watched)
		cpmu_counter_end_slice(cpu, watched, now);
	return now + cpu->slice_length;
}

/* Returns when to look again, or 0. */
static u64 rotate(struct cpmu_cpu *cpu, u64 now)
{
	u64 end = 0;

	if (cpmu_sched_rotates(&cpu->sched)) {
		end = slice_end(cpu, now, cpmu_slice_slack(cpu->slice_length));
		if (end <= now)
			end = next_slice(cpu, now);
	}
	if (cpmu_sched_rotates(&cpu->sched))
		return end;
	clear_slice_end(cpu);
	return 0;
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct cpmu_cpu *cpu = container_of(timer, struct cpmu_cpu, timer);
	u64 now, due, delay;
	s64 late;

	/* Closing the gaps would void the tickets of a task that is away. */
	if (unlikely(cpu->sched.has_gaps) &&
	    cpmu_sched_is_deserted(&cpu->sched)) {
		cpu->timer_due = 0;
		cpu->unthrottle_due = 0;
		return HRTIMER_NORESTART;
	}

	now = local_clock();
	late = now - cpu->timer_due;
	cpmu_cpu_enter(cpu);
	cpmu_sched_close_gaps(&cpu->sched);
	due = rotate(cpu, now);
	if (unlikely(cpu->unthrottle_due && cpu->unthrottle_due <= now)) {
		cpmu_counters_verify(cpu);
		hand_over_all(cpu, now);
	}
	due = min_not_zero(due, cpu->unthrottle_due);
	cpu->timer_due = due;
	cpmu_cpu_leave(cpu);

	if (!due)
		return HRTIMER_NORESTART;

	/* An interrupt that came on time saves reading a second clock. */
	delay = max_t(s64, due - now, MIN_DELAY);
	if (unlikely(late > (s64)cpmu_slice_slack(delay)))
		hrtimer_set_expires(timer, ktime_get());
	hrtimer_add_expires_ns(timer, delay);
	return HRTIMER_RESTART;
}

void cpmu_rotate_arm(struct cpmu_cpu *cpu, u64 now)
{
	u64 due = 0, delay;

	if (cpmu_sched_rotates(&cpu->sched)) {
		due = slice_end(cpu, now, cpmu_slice_slack(cpu->slice_length));
		if (!due && !cpu->timer_due)
			due = now + cpmu_slice_first(&cpu->sched.random);
	}
	due = min_not_zero(due, cpu->unthrottle_due);
	if (!due || (cpu->timer_due && cpu->timer_due <= due))
		return;

	/*
	 * A slice that is over ends at once, or a task that runs for a moment at a
	 * time would always be gone. But one that was away when the timer last
	 * fired will take longer to use up the rest.
	 */
	delay = max_t(s64, due - now, 0);
	if (!cpu->timer_due && cpu->sched.has_gaps)
		delay *= 2;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, ns_to_ktime(delay),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void cpmu_rotate_follow(struct cpmu_cpu *cpu, u64 now)
{
	cpmu_sched_close_gaps(&cpu->sched);
	cpmu_counters_verify(cpu);
	hand_over_all(cpu, now);
	cpmu_rotate_arm(cpu, now);
}

void cpmu_rotate_init(struct cpmu_cpu *cpu)
{
	cpmu_hrtimer_setup(&cpu->timer, tick, CLOCK_MONOTONIC,
			   HRTIMER_MODE_REL_PINNED_HARD);
}
