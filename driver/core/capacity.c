// SPDX-License-Identifier: GPL-2.0-only
#include "capacity.h"

static unsigned int smaller(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

static unsigned int larger(unsigned int a, unsigned int b)
{
	return a > b ? a : b;
}

static void tally_change(struct cpmu_tally *tally, unsigned int depth,
			 int change)
{
	tally->at_depth[depth] += change;
	if (depth)
		tally->of_tasks += change;
}

void cpmu_needs_change(struct cpmu_needs *needs, const struct cpmu_need *need,
		       int change)
{
	tally_change(&needs->all[need->kind], need->depth, change);
	if (need->pinned)
		tally_change(&needs->pinned[need->kind], need->pinned_depth,
			     change);
	needs->needing_general[need->general] += change;
	needs->needing_pairs[need->pairs] += change;
}

static unsigned int highest_used(const u32 *histogram, unsigned int last)
{
	while (last && !histogram[last])
		last--;
	return last;
}

static void crowd_add(struct cpmu_crowd *crowd, const struct cpmu_tally *tally)
{
	crowd->of_cpu += tally->at_depth[0];
	crowd->of_tasks += tally->of_tasks;
	crowd->deepest =
		larger(crowd->deepest,
		       highest_used(tally->at_depth, CPMU_MAX_COUNTERS));
}

void cpmu_needs_sum(struct cpmu_demand *demand, const struct cpmu_needs *needs)
{
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++) {
		crowd_add(&demand->all[kind], &needs->all[kind]);
		crowd_add(&demand->pinned[kind], &needs->pinned[kind]);
	}
	demand->general =
		larger(demand->general,
		       highest_used(needs->needing_general, CPMU_MAX_COUNTERS));
	demand->pairs = larger(demand->pairs,
			       highest_used(needs->needing_pairs,
					    CPMU_MAX_COUNTERS / 2));
}

struct cpmu_capacity cpmu_capacity_of(unsigned int free, unsigned int limit,
				      unsigned int room)
{
	struct cpmu_capacity capacity = {};

	if (limit) {
		capacity.share = smaller(free, limit);
		capacity.counters = capacity.share;
	} else {
		/* Of two counters, a group may have both: a ratio needs them. */
		capacity.share = free > 1 ? free - 1 : free;
		capacity.counters = larger(capacity.share, smaller(free, 2));
	}
	capacity.modest = smaller(capacity.share, free - smaller(free, room));
	return capacity;
}

/*
 * A pair cannot be lent to other events, so where there are pairs, the group
 * with the most of them and the one with the most other events share the CPU.
 */
bool cpmu_admit(struct cpmu_need *need, const struct cpmu_by_kind *group,
		const struct cpmu_demand *demand,
		const struct cpmu_capacity *capacity)
{
	unsigned int general = cpmu_general_need(group, capacity->cycles);
	unsigned int pairs = group->of[CPMU_KIND_PAIR];
	unsigned int all_pairs = larger(pairs, demand->pairs);
	unsigned int all_general = all_pairs ?
					   larger(general, demand->general) :
					   general;

	if (all_general + 2 * all_pairs > capacity->counters)
		return false;
	need->general = general;
	need->pairs = pairs;
	return true;
}

/* The counters on which @crowds, one for each kind, would all run at once. */
struct wants {
	u64 general, pairs;
	bool cycles;
};

static u64 at_once(const struct cpmu_crowd *crowd)
{
	return (u64)crowd->of_cpu + smaller(crowd->of_tasks, crowd->deepest);
}

static struct wants wants_of(const struct cpmu_crowd *crowds,
			     bool has_cycle_counter)
{
	u64 cycles = at_once(&crowds[CPMU_KIND_CYCLES]);
	struct wants wants = { .cycles = has_cycle_counter && cycles };

	wants.pairs = at_once(&crowds[CPMU_KIND_PAIR]);
	wants.general = at_once(&crowds[CPMU_KIND_GENERAL]) + cycles -
			wants.cycles;
	return wants;
}

static unsigned int size_of(const struct wants *wants, unsigned int most)
{
	u64 size = wants->general + 2 * wants->pairs;

	return size < most ? size : most;
}

/* Beside the pinned events, the largest group must still be able to run. */
static unsigned int counters_for(const struct cpmu_demand *demand,
				 const struct cpmu_capacity *capacity,
				 const struct wants *all,
				 const struct wants *pinned)
{
	unsigned int largest = demand->general + 2 * demand->pairs;
	unsigned int counters = capacity->share, least;

	if (size_of(all, counters + 1) > counters)
		counters = smaller(counters,
				   larger(capacity->modest,
					  size_of(pinned, counters) +
						  larger(largest, 1)));

	/* The spare counter goes too, if without it some event would never run. */
	least = smaller(size_of(pinned, capacity->counters) + 1,
			size_of(all, capacity->counters));
	return larger(counters,
		      smaller(larger(least, largest), capacity->counters));
}

struct cpmu_leases cpmu_leases_for(const struct cpmu_demand *demand,
				   const struct cpmu_capacity *capacity)
{
	struct wants pinned = wants_of(demand->pinned, capacity->cycles);
	struct wants all = wants_of(demand->all, capacity->cycles);
	unsigned int left = counters_for(demand, capacity, &all, &pinned);
	unsigned int general, pairs;
	struct cpmu_leases leases;

	/* First what lets each group run at all, then shares by demand. */
	pairs = smaller(demand->pairs, left / 2);
	left -= 2 * pairs;
	general = smaller(demand->general, left);
	left -= general;
	while (left) {
		if (left >= 2 && pairs < all.pairs &&
		    pairs * all.general <= general * all.pairs) {
			pairs++;
			left -= 2;
		} else if (general < all.general) {
			general++;
			left--;
		} else {
			break;
		}
	}

	leases.all.of[CPMU_KIND_GENERAL] = general;
	leases.all.of[CPMU_KIND_PAIR] = pairs;
	leases.all.of[CPMU_KIND_CYCLES] = all.cycles;
	leases.firm.of[CPMU_KIND_GENERAL] = pinned.general < general ?
						    pinned.general :
						    general;
	leases.firm.of[CPMU_KIND_PAIR] = pinned.pairs < pairs ? pinned.pairs :
								pairs;
	leases.firm.of[CPMU_KIND_CYCLES] = pinned.cycles;
	return leases;
}
