// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "../core/precedence.h"
#include "../core/slice.h"
#include "../lease/demand.h"
#include "../params.h"
#include "bench.h"
#include "counter.h"
#include "leases.h"
#include "patrol.h"
#include "rotate.h"

struct attach_request {
	unsigned int slot;
	u64 seed;
};

struct detach_request {
	u32 slots;
	unsigned int count;
	u32 detached;
};

/* A trial changes a selector twice, and is our first guess at a tick's cost. */
static void begin(struct cpmu_cpu *cpu, u64 seed, u64 trial_took)
{
	cpu->sched.random.state = seed;
	cpu->tick_cost = cpmu_tick_cost(0, trial_took);
	cpu->least_slice = cpmu_slice_least_mean(cpu->tick_cost,
						 cpmu_param_tick_budget());
	cpu->slice_length = cpmu_slice_mean(CPMU_START_UP, cpu->least_slice);
	WRITE_ONCE(cpu->most_displaced, 0);
	cpmu_patrol_start(cpu);
}

/* The timers would move with the CPU's others if it went offline. */
static void end(struct cpmu_cpu *cpu)
{
	cpmu_patrol_stop(cpu);
	hrtimer_try_to_cancel(&cpu->timer);
	cpmu_precedence_end(&cpu->sched);
	cpu->deal_due = false;
	cpu->timer_due = 0;
	cpu->unthrottle_due = 0;
	cpu->last_unthrottle = 0;
}

static void attach(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct attach_request *request = info;
	struct cpmu_counter *counter = &cpu->counters[request->slot];
	struct cpmu_lease *lease = &counter->lease;
	u32 bit = BIT(request->slot);
	u64 began = local_clock();

	cpmu_cpu_enter(cpu);
	if (cpmu_is_active(lease->event)) {
		cpmu_lease_try(lease);
		cpmu_lease_idle(lease);
	}
	if (!cpu->attached)
		begin(cpu, request->seed, local_clock() - began);
	WRITE_ONCE(cpu->attached, cpu->attached | bit);
	cpu->sched.firm = (cpu->sched.firm & ~bit) | (lease->firm ? bit : 0);
	counter->rest = 0;
	counter->last_rest = 0;

	cpmu_bench_add(cpu, request->slot, 0);
	cpmu_bench_recall(cpu);
	cpmu_rotate_follow(cpu, local_clock());
	cpmu_cpu_leave(cpu);
}

/* With PREEMPT_RT, drawing a random number may sleep. */
static void attach_on(int cpu, unsigned int slot)
{
	u64 seed = cpmu_param_seed();
	struct attach_request request = {
		.slot = slot,
		.seed = seed ? seed + cpu : get_random_u64(),
	};

	smp_call_function_single(cpu, attach, &request, true);
}

/* Its owner is left to the next cpmu_rotate_follow(). */
static void withdraw_lease(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	cpmu_bench_add(cpu, slot, now);
	cpu->benched &= ~BIT(slot);
	cpu->sched.firm &= ~BIT(slot);
	WRITE_ONCE(cpu->attached, cpu->attached & ~BIT(slot));
}

static void detach(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct detach_request *request = info;
	u64 now = local_clock();

	cpmu_cpu_enter(cpu);
	cpmu_counters_verify(cpu);
	for (; request->count; request->count--) {
		u32 left = request->slots & ~request->detached;
		u32 unused = left & ~cpmu_sched_owned(&cpu->sched);
		unsigned int slot = __fls(unused ?: left);

		withdraw_lease(cpu, slot, now);
		request->detached |= BIT(slot);
	}
	cpmu_rotate_follow(cpu, now);
	if (!cpu->attached)
		end(cpu);
	cpmu_cpu_leave(cpu);
}

static u32 detach_on(int cpu, u32 slots, unsigned int count)
{
	struct detach_request request = { .slots = slots, .count = count };

	smp_call_function_single(cpu, detach, &request, true);
	return request.detached;
}

static void idle_spares(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 spares;

	cpmu_cpu_enter(cpu);
	for (spares = cpu->sched.free; spares;)
		cpmu_lease_idle(&cpu->counters[cpmu_pop_counter(&spares)].lease);
	cpmu_cpu_leave(cpu);
}

static void idle_spares_on(int cpu)
{
	smp_call_function_single(cpu, idle_spares, NULL, true);
}

