// SPDX-License-Identifier: GPL-2.0-only
#include "../lease/demand.h"
#include "bench.h"
#include "counter.h"
#include "loss.h"
#include "patrol.h"
#include "rotate.h"

#define PATROL_MS 8

/* In patrols. A trial is dear in a guest, and a rare event stands still for long. */
#define LONGEST_REST 8

/* Trials take at most one part in so many of the time. */
#define TIME_PER_TRIAL_TIME 256

/* Into CPMU_AT_PAUSE, which has no other use now. Returns those that stood still. */
static u32 read_owned(struct cpmu_cpu *cpu)
{
	u32 slots = cpu->sched.usable, still = 0;
	bool wrapped;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);
		struct cpmu_counter *counter = &cpu->counters[slot];
		u64 total;

		if (!counter->owner)
			continue;
		total = cpmu_lease_total(&counter->lease, &wrapped);
		if (wrapped)
			cpmu_cpu_ask_repair(cpu);
		if (total == counter->last_total) {
			still |= BIT(slot);
		} else {
			counter->rest = 0;
			counter->last_rest = 0;
		}
		counter->last_total = total;
		counter->readings[CPMU_AT_PAUSE] = total;
	}
	return still;
}

/* One of @suspects that has rested, or NULL. */
static struct cpmu_counter *choose_for_trial(struct cpmu_cpu *cpu, u32 suspects)
{
	struct cpmu_counter *chosen = NULL;

	while (suspects) {
		struct cpmu_counter *counter =
			&cpu->counters[cpmu_pop_counter(&suspects)];

		if (counter->rest)
			counter->rest--;
		else if (!chosen || counter->last_rest < chosen->last_rest)
			chosen = counter;
	}
	if (chosen) {
		chosen->last_rest = min(2 * chosen->last_rest + 1,
					LONGEST_REST);
		chosen->rest = chosen->last_rest;
	}
	return chosen;
}

/* What the trial counts is nobody's. Interrupts are off, so the owner misses nothing. */
static void try_counter(struct cpmu_cpu *cpu, struct cpmu_counter *counter,
			u64 now)
{
	struct cpmu_lease *lease = &counter->lease;
	struct cpmu_event *ev = counter->owner;
	bool was_starved = lease->starved, wrapped;

	if (lease->kind == CPMU_KIND_PAIR || !cpmu_is_active(lease->event))
		return;
	if (ev)
		cpmu_counter_credit(ev, counter->last_total, false);
	cpmu_lease_try(lease);
	if (lease->starved != was_starved)
		cpmu_demand_review(smp_processor_id());
	if (!ev) {
		cpmu_lease_idle(lease);
		return;
	}
	if (lease->starved) {
		cpmu_group_distrust(cpu, ev->member.group);
		return;
	}

	cpmu_lease_select(lease, &ev->setting);
	counter->last_total = cpmu_lease_total(lease, &wrapped);
	counter->readings[CPMU_MARK] = counter->last_total;
	if (ev->state == CPMU_STATE_SAMPLING)
		cpmu_counter_restart(cpu, ev, now);
}

/* That leaves little to drop if a lease turns out to have been away. */
static void credit_owners(struct cpmu_cpu *cpu, u64 now)
{
	u32 slots = cpu->sched.usable;

	while (slots) {
		struct cpmu_counter *counter =
			&cpu->counters[cpmu_pop_counter(&slots)];
		struct cpmu_event *ev = counter->owner;

		if (!ev) {
			cpmu_lease_catch_up(&counter->lease);
			continue;
		}
		counter->watched = cpmu_lease_stayed(&counter->lease);
		cpmu_counter_credit(ev, counter->readings[CPMU_AT_PAUSE],
				    false);
		cpmu_counter_keep_time(ev, cpmu_time_at(ev, now));
	}
}

static void look_at_leases(struct cpmu_cpu *cpu)
{
	struct cpmu_counter *counter = NULL;
	u64 now = local_clock();
	u32 still;

	cpmu_counters_verify(cpu);
	still = read_owned(cpu);
	if (cpmu_backend.is_virtual() && now >= cpu->next_trial)
		counter = choose_for_trial(cpu, still | cpu->benched);
	if (counter) {
		u64 began = local_clock();

		try_counter(cpu, counter, now);
		cpu->next_trial = now + min_t(u64,
					      (local_clock() - began) *
						      TIME_PER_TRIAL_TIME,
					      NSEC_PER_SEC / 10);
	}
	credit_owners(cpu, now);
	if (cpmu_bench_recall(cpu))
		cpmu_rotate_follow(cpu, now);
}

/* The counters have stood still for some of the time since the last patrol. */
static void give_up_leases(struct cpmu_cpu *cpu)
{
	u32 slots = cpu->attached;

	while (slots) {
		struct cpmu_counter *counter =
			&cpu->counters[cpmu_pop_counter(&slots)];

		counter->lease.unfit = true;
		if (!counter->owner)
			continue;
		cpmu_loss_by_pause(counter->owner);
		cpmu_group_distrust(cpu, counter->owner->member.group);
	}
	cpmu_cpu_ask_repair(cpu);
}

static void patrol(struct timer_list *timer)
{
	struct cpmu_cpu *cpu = container_of(timer, struct cpmu_cpu, patrol);
	const struct cpmu_lease *any;
	unsigned long flags;

	local_irq_save(flags);
	if (cpu == this_cpu_ptr(cpmu_cpus) && cpu->attached) {
		any = &cpu->counters[__ffs(cpu->attached)].lease;
		if (!cpu->busy) {
			cpmu_cpu_enter(cpu);
			if (cpmu_lease_is_stuck(any))
				give_up_leases(cpu);
			else
				look_at_leases(cpu);
			cpmu_cpu_leave(cpu);
		}
		cpmu_demand_leave_room(cpmu_lender_task_need(any));
		cpmu_patrol_start(cpu);
	}
	local_irq_restore(flags);
}

void cpmu_patrol_init(struct cpmu_cpu *cpu)
{
	timer_setup(&cpu->patrol, patrol, TIMER_DEFERRABLE | TIMER_PINNED);
}

void cpmu_patrol_start(struct cpmu_cpu *cpu)
{
	mod_timer(&cpu->patrol, jiffies + msecs_to_jiffies(PATROL_MS));
}

void cpmu_patrol_stop(struct cpmu_cpu *cpu)
{
	timer_delete(&cpu->patrol);
}
