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

/* It starts zeroed. */
struct cpmu_group {
	struct cpmu_member *members;
	struct cpmu_by_kind need;
	u8 role;
	/* On its CPU all the time, unlike a task's or a cgroup's group. */
	bool cpu_wide;
	bool pinned; /* a fixed group for which there are firm counters */
	bool patient; /* waits even if it is fixed, as more counters are coming */

	/* Its place in the rotation, which it keeps while its task is away. */
	bool known; /* the rest is valid; clear it for a fresh start */
	bool on; /* has counters */
	bool owed; /* has yet to have its turn in this round */
	bool demoted; /* is favoured, but would starve another group */

	struct cpmu_group **seat; /* in its pile, while it waits */
	struct cpmu_group *next; /* in a short-lived list, while in no pile */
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

/* These are for a group that is in no scheduler. It keeps its place. */
static inline void cpmu_group_reset(struct cpmu_group *group)
{
	group->members = NULL;
	group->need = (struct cpmu_by_kind){};
}

static inline void cpmu_group_join(struct cpmu_group *group,
				   struct cpmu_member *member)
{
	member->group = group;
	member->next = group->members;
	group->members = member;
	cpmu_by_kind_add(&group->need, member->kind);

	/* So that the scheduler looks at it afresh, and refuses it. */
	if (group->need.of[member->kind] > CPMU_MAX_COUNTERS)
		group->known = false;
}

#endif /* CPMU_CORE_GROUP_H */