static void excuse_group(struct cpmu_group *group)
{
	struct cpmu_member *member;

	/* Its first event may have been closed. */
	if (cpmu_follows_task(cpmu_member_event(group->members)->event))
		return;
	for (member = group->members; member; member = member->next)
		cpmu_member_event(member)->excused = CPMU_SINCE_CPU_LEFT;
}

/*
 * perf's core ends a CPU's events some steps of the hotplug after we have lost the
 * leases. Scaling would fill that time in, so their time enabled ends here.
 */
static void set_leaving(void *leaving)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 owned = cpmu_sched_owned(&cpu->sched);
	struct cpmu_pile *pile;
	unsigned int i;

	cpu->left_at = *(bool *)leaving ? local_clock() : 0;
	if (!cpu->left_at)
		return;
	while (owned)
		excuse_group(cpu->sched.owner[cpmu_pop_counter(&owned)]->group);
	for (pile = cpu->sched.piles; pile < cpu->sched.piles + 2; pile++)
		for (i = 0; i < pile->size; i++)
			excuse_group(pile->groups[i]);
}

static void set_leaving_on(int cpu, bool leaving)
{
	smp_call_function_single(cpu, set_leaving, &leaving, true);
}

static struct cpmu_lease *slot_on(int cpu, unsigned int slot)
{
	return &per_cpu_ptr(cpmu_cpus, cpu)->counters[slot].lease;
}

static u32 attached_on(int cpu)
{
	return READ_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->attached);
}

const struct cpmu_lease_user cpmu_engine = {
	.slot = slot_on,
	.attached = attached_on,
	.attach = attach_on,
	.detach = detach_on,
	.idle_spares = idle_spares_on,
	.set_leaving = set_leaving_on,
	.overflow = cpmu_sample_overflow,
};

static void repair_lease(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	struct cpmu_counter *counter = &cpu->counters[slot];
	struct cpmu_lease *lease = &counter->lease;
	struct cpmu_event *ev = counter->owner;
	bool wrapped;

	if (cpmu_lease_is_away(lease) || lease->starved) {
		cpmu_bench_add(cpu, slot, now);
		return;
	}

	/* Putting a sampling event on again sets its alarm by its residual. */
	if (ev && (ev->state == CPMU_STATE_UNTRUSTED ||
		   ev->state == CPMU_STATE_SAMPLING))
		cpmu_counter_evict(cpu, ev, now);

	cpmu_lease_catch_up(lease);
	cpmu_lease_total(lease, &wrapped);
	if (wrapped || !cpmu_lease_intact(lease))
		cpmu_lease_restart(lease, &lease->setting, NULL, NULL);
}

void cpmu_repair_leases(struct irq_work *work)
{
	struct cpmu_cpu *cpu = container_of(work, struct cpmu_cpu, repair);
	u32 slots = cpu->attached;
	u64 now = local_clock();
	bool dropped = false;

	cpmu_cpu_enter(cpu);
	cpu->repairing = true;
	cpmu_counters_verify(cpu);
	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);
		struct cpmu_lease *lease = &cpu->counters[slot].lease;

		if (!lease->unfit && cpu->sched.usable & BIT(slot))
			repair_lease(cpu, slot, now);
		if (lease->unfit || cpmu_lease_lost(lease)) {
			withdraw_lease(cpu, slot, now);
			dropped = true;
		}
	}
	cpmu_bench_recall(cpu);
	if (cpu->sched.nr_cpu_wide)
		cpmu_precedence_fill(&cpu->sched);
	cpmu_rotate_follow(cpu, now);
	cpu->repairing = false;
	cpmu_cpu_leave(cpu);

	if (cpu->foreign_selector)
		pr_notice_once("another program wrote a selector on CPU%d\n",
			       smp_processor_id());
	if (dropped)
		cpmu_demand_review(smp_processor_id());
}

void cpmu_suspend_leases(void)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 slots = cpu->attached;

	while (slots)
		cpmu_lease_suspend(&cpu->counters[cpmu_pop_counter(&slots)]
					    .lease);
}

void cpmu_resume_leases(void)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 slots = cpu->attached;

	while (slots)
		cpmu_lease_resume(&cpu->counters[cpmu_pop_counter(&slots)]
					   .lease);
}
