/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which groups have a CPU's counters.
 *
 * The groups that are on the counters are the hand. The others wait in one of
 * two piles: the deck, if they are owed a turn in this round, or the discards.
 * When the deck runs out, the piles change places and a new round begins.
 *
 * The scheduler only decides. Its caller serialises the calls, and makes the
 * hardware follow @owner.
 */
#ifndef CPMU_CORE_SCHED_H
#define CPMU_CORE_SCHED_H

#include "group.h"
#include "random.h"

/* Fixed groups are still taken past this limit, while they find counters. */
#define CPMU_MAX_GROUPS 256
#define CPMU_PILE_SIZE (CPMU_MAX_GROUPS + CPMU_MAX_COUNTERS)

/* It starts zeroed. */
struct cpmu_sched {
	/* Sets of counters */
	u32 usable;
	u32 free;
	u32 held; /* by fixed groups and the favoured one */
	u32 of_kind[CPMU_NR_KINDS];
	u32 serves[CPMU_NR_KINDS]; /* general counters can also count cycles */

	u32 nr_groups;
	u32 nr_cpu_wide;
	u32 nr_piled[2];
	u8 deck; /* which pile that is */
	bool moved; /* set when groups other than the caller's change places */
	bool lone_cycles; /* a group has come that fits on a cycle counter */
	bool has_gaps; /* see gaps.h */
	u64 ticket;
	struct cpmu_group *favoured;
	struct cpmu_random random;
	struct cpmu_member *owner[CPMU_MAX_COUNTERS];
	struct cpmu_group *piles[2][CPMU_PILE_SIZE];
};

void cpmu_sched_add_counter(struct cpmu_sched *sched, unsigned int counter,
			    enum cpmu_kind kind);
void cpmu_sched_remove_counter(struct cpmu_sched *sched, unsigned int counter);

/* Returns -EAGAIN for a fixed group with no room, and past the limit. */
int cpmu_sched_add(struct cpmu_sched *sched, struct cpmu_group *group);

/* Takes @member out of its group. The group leaves with its last member. */
void cpmu_sched_remove(struct cpmu_sched *sched, struct cpmu_member *member);

/* Gives free counters to waiting groups. */
void cpmu_sched_fill(struct cpmu_sched *sched, bool cpu_wide_only);

/* Ends a slice, and deals the next hand. Returns true if a round began. */
bool cpmu_sched_deal(struct cpmu_sched *sched);

static inline unsigned int cpmu_sched_waiting(const struct cpmu_sched *sched)
{
	return sched->nr_piled[0] + sched->nr_piled[1];
}

/* Whether dealing can change anything. */
static inline bool cpmu_sched_rotates(const struct cpmu_sched *sched)
{
	return cpmu_sched_waiting(sched) &&
	       (sched->usable & ~sched->held || sched->favoured);
}

static inline void cpmu_group_seat(struct cpmu_group *group,
				   struct cpmu_group **seat)
{
	*seat = group;
	group->seat = seat;
}

static inline void cpmu_sched_pile(struct cpmu_sched *sched,
				   struct cpmu_group *group)
{
	unsigned int pile = group->pile;

	cpmu_group_seat(group, &sched->piles[pile][sched->nr_piled[pile]++]);
}

static inline void cpmu_sched_unpile(struct cpmu_sched *sched,
				     struct cpmu_group *group)
{
	unsigned int pile = group->pile;

	cpmu_group_seat(sched->piles[pile][--sched->nr_piled[pile]],
			group->seat);
}

/* Records that @group has @counters, and whether a deal leaves it there. */
static inline void cpmu_sched_take(struct cpmu_sched *sched,
				   struct cpmu_group *group, u32 counters)
{
	sched->free &= ~counters;
	if (group->role == CPMU_ROLE_ROTATING)
		return;
	if (group->role == CPMU_ROLE_FAVOURED) {
		if (group->demoted || sched->favoured)
			return;
		sched->favoured = group;
	}
	sched->held |= counters;
}

static inline void cpmu_sched_release(struct cpmu_sched *sched,
				      struct cpmu_group *group, u32 counters)
{
	sched->free |= counters;
	if (group->role == CPMU_ROLE_ROTATING)
		return;
	sched->held &= ~counters;
	if (sched->favoured == group)
		sched->favoured = NULL;
}

/* Who has @counter, or NULL. */
static inline struct cpmu_member *
cpmu_sched_owner(const struct cpmu_sched *sched, unsigned int counter)
{
	return (sched->usable & ~sched->free) >> counter & 1 ?
		       sched->owner[counter] :
		       NULL;
}

/* Takes the lowest counter out of a set that is not empty. */
static inline unsigned int cpmu_pop_counter(u32 *set)
{
	unsigned int counter = __builtin_ctz(*set);

	*set &= *set - 1;
	return counter;
}

#endif /* CPMU_CORE_SCHED_H */
