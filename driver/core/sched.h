/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which groups have a CPU's counters.
 *
 * The groups that are on the counters are the hand. The others wait in one of
 * two piles: those that are owed a turn in this round, and those that have had
 * it. When the first pile runs out, a new round begins and all are owed again.
 *
 * The scheduler only decides. Its caller serialises the calls, and makes the
 * hardware follow @owner. What runs at every context switch is inline.
 */
#ifndef CPMU_CORE_SCHED_H
#define CPMU_CORE_SCHED_H

#include "group.h"
#include "random.h"

/* Fixed groups are still taken past this limit, while they find counters. */
#define CPMU_MAX_GROUPS 256
#define CPMU_PILE_SIZE (CPMU_MAX_GROUPS + CPMU_MAX_COUNTERS)

struct cpmu_pile {
	unsigned long size;
	struct cpmu_group *groups[CPMU_PILE_SIZE];
};

/* It starts zeroed. */
struct cpmu_sched {
	/* Sets of counters */
	u32 usable;
	u32 free;
	u32 held; /* by fixed groups and the favoured one */
	u32 firm; /* the caller's: those that it does not expect to lose */
	u32 of_kind[CPMU_NR_KINDS];
	u32 serves[CPMU_NR_KINDS]; /* general counters can also count cycles */

	u32 nr_groups;
	u32 nr_cpu_wide; /* the caller's: if there are any, see precedence.h */
	u32 alternated; /* the caller's, but zeroed when alternating ends */
	u16 alternating; /* for so many more slices */
	bool tasks_turn; /* while alternating */
	bool moved; /* set when groups other than the caller's change places */
	bool shuffle; /* the caller's: the next round starts with any groups */
	bool lone_cycles; /* a group has come that fits on a cycle counter */
	struct cpmu_group *favoured;
	struct cpmu_random random;
	struct cpmu_member *owner[CPMU_MAX_COUNTERS];
	struct cpmu_pile piles[2]; /* by struct cpmu_group's @owed */
};

void cpmu_sched_add_counter(struct cpmu_sched *sched, unsigned int counter,
			    enum cpmu_kind kind);
void cpmu_sched_remove_counter(struct cpmu_sched *sched, unsigned int counter);

/* Returns -EAGAIN for a fixed group with no room, and past the limit. */
int cpmu_sched_add(struct cpmu_sched *sched, struct cpmu_group *group);

/* Takes @member out of its group. The group leaves with its last member. */
void cpmu_sched_remove_member(struct cpmu_sched *sched,
			      struct cpmu_member *member);

/* Gives free counters to waiting groups. */
void cpmu_sched_fill(struct cpmu_sched *sched);

/* Ends a slice, and deals the next hand. Returns true if a round began. */
bool cpmu_sched_deal(struct cpmu_sched *sched);

bool cpmu_sched_fits(const struct cpmu_sched *sched,
		     const struct cpmu_group *group, u32 set);

/* Ends the turn of the groups that are on @counters. */
void cpmu_sched_lift(struct cpmu_sched *sched, u32 counters);

/* The favoured group rotates from now on. */
void cpmu_sched_demote(struct cpmu_sched *sched);

static inline unsigned long cpmu_sched_waiting(const struct cpmu_sched *sched)
{
	return sched->piles[0].size + sched->piles[1].size;
}

/* Whether dealing can change anything. */
static inline bool cpmu_sched_rotates(const struct cpmu_sched *sched)
{
	return (cpmu_sched_waiting(sched) &&
		(sched->usable & ~sched->held || sched->favoured)) ||
	       sched->alternating;
}

/* The counters that have an owner. */
static inline u32 cpmu_sched_owned(const struct cpmu_sched *sched)
{
	return sched->usable & ~sched->free;
}

/* Those of them that the next deal gives out again. */
static inline u32 cpmu_sched_rotating(const struct cpmu_sched *sched)
{
	return cpmu_sched_owned(sched) & ~sched->held;
}

/* Who has @counter, or NULL. */
static inline struct cpmu_member *
cpmu_sched_owner(const struct cpmu_sched *sched, unsigned int counter)
{
	return cpmu_sched_owned(sched) >> counter & 1 ? sched->owner[counter] :
							NULL;
}

/* Takes the lowest counter out of a set that is not empty. */
static inline unsigned int cpmu_pop_counter(u32 *set)
{
	unsigned int counter = __builtin_ctz(*set);

	*set &= *set - 1;
	return counter;
}

