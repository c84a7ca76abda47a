/* SPDX-License-Identifier: GPL-2.0-only */
/* The variation between an event's slices: see enum custom_pmu_companion. */
#ifndef CPMU_CORE_SPREAD_H
#define CPMU_CORE_SPREAD_H

#include "types.h"

/* It starts zeroed. */
struct cpmu_spread {
	/* What the companions report. These only rise. */
	u64 slices, low, high;

	u64 carry; /* in neither @low nor @high yet */
	u64 rate; /* of the last slice, or 0 before the first */
};

/*
 * Adds a slice of @count events in @time. A thread may have only one, so its
 * first is compared with @family_rate, which all the event's threads share
 * without a lock.
 */
void cpmu_spread_add(struct cpmu_spread *spread, u64 count, u64 time,
		     u64 *family_rate);

#endif /* CPMU_CORE_SPREAD_H */
