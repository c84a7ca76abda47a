/* SPDX-License-Identifier: MIT */
/* Parts of a target that went uncounted, and that its times do not show. */
#ifndef CPMU_GAPS_H
#define CPMU_GAPS_H

#include "cpmu.h"

/* Of several, a value names the first. */
enum cpmu_gap {
	CPMU_GAP_EXEC = 1 << 0,
	CPMU_GAP_EVICTION = 1 << 1,
	CPMU_GAP_PAUSE = 1 << 2,
	CPMU_GAP_CPU = 1 << 3,
	CPMU_GAP_THREADS = 1 << 4,
	CPMU_GAP_HIDDEN = 1 << 5,
	CPMU_GAP_CPU_TIME = 1 << 6,
	CPMU_GAP_UNFIT_CPU = 1 << 7,
};

/* Marks @value as incomplete. If it has no count, @gaps become the reason. */
void cpmu_value_mark(struct cpmu_value *value, unsigned int gaps);

#endif /* CPMU_GAPS_H */
