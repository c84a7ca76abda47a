/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many counters of each kind to lease. Each open event has a need, all needs
 * together are the demand, and the capacity is what we can have on a CPU.
 */
#ifndef CPMU_CORE_CAPACITY_H
#define CPMU_CORE_CAPACITY_H

#include "group.h"

/* In programmable counters, of which a pair takes two. */
struct cpmu_capacity {
	u8 counters; /* the most that a group may need */
	u8 share; /* the most to take if no group needs more */
	u8 modest; /* the same, if our events would rotate anyway */
	bool cycles;
};

/*
 * An open event. A CPU runs one task at a time, so what counts of a task's event
 * is its depth: how many of its kind that task had, with it. Other events have 0.
 */
struct cpmu_need {
	u8 kind;
	u8 general, pairs; /* what its group needed when it joined */
	bool pinned;
	u8 depth, pinned_depth; /* at most CPMU_MAX_COUNTERS */
};

struct cpmu_tally {
	u32 of_tasks;
	u32 at_depth[CPMU_MAX_COUNTERS + 1];
};

/* Needs, kept so that any one can be taken out again. It starts zeroed. */
struct cpmu_needs {
	struct cpmu_tally all[CPMU_NR_KINDS], pinned[CPMU_NR_KINDS];
	u32 needing_general[CPMU_MAX_COUNTERS + 1];
	u32 needing_pairs[CPMU_MAX_COUNTERS / 2 + 1];
};

struct cpmu_crowd {
	u32 of_cpu, of_tasks;
	u8 deepest;
};

/* What a CPU must offer to meet some needs. It starts zeroed. */
struct cpmu_demand {
	struct cpmu_crowd all[CPMU_NR_KINDS], pinned[CPMU_NR_KINDS];
	u8 general, pairs; /* the most that one group needs */
};

/* The leases to hold, and how many of them must not give way. */
struct cpmu_leases {
	struct cpmu_by_kind all, firm;
};

/* @change is 1 or -1. */
void cpmu_needs_change(struct cpmu_needs *needs, const struct cpmu_need *need,
		       int change);

void cpmu_needs_sum(struct cpmu_demand *demand, const struct cpmu_needs *needs);

/*
 * What we can have of @free programmable counters. Without a @limit, one is left
 * for others. Our events that rotate leave them @room.
 */
struct cpmu_capacity cpmu_capacity_of(unsigned int free, unsigned int limit,
				      unsigned int room);

/* Whether @group can be served along with @demand. If so, fills in its part of @need. */
bool cpmu_admit(struct cpmu_need *need, const struct cpmu_by_kind *group,
		const struct cpmu_demand *demand,
		const struct cpmu_capacity *capacity);

struct cpmu_leases cpmu_leases_for(const struct cpmu_demand *demand,
				   const struct cpmu_capacity *capacity);

static inline unsigned int
cpmu_programmable(const struct cpmu_by_kind *counters)
{
	return counters->of[CPMU_KIND_GENERAL] +
	       2 * counters->of[CPMU_KIND_PAIR];
}

#endif /* CPMU_CORE_CAPACITY_H */
