/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's leases, and the events that are on it. */
#ifndef CPMU_CPU_H
#define CPMU_CPU_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "../core/gaps.h"
#include "event.h"

/*
 * There is no lock: only the CPU itself touches this and its added events, with
 * interrupts off. An NMI touches them only while @busy is clear, and then only
 * the events that have a lease; whatever else it needs, it leaves to @repair.
 * The short cuts in quick.c order their stores instead of setting @busy.
 *
 * Other CPUs fill in a lease before it is attached and return it after it is
 * detached. They may read @sched.usable and a lease's event and kind, and write
 * @off_limits while no event is open.
 */
struct cpmu_cpu {
	struct cpmu_lease leases[CPMU_MAX_COUNTERS];
	bool busy;
	bool repairing;
	bool off_limits; /* not in lease_cpus */
	bool foreign_selector; /* seen, and yet to be logged */
	u32 slice_length;
	u64 timer_due; /* by local_clock(), or 0 if the timer is not running */
	u64 unthrottle_due; /* likewise */
	u64 last_unthrottle; /* when the group that was throttled last may go on */
	struct cpmu_sched sched;
	struct hrtimer timer;
	struct irq_work repair;
};

extern struct cpmu_cpu __percpu *cpmu_cpus;

static __always_inline void cpmu_cpu_enter(struct cpmu_cpu *cpu)
{
	WRITE_ONCE(cpu->busy, true);
	barrier();
}

static __always_inline void cpmu_cpu_leave(struct cpmu_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* Has all leases looked at as soon as interrupts are on. From any context. */
static inline void cpmu_cpu_ask_repair(struct cpmu_cpu *cpu)
{
	irq_work_queue(&cpu->repair);
}

/* Whether a counter that falls free must be handed on, as no tick will soon. */
static __always_inline bool
cpmu_cpu_wants_counter_back(const struct cpmu_cpu *cpu)
{
	return cpmu_sched_waiting(&cpu->sched) &&
	       (cpu->sched.nr_cpu_wide || !cpu->timer_due);
}

/* These wait for the CPU, which must be online. */
void cpmu_cpu_attach(int cpu, unsigned int slot);
void cpmu_cpu_idle_spares(int cpu);

/* Detaches @count of @slots, the unused ones first, and returns which. */
u32 cpmu_cpu_detach(int cpu, u32 slots, unsigned int count);

int cpmu_cpus_init(void);
void cpmu_cpus_exit(void);

#endif /* CPMU_CPU_H */
