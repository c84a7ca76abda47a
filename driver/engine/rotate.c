// SPDX-License-Identifier: GPL-2.0-only
/*
 * A slice is measured in its events' time, so a context switch only pauses it.
 * The timer is left running over a switch, and finds out when it fires.
 */
#include <linux/sched/clock.h>

#include "../core/precedence.h"
#include "../core/slice.h"
#include "../params.h"
#include "bench.h"
#include "counter.h"
#include "rotate.h"
#include "slices.h"

/* So that a task makes progress between two interrupts. */
#define MIN_DELAY (10 * NSEC_PER_USEC)

static struct cpmu_event *owner_of(struct cpmu_cpu *cpu, unsigned int slot)
{
	return cpmu_member_event(cpu->sched.owner[slot]);
}

/* A leader's add() takes counters for siblings that are yet to be added. */
static struct cpmu_event *wanted_on(struct cpmu_cpu *cpu, unsigned int slot)
{
	if (cpu->sched.free & BIT(slot) ||
	    !cpmu_event_is_added(owner_of(cpu, slot)))
		return NULL;
	return owner_of(cpu, slot);
}

/* Whether an event that keeps its counter has to be throttled, or let go on. */
static bool throttling_changes(const struct cpmu_event *ev, u64 now)
{
	return ev->state == CPMU_STATE_THROTTLED ||
	       (ev->state != CPMU_STATE_UNTRUSTED &&
		now < cpmu_throttled_until(ev));
}

/* One counter at a time, so that little happens while it counts for nobody. */
static __always_inline void hand_over(struct cpmu_cpu *cpu, unsigned int slot,
				      struct cpmu_event *next, u64 now)
{
	struct cpmu_event *old = cpu->counters[slot].owner;
	u64 time;

	if (old == next && (!old || !throttling_changes(old, now)))
		return;
	if (!next) {
		cpmu_counter_evict(cpu, old, now);
		return;
	}

	if (next != old && next->counter)
		cpmu_counter_evict(cpu, next, now);
	time = cpmu_time_at(next, now);
	if (old)
		cpmu_counter_take_off(cpu, old, cpmu_time_at(old, now), false,
				      CPMU_STATE_WAITING, false);
	cpmu_counter_put_on(cpu, slot, next, time, old, false);
}

static void hand_over_each(struct cpmu_cpu *cpu, u32 slots, u64 now)
{
	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		hand_over(cpu, slot, wanted_on(cpu, slot), now);
	}
}

static void hand_over_all(struct cpmu_cpu *cpu, u64 now)
{
	cpu->sched.moved = false;
	cpu->unthrottle_due = 0;
	hand_over_each(cpu, cpu->sched.usable, now);
}

/* Returns 0 if the hand has no slice, and @now if it ends within @slack. */
static u64 slice_end(struct cpmu_cpu *cpu, u64 now, u32 slack)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);
	s64 left = S64_MAX;

	/* The sides take turns by the CPU's clock, whichever task runs. */
	if (unlikely(cpu->sched.alternating)) {
		left = cpu->slice_ended + cpu->slice_length - now;
		return left <= slack ? now : now + left;
	}
	while (hand) {
		struct cpmu_event *ev = owner_of(cpu, cpmu_pop_counter(&hand));

		if (ev->slice_end)
			left = min_t(s64, left,
				     ev->slice_end - cpmu_time_at(ev, now));
		if (left <= slack)
			return now;
	}
	return left == S64_MAX ? 0 : now + left;
}

static void clear_slice_end(struct cpmu_cpu *cpu)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);

	while (hand)
		owner_of(cpu, cpmu_pop_counter(&hand))->slice_end = 0;
}

/* Returns the events of the hand that have a spread, as a list. */
static struct cpmu_event *verify_hand(struct cpmu_cpu *cpu)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);
	struct cpmu_event *list = NULL;

	while (hand) {
		struct cpmu_event *ev = owner_of(cpu, cpmu_pop_counter(&hand));

		cpmu_counter_verify(cpu, ev);
		if (READ_ONCE(ev->spread)) {
			ev->next_with_spread = list;
			list = ev;
		}
	}
	return list;
}

/* As hand_over_all(), for a new hand whose slice lasts for @length. */
static void start_slice(struct cpmu_cpu *cpu, u64 now, u32 length)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);
	u32 others = cpu->sched.usable & ~hand;

	cpu->sched.moved = false;
	cpu->unthrottle_due = 0;
	while (hand) {
		unsigned int slot = cpmu_pop_counter(&hand);
		struct cpmu_event *ev = owner_of(cpu, slot);

		ev->slice_end = cpmu_time_at(ev, now) + length;
		hand_over(cpu, slot, ev, now);
	}
	if (others)
		hand_over_each(cpu, others, now);
}

