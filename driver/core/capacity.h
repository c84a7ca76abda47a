/* SPDX-License-Identifier: GPL-2.0-only */
/* How many counters of each kind to lease, for the events that are open. */
#ifndef CPMU_CORE_CAPACITY_H
#define CPMU_CORE_CAPACITY_H

#include "group.h"

/* What we can have on a CPU. */
struct cpmu_capacity {
	u8 counters; /* programmable ones, of which a pair takes two */
	bool cycles;
};

/* An open event: its kind, and what its group needed when it joined. */
struct cpmu_claim {
	u8 kind;
	u8 general, pairs;
};

/* A sum of claims. It starts zeroed. */
struct cpmu_demand {
	u32 events[CPMU_NR_KINDS];
	u32 needing_general[CPMU_MAX_COUNTERS + 1];
	u32 needing_pairs[CPMU_MAX_COUNTERS / 2 + 1];
};

/* What matters of one or more demands. It starts zeroed. */
struct cpmu_wish {
	u32 events[CPMU_NR_KINDS];
	u8 general, pairs; /* the most that one group needs */
};

/* @change is 1 or -1. */
void cpmu_demand_change(struct cpmu_demand *demand,
			const struct cpmu_claim *claim, int change);

void cpmu_wish_add(struct cpmu_wish *wish, const struct cpmu_demand *demand);

/*
 * How many programmable counters to take of @free. Without a @limit one is left
 * for others, unless it is the only one.
 */
unsigned int cpmu_budget(unsigned int free, unsigned int limit);

/* Whether a group can be served along with @wish. If so, sets @claim's need. */
bool cpmu_admit(struct cpmu_claim *claim, const struct cpmu_room *need,
		const struct cpmu_wish *wish,
		const struct cpmu_capacity *capacity);

/* With @eager, what @wish does not need is taken too, for events to come. */
struct cpmu_room cpmu_plan(const struct cpmu_wish *wish,
			   const struct cpmu_capacity *capacity, bool eager);

static inline unsigned int cpmu_programmable(const struct cpmu_room *room)
{
	return room->of[CPMU_KIND_GENERAL] + 2 * room->of[CPMU_KIND_PAIR];
}

#endif /* CPMU_CORE_CAPACITY_H */
