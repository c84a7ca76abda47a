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

void cpmu_needs_change(struct cpmu_needs *needs, const struct cpmu_need *need,
		       int change)
{
	needs->events[need->kind] += change;
	needs->needing_general[need->general] += change;
	needs->needing_pairs[need->pairs] += change;
}

static unsigned int highest_used(const u32 *histogram, unsigned int last)
{
	while (last && !histogram[last])
		last--;
	return last;
}

void cpmu_needs_sum(struct cpmu_demand *demand, const struct cpmu_needs *needs)
{
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++)
		demand->events[kind] += needs->events[kind];
	demand->general =
		larger(demand->general,
		       highest_used(needs->needing_general, CPMU_MAX_COUNTERS));
	demand->pairs = larger(demand->pairs,
			       highest_used(needs->needing_pairs,
					    CPMU_MAX_COUNTERS / 2));
}

unsigned int cpmu_capacity_of(unsigned int free, unsigned int limit)
{
	if (limit)
		return smaller(free, limit);
	return free > 1 ? free - 1 : free;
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

struct cpmu_by_kind cpmu_leases_for(const struct cpmu_demand *demand,
				    const struct cpmu_capacity *capacity,
				    bool eager)
{
	bool cycles = capacity->cycles && demand->events[CPMU_KIND_CYCLES];
	u64 want_pairs = demand->events[CPMU_KIND_PAIR];
	u64 want_general = (u64)demand->events[CPMU_KIND_GENERAL] +
			   demand->events[CPMU_KIND_CYCLES] - cycles;
	unsigned int left = capacity->counters, general, pairs;
	struct cpmu_by_kind wanted;

	/* First what lets each group run at all, then shares by demand. */
	pairs = smaller(demand->pairs, left / 2);
	left -= 2 * pairs;
	general = smaller(demand->general, left);
	left -= general;
	while (left) {
		if (left >= 2 && pairs < want_pairs &&
		    pairs * want_general <= general * want_pairs) {
			pairs++;
			left -= 2;
		} else if (general < want_general || eager) {
			general++;
			left--;
		} else {
			break;
		}
	}

	wanted.of[CPMU_KIND_GENERAL] = general;
	wanted.of[CPMU_KIND_PAIR] = pairs;
	wanted.of[CPMU_KIND_CYCLES] = cycles || (capacity->cycles && eager);
	return wanted;
}
