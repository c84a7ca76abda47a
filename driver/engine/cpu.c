// SPDX-License-Identifier: GPL-2.0-only
/* Leases coming, going and failing under a CPU's events. */
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>

#include "../core/slice.h"
#include "counter.h"
#include "../params.h"
#include "rotate.h"
#include "../lease/demand.h"

struct cpmu_cpu __percpu *cpmu_cpus;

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
	cpmu_sched_add_counter(&cpu->sched, slot, cpu->leases[slot].kind);
	cpmu_rotate_follow(cpu, local_clock());
	cpmu_cpu_leave(cpu);
}

void cpmu_cpu_attach(int cpu, unsigned int slot)
{
	smp_call_function_single(cpu, attach, &slot, true);
}

/* Its owner is left to the next cpmu_rotate_follow(). */
static void withdraw_lease(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	struct cpmu_lease *lease = &cpu->leases[slot];

	if (lease->owner)
		cpmu_counter_unload(cpu, lease->owner, now, true);
	cpmu_sched_remove_counter(&cpu->sched, slot);
}

static void detach(void *info)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	struct detach_request *request = info;
	u64 now = local_clock();

	cpmu_cpu_enter(cpu);
	cpmu_sched_close_gaps(&cpu->sched);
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

u32 cpmu_cpu_detach(int cpu, u32 slots, unsigned int count)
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
	cpmu_sched_close_gaps(&cpu->sched);
	for (spares = cpu->sched.free; spares;)
		cpmu_lease_idle(&cpu->leases[cpmu_pop_counter(&spares)]);
	cpmu_cpu_leave(cpu);
}

void cpmu_cpu_idle_spares(int cpu)
{
	smp_call_function_single(cpu, idle_spares, NULL, true);
}

/* Returns false if the lease is beyond repair. */
static bool repair_lease(struct cpmu_cpu *cpu, struct cpmu_lease *lease,
			 u64 now)
{
	struct cpmu_event *ev = lease->owner;
	bool wrapped;

	if (lease->unfit || cpmu_lease_lost(lease))
		return false;

	/* Loading a sampling event again sets its alarm by its residual. */
	if (ev && (ev->state == CPMU_STATE_UNTRUSTED ||
		   ev->state == CPMU_STATE_SAMPLING))
		cpmu_counter_unload(cpu, ev, now, true);

	cpmu_lease_total(lease, &wrapped);
	if (!wrapped && cpmu_lease_intact(lease))
		return true;
	return cpmu_lease_restart(lease, &lease->setting, NULL, NULL);
}

static void repair(struct irq_work *work)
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

		if (repair_lease(cpu, &cpu->leases[slot], now))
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

/* The CPU that suspends last does not go offline, and x86 restores nothing. */
static int suspend_leases(CPMU_SYSCORE_ARGUMENT)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 slots = cpu->sched.usable;

	while (slots)
		cpmu_lease_suspend(&cpu->leases[cpmu_pop_counter(&slots)]);
	return 0;
}

static void resume_leases(CPMU_SYSCORE_ARGUMENT)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 slots = cpu->sched.usable;

	while (slots)
		cpmu_lease_resume(&cpu->leases[cpmu_pop_counter(&slots)]);
}

CPMU_DEFINE_SYSCORE(lease_syscore, suspend_leases, resume_leases);

int cpmu_cpus_init(void)
{
	int i;

	cpmu_cpus = alloc_percpu(struct cpmu_cpu);
	if (!cpmu_cpus)
		return -ENOMEM;

	for_each_possible_cpu(i) {
		struct cpmu_cpu *cpu = per_cpu_ptr(cpmu_cpus, i);

		cpu->repair = IRQ_WORK_INIT_HARD(repair);
		cpmu_sched_number(&cpu->sched, i);
		cpmu_rotate_init(cpu);
	}
	register_syscore(&lease_syscore);
	return 0;
}

void cpmu_cpus_exit(void)
{
	int i;

	unregister_syscore(&lease_syscore);
	for_each_possible_cpu(i) {
		irq_work_sync(&per_cpu_ptr(cpmu_cpus, i)->repair);
		hrtimer_cancel(&per_cpu_ptr(cpmu_cpus, i)->timer);
	}
	free_percpu(cpmu_cpus);
}