/* Returns when the new slice ends. */
static u64 next_slice(struct cpmu_cpu *cpu, u64 now)
{
	struct cpmu_event *ev = verify_hand(cpu);

	if (unlikely(cpu->sched.nr_cpu_wide) ?
		    cpmu_precedence_deal(&cpu->sched) :
		    cpmu_sched_deal(&cpu->sched))
		cpmu_draw_slice(cpu, now);
	start_slice(cpu, now, cpu->slice_length);

	for (; ev; ev = ev->next_with_spread)
		cpmu_counter_end_slice(cpu, ev, now);
	return now + cpu->slice_length;
}

/*
 * A set that was enabled a moment ago and is gone now will likely be back. Returns
 * until when to expect it, or 0.
 */
static u64 awaited_until(const struct cpmu_cpu *cpu, u64 now)
{
	u64 until = cpu->rejoined_at + cpmu_slice_slack(cpu->slice_length);

	if (likely(now >= until) || cpu->sched.nr_groups >= cpu->nr_rejoined ||
	    cpu->sched.alternating)
		return 0;
	return until;
}

/*
 * A deal without an awaited set would give it turns only from ticks inside its
 * regions, and so those turns would have more than their share of the ticks' own time.
 */
static u64 end_slice_or_wait(struct cpmu_cpu *cpu, u64 now)
{
	u64 until = awaited_until(cpu, now);

	cpu->slice_ended = now;
	if (likely(!until))
		return next_slice(cpu, now);

	/*
	 * The more of a hand is that set's, the longer its coming and going takes.
	 * The groups that stay must not always have their turns in the quick hands.
	 */
	cpu->sched.shuffle = true;
	return until;
}

/* The hand's slice runs on if all that waited for it are only away for a moment. */
static bool slice_matters(const struct cpmu_cpu *cpu, u64 now)
{
	return cpmu_sched_rotates(&cpu->sched) ||
	       (cpmu_sched_rotating(&cpu->sched) && awaited_until(cpu, now));
}

/* Returns when to look again, or 0. */
static u64 rotate(struct cpmu_cpu *cpu, u64 now)
{
	bool deal_due = CPMU_CORE_STOPS_OUR_COUNTERS && cpu->deal_due;
	u64 end = 0;

	if (deal_due)
		cpu->deal_due = false;

	/* Not at the last one's del(): the core often adds it again at once. */
	if (unlikely(cpu->sched.alternating) && !cpu->sched.nr_cpu_wide)
		cpmu_precedence_end(&cpu->sched);
	if (slice_matters(cpu, now)) {
		end = slice_end(cpu, now, cpmu_slice_slack(cpu->slice_length));
		if (end <= now || deal_due)
			end = end_slice_or_wait(cpu, now);
	}
	if (slice_matters(cpu, now))
		return end;
	clear_slice_end(cpu);
	return 0;
}

/*
 * Under a hypervisor, a tick that deals can take as long as a slice. The interrupt's
 * delay is part of its cost, unless it is so long that something else held it up.
 */
