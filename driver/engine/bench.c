// SPDX-License-Identifier: GPL-2.0-only
#include "bench.h"
#include "counter.h"

static unsigned int count_displaced(const struct cpmu_cpu *cpu)
{
	u32 slots = cpu->benched;
	unsigned int count = 0;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		count += cpmu_is_displaced(cpu->counters[slot].lease.event);
	}
	return count;
}

void cpmu_bench_add(struct cpmu_cpu *cpu, unsigned int slot, u64 now)
{
	struct cpmu_event *ev = cpu->counters[slot].owner;

	if (ev)
		cpmu_counter_evict(cpu, ev, now);
	cpmu_sched_remove_counter(&cpu->sched, slot);
	cpu->benched |= BIT(slot);
	WRITE_ONCE(cpu->most_displaced,
		   max(cpu->most_displaced, count_displaced(cpu)));
}

bool cpmu_bench_recall(struct cpmu_cpu *cpu)
{
	u32 before = cpu->benched, slots = before;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);
		struct cpmu_lease *lease = &cpu->counters[slot].lease;

		if (!cpmu_is_active(lease->event) || lease->starved)
			continue;
		cpmu_lease_catch_up(lease);
		cpu->benched &= ~BIT(slot);
		cpmu_sched_add_counter(&cpu->sched, slot, lease->kind);
	}
	return cpu->benched != before;
}
