/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A task's counting leader is settled if it has no siblings but those that it
 * carries. Gathering its groups again would find nothing new, so they stay formed
 * while the task is away, and go back where they were.
 */
#ifndef CPMU_SETTLED_H
#define CPMU_SETTLED_H

#include "../engine/cpu.h"

/* After its groups have been gathered and scheduled. It had @left then, or is new. */
void cpmu_try_to_settle(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			u64 left);

static inline void cpmu_unsettle(struct cpmu_event *leader)
{
	leader->settled = false;
	leader->lone = false;
}

/* In add(). Its clock stands still over a switch, but not while it is disabled. */
static __always_inline bool cpmu_still_settled(const struct cpmu_event *leader,
					       const struct perf_event *event,
					       unsigned int nr_carried)
{
	return cpmu_nr_siblings(event) == nr_carried &&
	       cpmu_event_stamp(event) == leader->reported_at;
}

/* As cpmu_group_add(). If it returns false, it has done nothing. */
bool cpmu_settled_add(struct cpmu_cpu *cpu, struct cpmu_event *leader);

/* As cpmu_group_del(). */
void cpmu_settled_del(struct cpmu_cpu *cpu, struct cpmu_event *leader,
		      u64 time);

#endif /* CPMU_SETTLED_H */
