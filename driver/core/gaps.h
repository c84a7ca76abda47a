/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scheduler's short cut for a context switch.
 *
 * A group steps out by leaving a gap where it was, on its counter or in its pile,
 * and takes a ticket. If nothing else has happened to the scheduler when it comes
 * back, the ticket is still good and it fills the gap again. Whatever else happens
 * first closes the gaps, which voids all tickets; it never looks at the groups
 * that left them, for those may be on another CPU by then, or freed.
 *
 * It is for a group of one member that is not cpu_wide.
 */
#ifndef CPMU_CORE_GAPS_H
#define CPMU_CORE_GAPS_H

#include "sched.h"

/* No two schedulers that a group can visit may have the same @number. */
static inline void cpmu_sched_number(struct cpmu_sched *sched, u16 number)
{
	sched->ticket = (number + 1ULL) << 48 | sched->deck;
}

static inline void cpmu_sched_step_off_counter(struct cpmu_sched *sched,
					       struct cpmu_group *group,
					       const struct cpmu_member *member)
{
	sched->owner[member->counter] = NULL;
	sched->has_gaps = true;
	group->ticket = sched->ticket;
}

static inline void cpmu_sched_step_off_pile(struct cpmu_sched *sched,
					    struct cpmu_group *group)
{
	*group->seat = NULL;
	sched->has_gaps = true;
	group->ticket = sched->ticket;
}

/* If not, the group comes back through cpmu_sched_add(). */
static inline bool cpmu_sched_ticket_is_good(const struct cpmu_sched *sched,
					     const struct cpmu_group *group)
{
	return group->ticket == sched->ticket;
}

static inline void cpmu_sched_step_on_counter(struct cpmu_sched *sched,
					      struct cpmu_member *member)
{
	sched->owner[member->counter] = member;
}

static inline void cpmu_sched_step_on_pile(struct cpmu_group *group)
{
	*group->seat = group;
}

/* Whether there are groups, and all have stepped out. */
bool cpmu_sched_is_deserted(const struct cpmu_sched *sched);

void cpmu_sched_sweep(struct cpmu_sched *sched);

/* Adding and removing do this first. Other callers of the scheduler must. */
static inline void cpmu_sched_close_gaps(struct cpmu_sched *sched)
{
	if (sched->has_gaps)
		cpmu_sched_sweep(sched);
}

#endif /* CPMU_CORE_GAPS_H */
