/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many counters of each kind to lease. Each open event has a need, all needs
 * together are the demand, and the capacity is what we can have on a CPU.
 */
#ifndef CPMU_CORE_CAPACITY_H
#define CPMU_CORE_CAPACITY_H

#include "group.h"

struct cpmu_capacity {
	u8 counters; /* programmable ones, of which a pair takes two */
	bool cycles;
};

/* An open event: its kind, and what its group needed when it joined. */
struct cpmu_need {
	u8 kind;
	u8 general, pairs;
};

/* Needs, kept so that any one can be taken out again. It starts zeroed. */
struct cpmu_needs {
	u32 events[CPMU_NR_KINDS];
	u32 needing_general[CPMU_MAX_COUNTERS + 1];
	u32 needing_pairs[CPMU_MAX_COUNTERS / 2 + 1];
};

/* What a CPU must offer to meet some needs. It starts zeroed. */
struct cpmu_demand {
	u32 events[CPMU_NR_KINDS];
	u8 general, pairs; /* the most that one group needs */
};

/* @change is 1 or -1. */
void cpmu_needs_change(struct cpmu_needs *needs, const struct cpmu_need *need,
		       int change);

void cpmu_needs_sum(struct cpmu_demand *demand, const struct cpmu_needs *needs);

/*
 * How many programmable counters to take of @free. Without a @limit one is left
 * for others, unless it is the only one.
 */
unsigned int cpmu_capacity_of(unsigned int free, unsigned int limit);

/* Whether @group can be served along with @demand. If so, fills in @need. */
bool cpmu_admit(struct cpmu_need *need, const struct cpmu_by_kind *group,
		const struct cpmu_demand *demand,
		const struct cpmu_capacity *capacity);

/* With @eager, what @demand does not need is taken too, for events to come. */
struct cpmu_by_kind cpmu_leases_for(const struct cpmu_demand *demand,
				    const struct cpmu_capacity *capacity,
				    bool eager);

static inline unsigned int
cpmu_programmable(const struct cpmu_by_kind *counters)
{
	return counters->of[CPMU_KIND_GENERAL] +
	       2 * counters->of[CPMU_KIND_PAIR];
}

#endif /* CPMU_CORE_CAPACITY_H */
