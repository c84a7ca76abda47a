/* SPDX-License-Identifier: GPL-2.0-only */
/* One CPU's counters, and the events that are on it. */
#ifndef CPMU_CPU_H
#define CPMU_CPU_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/timer.h>

#include "../core/sched.h"
#include "state.h"

/* The readings of a lease's total that a counter keeps. */
enum cpmu_reading {
	CPMU_MARK, /* its owner has been credited up to here */
	CPMU_AT_PAUSE, /* when the present pause began */
	CPMU_NR_READINGS,
};

/* A lease, as the engine uses it. */
struct cpmu_counter {
	u64 readings[CPMU_NR_READINGS]; /* first, for window.c's loop */
	struct cpmu_lease lease;
	struct cpmu_event *owner;
	bool watched; /* any absence of the lease is within its owner's time */

	/* For patrol.c */
	u64 last_total;
	u8 rest, last_rest; /* in patrols, until it may be tried again */
} __aligned(128); /* so that an index takes one shift */

/* Why an NMI must keep out. */
#define CPMU_BUSY BIT(0)
#define CPMU_PAUSED BIT(1) /* see window.h */

/*
 * There is no lock: only the CPU itself touches this and its added events, with
 * interrupts off. An NMI touches them only while @busy is 0, and then only the
 * events that have a counter; whatever else it needs, it leaves to @repair.
 *
 * Other CPUs fill in a lease before it is attached and return it after it is
 * detached, and may read @attached and the figures for sysfs.
 */
struct cpmu_cpu {
	struct cpmu_counter counters[CPMU_MAX_COUNTERS];
	u8 busy;
	bool repairing;
	bool wrapped; /* a counter has, and its interrupt may be lost */
	bool foreign_selector; /* seen, and yet to be logged */
	bool timer_lapsed; /* the last tick found nothing to rotate */
	bool missed_deal; /* the leader that settled last was disabled at @slice_ended */
	bool deal_due; /* in the next tick, whatever is left of the slice */

	/* Sets of counters */
	u32 attached; /* the scheduler has those that are not on the bench */
	u32 benched; /* see bench.h */
	u32 read_at_pause; /* those whose CPMU_AT_PAUSE is valid */
	u32 to_mark; /* those whose owners begin when the pause ends */
	u32 to_arm; /* those of them whose owners sample */
	u32 last_marked; /* @to_mark at the end of an earlier pause */

	/* By local_clock() */
	u64 timer_due; /* or 0 if the timer is not running */
	u64 left_at; /* when it began to go offline, or 0 */
	u64 last_tick;
	u64 next_trial; /* the earliest */
	u64 slice_ended; /* last, at a tick */
	u64 rejoined_at; /* the last @settled_at */
	u64 settled_at; /* when a leader that settled in this pause came, or 0 */
	u64 unthrottle_due; /* or 0 if no group on the counters is throttled */
	u64 last_unthrottle; /* when the group that was throttled last may go on */

	u32 nr_samplers[2]; /* that are added, by whether they are CPU-wide */
	u32 nr_rejoined; /* the groups at @rejoined_at, if they rotated */
	u32 slice_length, nr_dealt; /* and the groups, when that was drawn */
	u32 tick_cost, least_slice; /* see core/slice.h */
	u32 measured_cost; /* for sysfs: @tick_cost, but never a guess */
	u32 most_displaced; /* leases at once, since the first was attached */
	struct cpmu_sched sched;
	struct hrtimer timer;
	struct timer_list patrol;
	struct irq_work repair;
};

extern struct cpmu_cpu __percpu *cpmu_cpus;

/* Its own, in a set of counters. */
static __always_inline u32 cpmu_counter_bit(const struct cpmu_cpu *cpu,
					    const struct cpmu_counter *counter)
{
	return 1U << (counter - cpu->counters);
}

static __always_inline void cpmu_cpu_enter(struct cpmu_cpu *cpu)
{
	WRITE_ONCE(cpu->busy, cpu->busy | CPMU_BUSY);
	barrier();
}

static __always_inline void cpmu_cpu_leave(struct cpmu_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, cpu->busy & ~CPMU_BUSY);
}

/* Has all leases looked at as soon as interrupts are on. From any context. */
static inline void cpmu_cpu_ask_repair(struct cpmu_cpu *cpu)
{
	irq_work_queue(&cpu->repair);
}

/*
 * The same for a fault that a repair may meet again. If it asked for the next, a
 * lost interrupt or a selector that never reads back would keep the CPU in repairs.
 */
static inline void cpmu_cpu_ask_repair_once(struct cpmu_cpu *cpu)
{
	if (!cpu->repairing)
		cpmu_cpu_ask_repair(cpu);
}

int cpmu_cpus_init(void);
void cpmu_cpus_exit(void);

#endif /* CPMU_CPU_H */
