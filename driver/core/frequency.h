/* SPDX-License-Identifier: GPL-2.0-only */
/* Frequency mode: the period that gives the rate of samples asked for. */
#ifndef CPMU_CORE_FREQUENCY_H
#define CPMU_CORE_FREQUENCY_H

#include "types.h"

/* It starts zeroed. */
struct cpmu_frequency {
	u64 last_sample; /* 0 before the first */
	bool settled;
};

/* Call it at each sample, with the time in nanoseconds. Returns the period. */
u64 cpmu_frequency_adjust(struct cpmu_frequency *frequency, u64 period, u64 now,
			  u64 hertz);

#endif /* CPMU_CORE_FREQUENCY_H */
