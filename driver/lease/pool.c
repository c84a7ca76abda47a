// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitops.h>

#include "../core/sched.h"
#include "pool.h"

static const struct cpmu_lease_user *user;

void cpmu_pool_set_user(const struct cpmu_lease_user *engine)
{
	user = engine;
}

static u32 taken(int cpu)
{
	unsigned int slot;
	u32 slots = 0;

	for (slot = 0; slot < CPMU_MAX_COUNTERS; slot++)
		if (user->slot(cpu, slot)->event)
			slots |= BIT(slot);
	return slots;
}

static u32 of_kind(int cpu, u32 slots, enum cpmu_kind kind)
{
	u32 chosen = 0;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		if (READ_ONCE(user->slot(cpu, slot)->kind) == kind)
			chosen |= BIT(slot);
	}
	return chosen;
}

static u32 matching(int cpu, bool (*test)(const struct cpmu_lease *))
{
	u32 slots = taken(cpu), chosen = 0;

	while (slots) {
		unsigned int slot = cpmu_pop_counter(&slots);

		if (test(user->slot(cpu, slot)))
			chosen |= BIT(slot);
	}
	return chosen;
}

static unsigned int programmable(int cpu, u32 slots)
{
	return hweight32(of_kind(cpu, slots, CPMU_KIND_GENERAL)) +
	       2 * hweight32(of_kind(cpu, slots, CPMU_KIND_PAIR));
}

unsigned int cpmu_pool_held(int cpu)
{
	return programmable(cpu, user->attached(cpu));
}

/* Returns @count of the leases in @slots to the kernel's driver. */
static void give_back(int cpu, u32 slots, unsigned int count)
{
	if (!count)
		return;
	for (slots = user->detach(cpu, slots, count); slots;)
		cpmu_lease_return(user->slot(cpu, cpmu_pop_counter(&slots)));
}

static void give_back_all(int cpu, u32 slots)
{
	give_back(cpu, slots, hweight32(slots));
}

void cpmu_pool_clear(int cpu)
{
	give_back_all(cpu, taken(cpu));
}

static int take(struct cpmu_pool *pool, int cpu, enum cpmu_kind kind)
{
	u32 empty = ~taken(cpu);
	unsigned int slot;
	int err;

	if (!empty)
		return -EBUSY;

	/* So that a migrating task finds each kind in the same slots. */
	slot = kind == CPMU_KIND_GENERAL ? __ffs(empty) : __fls(empty);
	err = cpmu_lease_take(user->slot(cpu, slot), cpu, kind,
			      pool->shape.width, user->overflow);
	if (!err)
		user->attach(cpu, slot);
	return err;
}

/* What we could have. We give up nothing because others have taken the spare. */
static struct cpmu_capacity assess(struct cpmu_pool *pool, int cpu,
				   const struct cpmu_pool_request *request)
{
	unsigned int all = pool->shape.counters, counters;
	struct cpmu_footprint others;

	if (cpmu_lender_survey(&pool->lender, cpu, user->overflow, &others))
		return (struct cpmu_capacity){};

	counters = cpmu_capacity_of(all - min(all, others.counters),
				    request->max_counters);
	if (!request->fresh)
		counters = max(counters, cpmu_pool_held(cpu));
	return (struct cpmu_capacity){
		.counters = counters,
		.cycles = pool->shape.cycles && !pool->no_cycle_counter &&
			  !others.cycles,
	};
}

static unsigned int well_placed(int cpu, enum cpmu_kind kind)
{
	return hweight32(of_kind(cpu, matching(cpu, cpmu_lease_well_placed),
				 kind));
}

/* Returns false if the kernel's driver had less to give than we reckoned. */
static bool take_missing(struct cpmu_pool *pool, int cpu, enum cpmu_kind kind,
			 const struct cpmu_by_kind *wanted)
{
	unsigned int have = well_placed(cpu, kind);

	/* A new lease makes the kernel place all again, by their selectors. */
	if (have < wanted->of[kind] && user->attached(cpu))
		user->idle_spares(cpu);
	for (; have < wanted->of[kind]; have++)
		if (take(pool, cpu, kind))
			return false;
	return true;
}

static void give_back_excess(int cpu, const struct cpmu_by_kind *wanted)
{
	u32 good = matching(cpu, cpmu_lease_well_placed);
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++) {
		u32 slots = of_kind(cpu, good, kind);

		if (hweight32(slots) > wanted->of[kind])
			give_back(cpu, slots,
				  hweight32(slots) - wanted->of[kind]);
	}
}

bool cpmu_pool_fill(struct cpmu_pool *pool, int cpu,
		    const struct cpmu_pool_request *request,
		    struct cpmu_capacity *capacity)
{
	struct cpmu_capacity best;
	struct cpmu_by_kind wanted;
	u32 misplaced;

	give_back_all(cpu, (taken(cpu) & ~user->attached(cpu)) |
				   matching(cpu, cpmu_lease_lost));
	if (request->fresh)
		pool->no_cycle_counter = false;

	*capacity = assess(pool, cpu, request);
	wanted = cpmu_leases_for(&request->demand, capacity, request->eager);
	if (!take_missing(pool, cpu, CPMU_KIND_CYCLES, &wanted)) {
		pool->no_cycle_counter = true;
		capacity->cycles = false;
		wanted = cpmu_leases_for(&request->demand, capacity,
					 request->eager);
	}

	/* A misplaced lease goes last, so that its owner can move with no gap. */
	give_back_excess(cpu, &wanted);
	misplaced = taken(cpu) & ~matching(cpu, cpmu_lease_well_placed);
	if (!take_missing(pool, cpu, CPMU_KIND_PAIR, &wanted) ||
	    !take_missing(pool, cpu, CPMU_KIND_GENERAL, &wanted))
		capacity->counters = programmable(cpu, taken(cpu) & ~misplaced);
	give_back_all(cpu, misplaced);

	best = *capacity;
	best.counters = cpmu_capacity_of(pool->shape.counters,
					 request->max_counters);
	wanted = cpmu_leases_for(&request->demand, &best, false);
	return cpmu_programmable(&wanted) > cpmu_pool_held(cpu);
}