static __always_inline void cpmu_group_seat(struct cpmu_group *group,
					    struct cpmu_group **seat)
{
	*seat = group;
	group->seat = seat;
}

static __always_inline struct cpmu_pile *
cpmu_pile_of(struct cpmu_sched *sched, const struct cpmu_group *group)
{
	return group->owed ? &sched->piles[1] : &sched->piles[0];
}

static __always_inline void cpmu_sched_pile(struct cpmu_sched *sched,
					    struct cpmu_group *group)
{
	struct cpmu_pile *pile = cpmu_pile_of(sched, group);

	cpmu_group_seat(group, &pile->groups[pile->size++]);
}

static __always_inline void cpmu_sched_unpile(struct cpmu_sched *sched,
					      struct cpmu_group *group)
{
	struct cpmu_pile *pile = cpmu_pile_of(sched, group);

	cpmu_group_seat(pile->groups[--pile->size], group->seat);
}

/* Records that @group leaves only @free, and whether a deal may move it. */
static __always_inline void cpmu_sched_take(struct cpmu_sched *sched,
					    struct cpmu_group *group, u32 free)
{
	u32 counters = sched->free & ~free;

	sched->free = free;
	if (likely(group->role == CPMU_ROLE_ROTATING))
		return;
	if (group->role == CPMU_ROLE_FAVOURED) {
		sched->lone_cycles = true;
		if (group->demoted || sched->favoured)
			return;
		sched->favoured = group;
	}
	sched->held |= counters;
}

static __always_inline void cpmu_sched_release(struct cpmu_sched *sched,
					       struct cpmu_group *group,
					       u32 counters)
{
	sched->free |= counters;
	if (likely(group->role == CPMU_ROLE_ROTATING))
		return;
	sched->held &= ~counters;
	if (sched->favoured == group)
		sched->favoured = NULL;
}

/* The counters of @set that suit @member best. */
static __always_inline u32 cpmu_sched_choice(const struct cpmu_sched *sched,
					     const struct cpmu_member *member,
					     u32 set)
{
	u32 own_kind = set & sched->of_kind[member->kind];

	return likely(own_kind) ? own_kind : set & sched->serves[member->kind];
}

/*
 * The rest take a group's @members, and whether there is known to be a @lone one.
 * That is a constant, and lets the compiler drop the loops.
 */

/* Gives a returning group exactly the counters that it had, if they are free. */
static __always_inline bool cpmu_sched_reclaim(struct cpmu_sched *sched,
					       struct cpmu_group *group,
					       struct cpmu_member *members,
					       bool lone)
{
	struct cpmu_member *member = members;
	u32 free = sched->free;

	do {
		unsigned int counter = member->counter;

		if (!(cpmu_sched_choice(sched, member, free) >> counter & 1))
			return false;
		free &= ~(1U << counter);
		sched->owner[counter] = member;
		member = member->next;
	} while (!lone && member);

	cpmu_sched_take(sched, group, free);
	return true;
}

/*
 * The first thing that cpmu_sched_add() tries: to put a known group back where it
 * was, on its counters or in its pile. That moves no other group.
 */
static __always_inline bool cpmu_sched_put_back(struct cpmu_sched *sched,
						struct cpmu_group *group,
						struct cpmu_member *members,
						bool lone)
{
	u32 nr_groups = sched->nr_groups;

	if (group->on) {
		if (nr_groups >= CPMU_MAX_GROUPS ||
		    !cpmu_sched_reclaim(sched, group, members, lone))
			return false;
	} else {
		/* Any other role gives it a right to a counter. */
		if (nr_groups >= CPMU_MAX_GROUPS ||
		    group->role != CPMU_ROLE_ROTATING)
			return false;
		cpmu_sched_pile(sched, group);
	}
	sched->nr_groups = nr_groups + 1;
	return true;
}

static __always_inline u32 cpmu_counters_of(const struct cpmu_member *member,
					    bool lone)
{
	u32 counters = 0;

	do {
		counters |= 1U << member->counter;
		member = member->next;
	} while (!lone && member);
	return counters;
}

/* Takes out a whole group, and leaves it ready to be put back. */
static __always_inline void cpmu_sched_remove(struct cpmu_sched *sched,
					      struct cpmu_group *group,
					      const struct cpmu_member *members,
					      bool lone)
{
	if (group->on)
		cpmu_sched_release(sched, group,
				   cpmu_counters_of(members, lone));
	else
		cpmu_sched_unpile(sched, group);
	sched->nr_groups--;
}

#endif /* CPMU_CORE_SCHED_H */
