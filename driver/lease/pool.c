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

static bool is_firm(const struct cpmu_lease *lease)
{
	return READ_ONCE(lease->firm);
}

static bool is_starved(const struct cpmu_lease *lease)
{
	return READ_ONCE(lease->starved);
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

unsigned int cpmu_pool_firm(int cpu)
{
	return programmable(cpu, matching(cpu, is_firm));
}

unsigned int cpmu_pool_starved(int cpu)
{
	return programmable(cpu, matching(cpu, is_starved));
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

void cpmu_pool_set_leaving(int cpu, bool leaving)
{
	user->set_leaving(cpu, leaving);
}

static int take(struct cpmu_pool *pool, int cpu, enum cpmu_kind kind, bool firm)
{
	u32 empty = ~taken(cpu);
	unsigned int slot;
	int err;

	if (!empty)
		return -EBUSY;

	/* So that a migrating task finds each sort in the same slots. */
	slot = kind == CPMU_KIND_GENERAL && !firm ? __ffs(empty) : __fls(empty);
	err = cpmu_lease_take(user->slot(cpu, slot), cpu, kind, firm,
			      pool->shape.width, user->overflow);
	if (!err)
		user->attach(cpu, slot);
	return err;
}

/* What we could have. We give up nothing because others have taken the spare. */
static struct cpmu_capacity assess(struct cpmu_pool *pool, int cpu,
				   const struct cpmu_pool_request *request)
{
	unsigned int all = pool->shape.counters, free, starved, held;
	struct cpmu_capacity capacity;
	struct cpmu_footprint others;

	if (cpmu_lender_survey(&pool->lender, cpu, user->overflow, &others))
		return (struct cpmu_capacity){};

	WRITE_ONCE(pool->others, others.counters);
	starved = cpmu_pool_starved(cpu);
	free = all - min(all, others.counters + starved);
	capacity = cpmu_capacity_of(free, request->max_counters, request->room);

	held = programmable(cpu, taken(cpu) & ~matching(cpu, is_starved));
	if (!request->fresh && min(held, free) > capacity.counters) {
		capacity.counters = min(held, free);
		capacity.share = capacity.counters;
	}
	capacity.cycles = pool->shape.cycles && !pool->no_cycle_counter &&
			  !others.cycles;
	return capacity;
}

/* The leases of one sort that can serve. */
static u32 sound(int cpu, enum cpmu_kind kind, bool firm)
{
	u32 slots = matching(cpu, cpmu_lease_well_placed) &
		    ~matching(cpu, is_starved);

	slots &= firm ? matching(cpu, is_firm) : ~matching(cpu, is_firm);
	return of_kind(cpu, slots, kind);
}

static unsigned int wanted_of(const struct cpmu_leases *wanted,
			      enum cpmu_kind kind, bool firm)
{
	return firm ? wanted->firm.of[kind] :
		      wanted->all.of[kind] - wanted->firm.of[kind];
}

static bool take_sort(struct cpmu_pool *pool, int cpu, enum cpmu_kind kind,
		      bool firm, unsigned int wanted)
{
	unsigned int have = hweight32(sound(cpu, kind, firm));

	/* A new lease makes the kernel place all again, by their selectors. */
	if (have < wanted && user->attached(cpu))
		user->idle_spares(cpu);
	for (; have < wanted; have++)
		if (take(pool, cpu, kind, firm))
			return false;
	return true;
}

/* Returns false if the kernel's driver had less to give than we reckoned. */
static bool take_missing(struct cpmu_pool *pool, int cpu, enum cpmu_kind kind,
			 const struct cpmu_leases *wanted)
{
	return take_sort(pool, cpu, kind, true,
			 wanted_of(wanted, kind, true)) &&
	       take_sort(pool, cpu, kind, false,
			 wanted_of(wanted, kind, false));
}

static void give_back_excess(int cpu, enum cpmu_kind kind,
			     const struct cpmu_leases *wanted)
{
	int firm;

	for (firm = false; firm <= true; firm++) {
		unsigned int keep = wanted_of(wanted, kind, firm);
		u32 slots = sound(cpu, kind, firm);

		if (hweight32(slots) > keep)
			give_back(cpu, slots, hweight32(slots) - keep);
	}
}

/*
 * We hold on to a starved general counter, or the kernel's driver would lend us
 * the same one again. There is no other cycle counter to hope for.
 */
static void give_back_useless(struct cpmu_pool *pool, int cpu)
{
	u32 starved = of_kind(cpu, matching(cpu, is_starved), CPMU_KIND_CYCLES);

	if (starved)
		pool->no_cycle_counter = true;
	give_back_all(cpu, starved | (taken(cpu) & ~user->attached(cpu)) |
				   matching(cpu, cpmu_lease_lost));
}

/* Whether we would hold more if nobody else used the counters. */
static bool could_use_more(const struct cpmu_pool *pool, int cpu,
			   const struct cpmu_pool_request *request, bool cycles)
{
	struct cpmu_capacity best = cpmu_capacity_of(pool->shape.counters,
						     request->max_counters, 0);
	struct cpmu_leases wanted;

	best.cycles = cycles;
	wanted = cpmu_leases_for(&request->demand, &best);
	return cpmu_programmable(&wanted.all) > cpmu_pool_held(cpu);
}

/* When one sort of lease replaces the other, its owner can then move with no gap. */
static bool can_take_first(const struct cpmu_pool *pool, int cpu,
			   const struct cpmu_leases *wanted)
{
	unsigned int held = programmable(cpu, taken(cpu));

	return held + pool->others < pool->shape.counters &&
	       hweight32(of_kind(cpu, taken(cpu), CPMU_KIND_GENERAL)) <=
		       wanted->all.of[CPMU_KIND_GENERAL];
}

static void fill_once(struct cpmu_pool *pool, int cpu,
		      const struct cpmu_pool_request *request,
		      struct cpmu_capacity *capacity)
{
	struct cpmu_leases wanted;
	u32 misplaced;

	*capacity = assess(pool, cpu, request);
	wanted = cpmu_leases_for(&request->demand, capacity);

	give_back_excess(cpu, CPMU_KIND_CYCLES, &wanted);
	if (!take_missing(pool, cpu, CPMU_KIND_CYCLES, &wanted)) {
		pool->no_cycle_counter = true;
		capacity->cycles = false;
		wanted = cpmu_leases_for(&request->demand, capacity);
	}

	/* A misplaced lease goes last, so that its owner can move with no gap. */
	give_back_excess(cpu, CPMU_KIND_PAIR, &wanted);
	if (!can_take_first(pool, cpu, &wanted))
		give_back_excess(cpu, CPMU_KIND_GENERAL, &wanted);
	misplaced = taken(cpu) & ~matching(cpu, cpmu_lease_well_placed);
	if (!take_missing(pool, cpu, CPMU_KIND_PAIR, &wanted) ||
	    !take_missing(pool, cpu, CPMU_KIND_GENERAL, &wanted))
		capacity->counters = programmable(cpu, taken(cpu) & ~misplaced);
	give_back_all(cpu, misplaced);
	give_back_excess(cpu, CPMU_KIND_GENERAL, &wanted);

	/* With no pinned event left, a starved lease must give way like any other. */
	if (!cpmu_programmable(&wanted.firm))
		give_back_all(cpu, matching(cpu, is_starved) &
					   matching(cpu, is_firm));
}

/* A new lease may turn out to be starved, and then we need another. */
bool cpmu_pool_fill(struct cpmu_pool *pool, int cpu,
		    const struct cpmu_pool_request *request,
		    struct cpmu_capacity *capacity)
{
	u32 starved;

	if (request->fresh)
		pool->no_cycle_counter = false;
	do {
		give_back_useless(pool, cpu);
		starved = matching(cpu, is_starved);
		fill_once(pool, cpu, request, capacity);
	} while (hweight32(matching(cpu, is_starved)) > hweight32(starved));

	return could_use_more(pool, cpu, request, capacity->cycles);
}
