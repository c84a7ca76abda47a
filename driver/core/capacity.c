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

void cpmu_demand_change(struct cpmu_demand *demand,
			const struct cpmu_claim *claim, int change)
{
	demand->events[claim->kind] += change;
	demand->needing_general[claim->general] += change;
	demand->needing_pairs[claim->pairs] += change;
}

static unsigned int highest_used(const u32 *histogram, unsigned int last)
{
	while (last && !histogram[last])
		last--;
	return last;
}

void cpmu_wish_add(struct cpmu_wish *wish, const struct cpmu_demand *demand)
{
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++)
		wish->events[kind] += demand->events[kind];
	wish->general = larger(wish->general,
			       highest_used(demand->needing_general,
					    CPMU_MAX_COUNTERS));
	wish->pairs = larger(wish->pairs, highest_used(demand->needing_pairs,
						       CPMU_MAX_COUNTERS / 2));
}

unsigned int cpmu_budget(unsigned int free, unsigned int limit)
{
	if (limit)
		return smaller(free, limit);
	return free > 1 ? free - 1 : free;
}

/*
 * A pair cannot be lent to other events, so where there are pairs, the group
 * with the most of them and the one with the most other events share the CPU.
 */
bool cpmu_admit(struct cpmu_claim *claim, const struct cpmu_room *need,
		const struct cpmu_wish *wish,
		const struct cpmu_capacity *capacity)
{
	unsigned int general = cpmu_general_need(need, capacity->cycles);
	unsigned int pairs = need->of[CPMU_KIND_PAIR];
	unsigned int all_pairs = larger(pairs, wish->pairs);
	unsigned int all_general = all_pairs ? larger(general, wish->general) :
					       general;

	if (all_general + 2 * all_pairs > capacity->counters)
		return false;
	claim->general = general;
	claim->pairs = pairs;
	return true;
}

struct cpmu_room cpmu_plan(const struct cpmu_wish *wish,
			   const struct cpmu_capacity *capacity, bool eager)
{
	bool cycles = capacity->cycles && wish->events[CPMU_KIND_CYCLES];
	u64 want_pairs = wish->events[CPMU_KIND_PAIR];
	u64 want_general = (u64)wish->events[CPMU_KIND_GENERAL] +
			   wish->events[CPMU_KIND_CYCLES] - cycles;
	unsigned int left = capacity->counters, general, pairs;
	struct cpmu_room plan;

	/* First what lets each group run at all, then shares by demand. */
	pairs = smaller(wish->pairs, left / 2);
	left -= 2 * pairs;
	general = smaller(wish->general, left);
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

	plan.of[CPMU_KIND_GENERAL] = general;
	plan.of[CPMU_KIND_PAIR] = pairs;
	plan.of[CPMU_KIND_CYCLES] = cycles || (capacity->cycles && eager);
	return plan;
}