static void measure_tick(struct cpmu_cpu *cpu, u64 began, s64 late)
{
	u64 took = local_clock() - began;
	u32 cost;

	cost = cpmu_tick_cost(cpu->tick_cost,
			      took + clamp_t(s64, late, 0, took));
	cpu->tick_cost = cost;
	WRITE_ONCE(cpu->measured_cost, cost);
	cpu->least_slice = cpmu_slice_least_mean(cost,
						 cpmu_param_tick_budget());
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct cpmu_cpu *cpu = container_of(timer, struct cpmu_cpu, timer);
	u64 now, due, delay;
	s64 late;

	now = local_clock();
	late = now - cpu->timer_due;
	cpmu_cpu_enter(cpu);
	if (unlikely(cpu->benched) && cpmu_bench_recall(cpu)) {
		cpmu_counters_verify(cpu);
		hand_over_all(cpu, now);
	}
	due = rotate(cpu, now);
	if (cpu->slice_ended == now)
		measure_tick(cpu, now, late);
	if (unlikely(cpu->unthrottle_due && cpu->unthrottle_due <= now)) {
		cpmu_counters_verify(cpu);
		hand_over_all(cpu, now);
	}
	due = min_not_zero(due, cpu->unthrottle_due);
	cpu->timer_due = due;
	cpu->timer_lapsed = !due;
	cpu->last_tick = now;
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

/* Starts the timer, or brings it forward, if there is anything for it to do. */
static void arm_timer(struct cpmu_cpu *cpu, u64 now)
{
	u64 due = 0, delay;

	if (cpmu_sched_rotates(&cpu->sched)) {
		due = slice_end(cpu, now, cpmu_slice_slack(cpu->slice_length));
		if (!due && !cpu->timer_due)
			due = now + cpmu_slice_first(&cpu->sched.random,
						     cpu->slice_length);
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
	if (!cpu->timer_due && cpu->timer_lapsed && due != cpu->unthrottle_due)
		delay *= 2;
	cpu->timer_due = due;
	hrtimer_start(&cpu->timer, ns_to_ktime(delay),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void cpmu_rotate_follow(struct cpmu_cpu *cpu, u64 now)
{
	cpmu_counters_verify(cpu);
	hand_over_all(cpu, now);
	if (!(cpu->busy & CPMU_PAUSED))
		arm_timer(cpu, now);
}

/* The timer was set before we knew what was left of the slice that has come. */
static bool timer_is_late(struct cpmu_cpu *cpu)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);
	u32 arrived = hand & cpu->to_mark;
	struct cpmu_event *ev;

	/*
	 * Where a pause ends after each event, the hand may have come in an earlier
	 * one, when nothing waited yet and its slice had no end.
	 */
	if (CPMU_CORE_STOPS_OUR_COUNTERS && !arrived)
		arrived = hand;
	if (!arrived)
		return false;
	ev = owner_of(cpu, cpmu_pop_counter(&arrived));
	return ev->slice_end && cpmu_now_at(ev, ev->slice_end) < cpu->timer_due;
}

/* Where a pause ends after each event, the rest of a task's may yet come or go. */
static void refill(struct cpmu_cpu *cpu, u64 now)
{
	if (CPMU_CORE_STOPS_OUR_COUNTERS) {
		cpmu_cpu_ask_repair(cpu);
		return;
	}
	cpmu_precedence_fill(&cpu->sched);
	if (cpu->sched.moved)
		cpmu_rotate_follow(cpu, now);
}

static noinline void refill_and_arm(struct cpmu_cpu *cpu)
{
	u64 now = local_clock();

	if (unlikely(cpu->benched) && cpmu_bench_recall(cpu))
		cpmu_rotate_follow(cpu, now);
	if (cpu->sched.nr_cpu_wide)
		refill(cpu, now);
	arm_timer(cpu, now);
}

void cpmu_rotate_resume(struct cpmu_cpu *cpu)
{
	if (!cpu->timer_due || cpu->sched.nr_cpu_wide || cpu->unthrottle_due ||
	    timer_is_late(cpu))
		refill_and_arm(cpu);
}

static void deal_now(struct cpmu_cpu *cpu, u64 began)
{
	next_slice(cpu, began);

	/* A timer that was waiting for the set would end the new slice early. */
	cpu->timer_due = 0;
	cpu->timer_lapsed = false;
	arm_timer(cpu, local_clock());
}

/* Where a pause ends after each event, more may come. A tick sees them all. */
static void deal_in_a_tick(struct cpmu_cpu *cpu)
{
	cpu->deal_due = true;
	cpu->timer_due = local_clock();
	hrtimer_start(&cpu->timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
}

void cpmu_rotate_rejoin(struct cpmu_cpu *cpu, u64 began)
{
	bool rotates = cpmu_sched_rotates(&cpu->sched);

	/* To await a set that fits would keep the timer running for nothing. */
	cpu->rejoined_at = began;
	cpu->nr_rejoined = rotates ? cpu->sched.nr_groups : 0;
	if (!rotates || !cpu->missed_deal || cpu->sched.alternating)
		return;

	cpu->missed_deal = false;
	if (CPMU_CORE_STOPS_OUR_COUNTERS)
		deal_in_a_tick(cpu);
	else
		deal_now(cpu, began);
}

bool cpmu_rotate_is_live(const struct cpmu_cpu *cpu, u64 now)
{
	return cpu->timer_due || now - cpu->last_tick < cpu->slice_length;
}

void cpmu_rotate_init(struct cpmu_cpu *cpu)
{
	cpmu_hrtimer_setup(&cpu->timer, tick, CLOCK_MONOTONIC,
			   HRTIMER_MODE_REL_PINNED_HARD);
}
