/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How long slices are, and what they add to their events' spreads. An @age is a
 * time enabled, a @time is by the event's clock, and @now is local_clock().
 */
#ifndef CPMU_SLICES_H
#define CPMU_SLICES_H

#include "cpu.h"

/* Sets the length for the round that the present hand begins. */
void cpmu_draw_slice(struct cpmu_cpu *cpu, u64 now);

/* Returns what is left of the slice, for a group that has no place yet. */
u32 cpmu_draw_first_slice(struct cpmu_cpu *cpu, struct cpmu_event *first,
			  u64 time);

/* Ends @ev's slice with what it has been credited. */
void cpmu_record_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 age);

/*
 * Ticks keep a spread up to date only while its event takes turns. This catches
 * up with a wait or a turn that has not ended, for the subjects of @leader's
 * companions. They have just been credited.
 */
void cpmu_review_spreads(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			 u64 age);

static __always_inline bool cpmu_review_is_due(const struct cpmu_event *leader,
					       u64 age)
{
	return leader->next_companion && unlikely(age >= leader->next_review ||
						  current->flags & PF_EXITING);
}

#endif /* CPMU_SLICES_H */
