// SPDX-License-Identifier: GPL-2.0-only
#include "gaps.h"

bool cpmu_sched_is_deserted(const struct cpmu_sched *sched)
{
	u32 owned = sched->usable & ~sched->free;
	unsigned int pile, i;

	if (!sched->has_gaps)
		return false;
	while (owned)
		if (sched->owner[cpmu_pop_counter(&owned)])
			return false;
	for (pile = 0; pile < 2; pile++)
		for (i = 0; i < sched->nr_piled[pile]; i++)
			if (sched->piles[pile][i])
				return false;
	return true;
}

static void sweep_counters(struct cpmu_sched *sched)
{
	u32 owned = sched->usable & ~sched->free;
	bool favoured_stays = false;

	while (owned) {
		unsigned int counter = cpmu_pop_counter(&owned);
		const struct cpmu_member *member = sched->owner[counter];

		if (member) {
			favoured_stays |= member->group == sched->favoured;
			continue;
		}
		sched->free |= 1U << counter;
		sched->held &= ~(1U << counter);
		sched->nr_groups--;
	}
	if (!favoured_stays)
		sched->favoured = NULL;
}

static void sweep_pile(struct cpmu_sched *sched, unsigned int pile)
{
	struct cpmu_group **groups = sched->piles[pile];
	u32 size = sched->nr_piled[pile], kept = 0, i;

	while (kept < size && groups[kept])
		kept++;
	for (i = kept; i < size; i++)
		if (groups[i])
			cpmu_group_seat(groups[i], &groups[kept++]);
	sched->nr_piled[pile] = kept;
	sched->nr_groups -= size - kept;
}

/* It takes no longer than the groups took to step out. */
void cpmu_sched_sweep(struct cpmu_sched *sched)
{
	sweep_counters(sched);
	sweep_pile(sched, 0);
	sweep_pile(sched, 1);
	sched->has_gaps = false;
	sched->ticket += CPMU_TICKET_SERIAL;
}
