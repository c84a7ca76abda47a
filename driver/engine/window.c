// SPDX-License-Identifier: GPL-2.0-only
#include "counter.h"
#include "region.h"
#include "rotate.h"
#include "window.h"

static noinline void ask_repair_of_wrap(struct cpmu_cpu *cpu)
{
	cpu->wrapped = false;
	cpmu_cpu_ask_repair(cpu);
}

/*
 * The counters run on meanwhile, so each is read a little later than the last. The
 * same instructions serve both ends of a window, which makes its length the same
 * for all. It leaves the CPU as @busy, so that its callers end with it.
 */
static noinline void read_counters(struct cpmu_cpu *cpu, u32 slots,
				   enum cpmu_reading reading, u8 busy)
{
	struct cpmu_counter *counter = cpu->counters;
	bool wrapped;

	for (; slots; slots >>= 1, counter++) {
		struct cpmu_lease *lease = &counter->lease;

		if (unlikely(!(slots & 1)))
			continue;
		if (unlikely(!cpmu_lease_running(lease))) {
			counter->readings[reading] = cpmu_lease_folded(lease);
			continue;
		}
		counter->readings[reading] = cpmu_lease_running_total(lease,
								      &wrapped);
		if (unlikely(wrapped))
			WRITE_ONCE(cpu->wrapped, true);
	}
	barrier();
	WRITE_ONCE(cpu->busy, busy);
	if (unlikely(cpu->wrapped))
		ask_repair_of_wrap(cpu);
}

/* Those that began together come first, with no other between them. */
static noinline void read_in_two_parts(struct cpmu_cpu *cpu, u32 slots)
{
	read_counters(cpu, slots & cpu->last_marked, CPMU_AT_PAUSE,
		      CPMU_PAUSED);
	read_counters(cpu, slots & ~cpu->last_marked, CPMU_AT_PAUSE,
		      CPMU_PAUSED);
}

void cpmu_window_pause(struct pmu *unused)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);
	u32 owned = cpmu_sched_owned(&cpu->sched);

	WRITE_ONCE(cpu->busy, CPMU_PAUSED);
	barrier();
	if (CPMU_CORE_STOPS_OUR_COUNTERS || !owned)
		return;

	cpu->read_at_pause = owned;
	if (likely(owned == cpu->last_marked))
		read_counters(cpu, owned, CPMU_AT_PAUSE, CPMU_PAUSED);
	else
		read_in_two_parts(cpu, owned);
}

/* Setting an alarm gives a counter its mark. Returns those that still need one. */
static u32 arm_samplers(struct cpmu_cpu *cpu)
{
	u32 slots = cpu->to_arm, unmarked = cpu->to_mark;

	cpu->to_arm = 0;
	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);
		struct cpmu_event *ev = cpu->counters[slot].owner;

		if (ev && ev->state == CPMU_STATE_SAMPLING) {
			cpmu_sample_arm(cpu, ev);
			unmarked &= ~BIT(slot);
		}
	}
	return unmarked;
}

static __always_inline void open_window(struct cpmu_cpu *cpu, u32 unmarked)
{
	unmarked &= cpmu_sched_owned(&cpu->sched);
	cpu->read_at_pause = 0;
	cpu->to_mark = 0;
	if (unmarked) {
		cpu->last_marked = unmarked;
		read_counters(cpu, unmarked, CPMU_MARK, 0);
	} else {
		barrier();
		WRITE_ONCE(cpu->busy, 0);
	}
}

static noinline void prepare_and_open(struct cpmu_cpu *cpu)
{
	if (unlikely(cpu->settled_at))
		cpmu_region_begin(cpu);
	if (cpmu_sched_waiting(&cpu->sched) || cpu->unthrottle_due)
		cpmu_rotate_resume(cpu);
	open_window(cpu, arm_samplers(cpu));
}

void cpmu_window_resume(struct pmu *unused)
{
	struct cpmu_cpu *cpu = this_cpu_ptr(cpmu_cpus);

	if (cpmu_sched_waiting(&cpu->sched) | cpu->unthrottle_due |
	    cpu->settled_at | cpu->to_arm)
		prepare_and_open(cpu);
	else
		open_window(cpu, cpu->to_mark);
}
