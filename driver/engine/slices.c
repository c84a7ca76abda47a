// SPDX-License-Identifier: GPL-2.0-only
#include "slices.h"
#include "../core/slice.h"

#define REVIEW_EVERY (2 * NSEC_PER_MSEC)

/* Only a program's start-up gets short slices, not that of each of its children. */
static u32 mean_for(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 age)
{
	if (age < CPMU_START_UP && cpmu_family(ev->clock) != ev->clock)
		age = min_t(u64, age + cpmu_family_time(ev->clock),
			    CPMU_START_UP);
	return cpmu_slice_mean(age, cpu->least_slice);
}

/*
 * Setting alarms makes a tick nearly as long as a slice of the start-up, and samples
 * get lost. So a sampler ends the start-up, and does so for all events: rounds whose
 * length depended on who is dealt first would share the time out unfairly.
 * Nor may the turns of CPU-wide groups depend on whether a sampled task runs.
 */
static u64 least_age(const struct cpmu_cpu *cpu)
{
	return cpu->nr_samplers[!!cpu->sched.nr_cpu_wide] ? CPMU_START_UP : 0;
}

/* That of the youngest event. A task's own are taken to be of one age. */
static u32 mean_for_hand(struct cpmu_cpu *cpu, u64 now)
{
	u32 hand = cpmu_sched_rotating(&cpu->sched);
	u32 mean = U32_MAX;

	if (!hand)
		return cpmu_slice_mean(U64_MAX, cpu->least_slice);
	do {
		unsigned int counter = cpmu_pop_counter(&hand);
		struct cpmu_event *ev;
		u64 age;

		ev = cpmu_member_event(cpu->sched.owner[counter]);
		age = max(cpmu_event_age(ev, now), least_age(cpu));
		mean = min(mean, mean_for(cpu, ev, age));
	} while (hand && cpu->sched.nr_cpu_wide);
	return mean;
}

/* While the sides alternate, even the length must not depend on who is here. */
static u32 mean_for_sides(struct cpmu_cpu *cpu)
{
	u32 age = max_t(u32, cpu->sched.alternated, least_age(cpu));
	u32 mean = cpmu_slice_mean(age, cpu->least_slice);

	cpu->sched.alternated = min(age + 2 * mean, CPMU_START_UP);
	return mean;
}

void cpmu_draw_slice(struct cpmu_cpu *cpu, u64 now)
{
	u32 mean = unlikely(cpu->sched.alternating) ? mean_for_sides(cpu) :
						      mean_for_hand(cpu, now);

	cpu->slice_length = cpmu_slice_length(&cpu->sched.random, mean);
	cpu->nr_dealt = cpu->sched.nr_groups;
}

u32 cpmu_draw_first_slice(struct cpmu_cpu *cpu, struct cpmu_event *first,
			  u64 time)
{
	u32 mean = mean_for(cpu, first, cpmu_time_enabled(first->clock, time));

	/* The rest of its first round is not to be as long as an old event's. */
	if (cpu->slice_length > 2 * mean && !cpu->sched.alternating)
		cpu->slice_length = mean;
	return cpmu_slice_first(&cpu->sched.random, mean);
}

/* How long a turn or a wait can be, among at least @nr_groups that rotate. */
static u64 longest_fair(struct cpmu_cpu *cpu, u32 nr_groups, u64 age)
{
	u32 mean = cpmu_slice_mean(max_t(u64, age, CPMU_START_UP),
				   cpu->least_slice);

	return cpmu_longest_fair_wait(max3(nr_groups, cpu->nr_dealt, 2U),
				      max(mean, cpu->slice_length));
}

void cpmu_record_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 age)
{
	u64 time = ev->times.running - ev->slice_start;
	u64 gap = cpmu_spread_gap(ev->spread, time, age);

	if (unlikely(gap > cpmu_longest_fair_wait(2, CPMU_USUAL_SLICE)) &&
	    gap > longest_fair(cpu, cpu->sched.nr_groups, age))
		cpmu_spread_add_blind(ev->spread, gap);
	cpmu_spread_add(ev->spread, ev->slice_count, time, age,
			&to_cpmu_event(cpmu_family(ev->event))->family);
	ev->slice_start = ev->times.running;
	ev->slice_count = 0;
}

/* A thread that ends has no later turn to wait for, if no counter rotates. */
static bool waits_in_vain(const struct cpmu_sched *sched)
{
	return current->flags & PF_EXITING && !sched->favoured &&
	       !(sched->usable & ~sched->held &
		 sched->of_kind[CPMU_KIND_GENERAL]);
}

void cpmu_review_spreads(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			 u64 age)
{
	/* Sketches aside, it carries one companion for each event. */
	u32 nr_events = (leader->nr_carried - leader->nr_halves + 1) / 2;
	u64 longest = longest_fair(cpu, nr_events, age);
	struct cpmu_event *companion;

	leader->next_review = age + REVIEW_EVERY;
	cpmu_for_each_carried_companion(companion, leader) {
		struct cpmu_event *ev = companion->subject;
		u64 time = ev->times.running - ev->slice_start;
		u64 gap = cpmu_spread_gap(ev->spread, time, age);

		/* A sibling that is not carried has times of its own. */
		if (ev->closed || ev->clock != leader->event)
			continue;
		if (gap > longest || waits_in_vain(&cpu->sched))
			cpmu_spread_add_blind(ev->spread, gap);
		if (time > longest && (gap || ev->spread->slices)) {
			cpmu_record_slice(cpu, ev, age);
			cpmu_spread_end_block(ev->spread);
		}
	}
}
