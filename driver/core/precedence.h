/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scheduler's calls, for a CPU that has CPU-wide groups.
 *
 * Scaling such a group's count is right only if its turns do not depend on which
 * task runs. So these groups are dealt first, as if they were alone, and tasks'
 * groups rotate on the counters that are left. If that shuts one out, the two sides
 * take every other slice, even while the task is away.
 */
#ifndef CPMU_CORE_PRECEDENCE_H
#define CPMU_CORE_PRECEDENCE_H

#include "sched.h"

/* The sides alternate until no group has been shut out for so many slices. */
#define CPMU_ALTERNATING_SLICES 1024

int cpmu_precedence_add(struct cpmu_sched *sched, struct cpmu_group *group);

/* Also after a task has come or gone. */
void cpmu_precedence_fill(struct cpmu_sched *sched);

/* Returns true if the slices may now change their length. */
bool cpmu_precedence_deal(struct cpmu_sched *sched);

/* When the last CPU-wide group has gone. */
static inline void cpmu_precedence_end(struct cpmu_sched *sched)
{
	sched->alternating = 0;
	sched->alternated = 0;
	sched->tasks_turn = false;
}

#endif /* CPMU_CORE_PRECEDENCE_H */
