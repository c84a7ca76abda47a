/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sets that a program enables around regions of its code. A region can be as short
 * as the call that enables the set, and far shorter than a slice. Scaling by time is
 * then fair only if no hand has more of our own work in its time than another.
 */
#ifndef CPMU_REGION_H
#define CPMU_REGION_H

#include "cpu.h"

/* At the end of a pause in which a leader settled. */
void cpmu_region_begin(struct cpmu_cpu *cpu);

/*
 * In add(). To enable a set, the core also adds its task's other events again, all
 * with one @time. Where a pause ends after each, the region begins anew with each.
 */
static __always_inline void
cpmu_region_extend(struct cpmu_cpu *cpu, const struct cpmu_event *ev, u64 time)
{
	/* A carried event is never settled, and may have outlived its clock. */
	if (CPMU_CORE_STOPS_OUR_COUNTERS && ev->settled &&
	    unlikely(cpmu_now_at(ev, time) == cpu->rejoined_at))
		cpu->settled_at = cpu->rejoined_at;
}

#endif /* CPMU_REGION_H */
