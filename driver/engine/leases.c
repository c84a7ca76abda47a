// SPDX-License-Identifier: GPL-2.0-only
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "../core/slice.h"
#include "../lease/demand.h"
#include "../params.h"
#include "counter.h"
#include "leases.h"
#include "rotate.h"

struct detach_request {
	u32 slots;
	unsigned int count;
	u32 detached;
};

static void seed_cpu(struct cpmu_cpu *cpu)
{
	u64 seed = cpmu_param_seed();

	cpu->sched.random.state = seed ? seed + smp_processor_id() :
					 get_random_u64();
	cpu->slice_length = cpmu_slice_length(&cpu->sched.random, 0);
}

static void attach(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	unsigned int slot = *(unsigned int *)info;

	cpmu_cpu_enter(cpu);
	if (!cpu->sched.usable)
		seed_cpu(cpu);
	cpmu_sched_add_counter(&cpu->sched, slot,
			       cpu->counters[slot].lease.kind);
	cpmu_rotate_follow(cpu, local_clock());
	cpmu_cpu_leave(cpu);
}

static void attach_on(int cpu, unsigned int slot)
{
	smp_call_function_single(cpu, attach, &slot, true);
}

/* Its owner is left to the next cpmu_rotate_follow(). */
static void withdraw_lease(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	struct cpmu_event *ev = cpu->counters[slot].owner;

	if (ev)
		cpmu_counter_evict(cpu, ev, now);
	cpmu_sched_remove_counter(&cpu->sched, slot);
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
		unsigned int slot = __fls(left & cpu->sched.free ?: left);

		withdraw_lease(cpu, slot, now);
		request->detached |= BIT(slot);
	}
	cpmu_rotate_follow(cpu, now);

	/* It would move with its CPU's other timers if that went offline. */
	if (!cpu->sched.usable) {
		hrtimer_try_to_cancel(&cpu->timer);
		cpu->timer_due = 0;
		cpu->unthrottle_due = 0;
		cpu->last_unthrottle = 0;
	}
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

static struct cpmu_lease *slot_on(int cpu, unsigned int slot)
{
	return &per_cpu_ptr(cpmu_cpus, cpu)->counters[slot].lease;
}

static u32 attached_on(int cpu)
{
	return READ_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->sched.usable);
}

const struct cpmu_lease_user cpmu_engine = {
	.slot = slot_on,
	.attached = attached_on,
	.attach = attach_on,
	.detach = detach_on,
	.idle_spares = idle_spares_on,
	.overflow = cpmu_sample_overflow,
};

/* Returns false if the lease is beyond repair. */
static bool repair_lease(struct cpmu_cpu *cpu, struct cpmu_counter *counter,
			 u64 now)
{
	struct cpmu_lease *lease = &counter->lease;
	struct cpmu_event *ev = counter->owner;
	bool wrapped;

	if (lease->unfit || cpmu_lease_lost(lease))
		return false;

	/* Putting a sampling event on again sets its alarm by its residual. */
	if (ev && (ev->state == CPMU_STATE_UNTRUSTED ||
		   ev->state == CPMU_STATE_SAMPLING))
		cpmu_counter_evict(cpu, ev, now);

	cpmu_lease_total(lease, &wrapped);
	if (!wrapped && cpmu_lease_intact(lease))
		return true;
	return cpmu_lease_restart(lease, &lease->setting, NULL, NULL);
}

void cpmu_repair_leases(struct irq_work *work)
{
	struct cpmu_cpu *cpu = container_of(work, struct cpmu_cpu, repair);
	u32 slots = cpu->sched.usable;
	u64 now = local_clock();
	bool dropped = false;

	cpmu_cpu_enter(cpu);
	cpu->repairing = true;
	cpmu_counters_verify(cpu);
	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		if (repair_lease(cpu, &cpu->counters[slot], now))
			continue;
		withdraw_lease(cpu, slot, now);
		dropped = true;
	}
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
	u32 slots = cpu->sched.usable;

	while (slots)
		cpmu_lease_suspend(&cpu->counters[cpmu_pop_counter(&slots)]
					    .lease);
}

void cpmu_resume_leases(void)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 slots = cpu->sched.usable;

	while (slots)
		cpmu_lease_resume(&cpu->counters[cpmu_pop_counter(&slots)]
					   .lease);
}
