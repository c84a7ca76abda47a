/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The variation between an event's slices: see enum custom_pmu_companion, and
 * docs/accuracy.md for the method. A gap is the time that an event spends off
 * the counters between two of its slices.
 */
#ifndef CPMU_CORE_SPREAD_H
#define CPMU_CORE_SPREAD_H

#include "../events/types.h"

/* The first slices of all an event's threads, which share it without a lock. */
struct cpmu_family {
	u64 count, time;
};

/* Events and time, from the middle of one slice to the middle of a later one. */
struct cpmu_stretch {
	u64 seen, on;
	u64 missed, off; /* in the gaps, judged by the slices on either side */
};

/* It starts zeroed. */
struct cpmu_spread {
	/* What the companions report. These only rise. */
	u64 slices, low, high;

	u64 carry; /* in neither @low nor @high yet */
	struct {
		u64 count, time, end, rate;
		s64 step; /* to its rate from that of the slice before */
		u64 unrest; /* the smaller of that step and the one before */
	} last;
	struct cpmu_stretch block, past;
	u64 gap_weight; /* for the last block's share */
	u64 imbalance; /* the sum of the blocks' terms */
};

/* Adds a slice of @count events in @time, up to @now on the event's clock. */
void cpmu_spread_add(struct cpmu_spread *spread, u64 count, u64 time, u64 now,
		     struct cpmu_family *family);

#endif /* CPMU_CORE_SPREAD_H */
