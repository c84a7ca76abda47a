/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The variation between an event's slices: see enum custom_pmu_companion, and
 * docs/accuracy.md for the method. A gap is the time that an event spends off
 * the counters between two of its slices.
 */
#ifndef CPMU_CORE_SPREAD_H
#define CPMU_CORE_SPREAD_H

#include "../../include/uapi/custom_pmu.h"
#include "../events/types.h"

/* The first slices of all an event's threads, which share it without a lock. */
struct cpmu_family {
	u64 count, time;
};

/* Events and time, in some slices and in the gap before each. */
struct cpmu_stretch {
	u64 seen, on;
	u64 missed, off; /* in the gaps, judged by the slices on either side */
};

/* It starts zeroed. */
struct cpmu_spread {
	/* What the companions report. These only rise. */
	u64 slices, low, high;
	u64 summary; /* a carried one's count: the slices and the blind time */

	u64 carry; /* in neither @low nor @high yet */
	struct {
		u64 time, end, rate;
		u64 blind; /* what @summary has of the gap after it */
		u64 step; /* from the slice before, in counts */
		bool rose;
	} last;
	struct cpmu_stretch block, past;
	u64 imbalance; /* the sum of the blocks' terms */

	bool sketched; /* a companion reports the sums */
	u64 sums[CUSTOM_PMU_SKETCH_SUMS];
};

/* Adds a slice of @count events in @time, up to @now on the event's clock. */
void cpmu_spread_add(struct cpmu_spread *spread, u64 count, u64 time, u64 now,
		     struct cpmu_family *family);

/* Accounts at once for turns that were unevenly spread, not some slices later. */
void cpmu_spread_end_block(struct cpmu_spread *spread);

/* The present gap, of which @gap has passed, is too long for slices to judge. */
void cpmu_spread_add_blind(struct cpmu_spread *spread, u64 gap);

/* The present gap, if the slice after it has had @time until @now. */
static inline u64 cpmu_spread_gap(const struct cpmu_spread *spread, u64 time,
				  u64 now)
{
	u64 gap = now - spread->last.end - time;

	return (s64)gap > 0 ? gap : 0;
}

#endif /* CPMU_CORE_SPREAD_H */
