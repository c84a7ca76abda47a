// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/clock.h>

#include "region.h"
#include "rotate.h"

static void excuse_set(struct cpmu_event *leader, u64 began, u64 now)
{
	struct cpmu_event *ev;

	/* A pinned set is not scaled, and a BPF reader would see its times fall. */
	if (!leader->settled || leader->event->attr.pinned ||
	    cpmu_now_at(leader, leader->reported_at) != began)
		return;
	leader->excused = now - began;
	leader->lone = false; /* its short way out would overlook that */
	cpmu_for_each_in_set(ev, leader)
		if (ev->counter)
			cpmu_times_go_on(&ev->times, cpmu_time_at(leader, now));
}

/*
 * Enabling takes longer for some hands than for others, and no window includes that
 * work. So this pause is no part of the times of the settled sets that came in it.
 */
static void excuse_pause(struct cpmu_cpu *cpu, u64 began)
{
	u32 owned = cpmu_sched_owned(&cpu->sched);
	u64 now = local_clock();
	struct cpmu_pile *pile;
	unsigned int i;

	while (owned) {
		unsigned int slot = cpmu_pop_counter(&owned);

		excuse_set(cpmu_member_event(cpu->sched.owner[slot]), began,
			   now);
	}
	for (pile = cpu->sched.piles; pile < cpu->sched.piles + 2; pile++)
		for (i = 0; i < pile->size; i++)
			excuse_set(cpmu_group_event(pile->groups[i]), began,
				   now);
}

void cpmu_region_begin(struct cpmu_cpu *cpu)
{
	u64 began = cpu->settled_at;

	cpu->settled_at = 0;
	cpmu_rotate_rejoin(cpu, began);
	excuse_pause(cpu, began);
}
