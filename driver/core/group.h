/* SPDX-License-Identifier: GPL-2.0-only */
/* Groups of events, and the counters that they need. */
#ifndef CPMU_CORE_GROUP_H
#define CPMU_CORE_GROUP_H

#include "../events/encoding.h"

#define CPMU_MAX_COUNTERS 32

/* Numbers of counters, or of events that want one, by kind. */
struct cpmu_by_kind {
	u8 of[CPMU_NR_KINDS];
};

enum cpmu_role {
	CPMU_ROLE_ROTATING,
	CPMU_ROLE_FAVOURED, /* keeps its counter while that starves nobody */
	CPMU_ROLE_FIXED, /* on the counters, or refused */
};

struct cpmu_member {
	struct cpmu_member *next;
	struct cpmu_group *group;
	u8 kind;
	u8 counter; /* the one that it has, or had last */
};

/* A ticket says which pile was the deck, and whether gaps.h's short cut is open. */
#define CPMU_TICKET_DECK 1
#define CPMU_TICKET_VOID 2
#define CPMU_TICKET_SERIAL 4

/* It starts zeroed. */
struct cpmu_group {
	struct cpmu_member *members;
	struct cpmu_by_kind need;
	u8 role;
	/* On its CPU all the time, unlike a task's or a cgroup's group. */
	bool cpu_wide;
	bool patient; /* waits even if it is fixed, as more counters are coming */

	/* The scheduler's. What is kept while the group is away is its place. */
	bool known; /* has a place; clear it for a fresh start */
	bool on;
	bool demoted;
	u8 pile;
	struct cpmu_group **seat; /* in that pile */
	struct cpmu_group *next_resting; /* during a deal */
	u64 ticket; /* from the scheduler that it left last */
};

/* The general counters that @need takes, if @cycles cycle counters are free. */
static inline unsigned int cpmu_general_need(const struct cpmu_by_kind *need,
					     unsigned int cycles)
{
	unsigned int wanted = need->of[CPMU_KIND_CYCLES];

	return need->of[CPMU_KIND_GENERAL] +
	       (wanted > cycles ? wanted - cycles : 0);
}

static inline bool cpmu_fits(const struct cpmu_by_kind *need,
			     const struct cpmu_by_kind *have)
{
	return need->of[CPMU_KIND_PAIR] <= have->of[CPMU_KIND_PAIR] &&
	       cpmu_general_need(need, have->of[CPMU_KIND_CYCLES]) <=
		       have->of[CPMU_KIND_GENERAL];
}

/* Saturates at a number that fits nowhere. */
static inline void cpmu_by_kind_add(struct cpmu_by_kind *numbers,
				    enum cpmu_kind kind)
{
	if (numbers->of[kind] <= CPMU_MAX_COUNTERS)
		numbers->of[kind]++;
}

/* If so, it would be too small once members had left. */
static inline bool cpmu_by_kind_overflowed(const struct cpmu_by_kind *numbers)
{
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++)
		if (numbers->of[kind] > CPMU_MAX_COUNTERS)
			return true;
	return false;
}

/* Only a group that is in no scheduler may be emptied or joined. */
static inline void cpmu_group_empty(struct cpmu_group *group)
{
	struct cpmu_member *member;

	for (member = group->members; member; member = member->next)
		member->group = NULL;
	group->members = NULL;
	group->ticket |= CPMU_TICKET_VOID;
	group->need = (struct cpmu_by_kind){};
}

static inline void cpmu_group_join(struct cpmu_group *group,
				   struct cpmu_member *member)
{
	member->group = group;
	member->next = group->members;
	group->members = member;
	cpmu_by_kind_add(&group->need, member->kind);
}

#endif /* CPMU_CORE_GROUP_H */
