// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitops.h>

#include "../engine/cpu.h"
#include "../engine/sample.h"
#include "pool.h"

static struct cpmu_lease *lease_in(int cpu, unsigned int slot)
{
	return &per_cpu_ptr(cpmu_cpus, cpu)->leases[slot];
}

static u32 attached(int cpu)
{
	return READ_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->sched.usable);
}

static u32 taken(int cpu)
{
	unsigned int slot;
	u32 slots = 0;

	for (slot = 0; slot < CPMU_MAX_COUNTERS; slot++)
		if (lease_in(cpu, slot)->event)
			slots |= BIT(slot);
	return slots;
}

static u32 of_kind(int cpu, u32 slots, enum cpmu_kind kind)
{
	u32 chosen = 0;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		if (READ_ONCE(lease_in(cpu, slot)->kind) == kind)
			chosen |= BIT(slot);
	}
	return chosen;
}

static u32 matching(int cpu, bool (*test)(const struct cpmu_lease *))
{
	u32 slots = taken(cpu), chosen = 0;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		if (test(lease_in(cpu, slot)))
			chosen |= BIT(slot);
	}
	return chosen;
}

static unsigned int programmable(int cpu, u32 slots)
{
	return hweight32(of_kind(cpu, slots, CPMU_KIND_GENERAL)) +
	       2 * hweight32(of_kind(cpu, slots, CPMU_KIND_PAIR));
}

unsigned int cpmu_inventory_held(int cpu)
{
	return programmable(cpu, attached(cpu));
}

/* Returns @count of the leases in @slots to the kernel's driver. */
static void give_back(int cpu, u32 slots, unsigned int count)
{
	if (!count)
		return;
	for (slots = cpmu_cpu_detach(cpu, slots, count); slots;)
		cpmu_lease_return(lease_in(cpu, cpmu_pop_counter(&slots)));
}

static void give_back_all(int cpu, u32 slots)
{
	give_back(cpu, slots, hweight32(slots));
}

void cpmu_inventory_clear(int cpu)
{
	give_back_all(cpu, taken(cpu));
}

static int take(struct cpmu_inventory *inventory, int cpu, enum cpmu_kind kind)
{
	u32 empty = ~taken(cpu);
	unsigned int slot;
	int err;

	if (!empty)
		return -EBUSY;

	/* So that a migrating task finds each kind in the same slots. */
	slot = kind == CPMU_KIND_GENERAL ? __ffs(empty) : __fls(empty);
	err = cpmu_lease_take(lease_in(cpu, slot), cpu, kind,
			      inventory->shape.width, cpmu_sample_overflow);
	if (!err)
		cpmu_cpu_attach(cpu, slot);
	return err;
}

/* What we could have. We give up nothing because others have taken the spare. */
static struct cpmu_capacity assess(struct cpmu_inventory *inventory, int cpu,
				   const struct cpmu_order *order)
{
	unsigned int all = inventory->shape.counters, counters;
	struct cpmu_footprint others;

	if (cpmu_lease_survey(&inventory->lender, cpu, cpmu_sample_overflow,
			      &others))
		return (struct cpmu_capacity){};

	counters = cpmu_budget(all - min(all, others.counters),
			       order->max_counters);
	if (!order->fresh)
		counters = max(counters, cpmu_inventory_held(cpu));
	return (struct cpmu_capacity){
		.counters = counters,
		.cycles = inventory->shape.cycles &&
			  !inventory->no_cycle_counter && !others.cycles,
	};
}

static unsigned int well_placed(int cpu, enum cpmu_kind kind)
{
	return hweight32(of_kind(cpu, matching(cpu, cpmu_lease_well_placed),
				 kind));
}

/* Returns false if the kernel's driver had less to give than we reckoned. */
static bool take_missing(struct cpmu_inventory *inventory, int cpu,
			 enum cpmu_kind kind, const struct cpmu_room *plan)
{
	unsigned int have = well_placed(cpu, kind);

	/* A new lease makes the kernel place all again, by their selectors. */
	if (have < plan->of[kind] && attached(cpu))
		cpmu_cpu_idle_spares(cpu);
	for (; have < plan->of[kind]; have++)
		if (take(inventory, cpu, kind))
			return false;
	return true;
}

static void give_back_excess(int cpu, const struct cpmu_room *plan)
{
	u32 good = matching(cpu, cpmu_lease_well_placed);
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++) {
		u32 slots = of_kind(cpu, good, kind);

		if (hweight32(slots) > plan->of[kind])
			give_back(cpu, slots,
				  hweight32(slots) - plan->of[kind]);
	}
}

bool cpmu_inventory_fill(struct cpmu_inventory *inventory, int cpu,
			 const struct cpmu_order *order,
			 struct cpmu_capacity *capacity)
{
	struct cpmu_capacity best;
	struct cpmu_room plan;
	u32 misplaced;

	give_back_all(cpu, (taken(cpu) & ~attached(cpu)) |
				   matching(cpu, cpmu_lease_lost));
	if (order->fresh)
		inventory->no_cycle_counter = false;

	*capacity = assess(inventory, cpu, order);
	plan = cpmu_plan(&order->wish, capacity, order->eager);
	if (!take_missing(inventory, cpu, CPMU_KIND_CYCLES, &plan)) {
		inventory->no_cycle_counter = true;
		capacity->cycles = false;
		plan = cpmu_plan(&order->wish, capacity, order->eager);
	}

	/* A misplaced lease goes last, so that its owner can move with no gap. */
	give_back_excess(cpu, &plan);
	misplaced = taken(cpu) & ~matching(cpu, cpmu_lease_well_placed);
	if (!take_missing(inventory, cpu, CPMU_KIND_PAIR, &plan) ||
	    !take_missing(inventory, cpu, CPMU_KIND_GENERAL, &plan))
		capacity->counters = programmable(cpu, taken(cpu) & ~misplaced);
	give_back_all(cpu, misplaced);

	best = *capacity;
	best.counters = cpmu_budget(inventory->shape.counters,
				    order->max_counters);
	plan = cpmu_plan(&order->wish, &best, false);
	return cpmu_programmable(&plan) > cpmu_inventory_held(cpu);
}
