/* SPDX-License-Identifier: MIT */
/* From raw counts and times to a scaled count and its 95% interval. */
#ifndef CPMU_ESTIMATE_H
#define CPMU_ESTIMATE_H

#include "cpmu.h"

/* What one descriptor and its companions gained over a stretch of time. */
struct cpmu_reading {
	uint64_t raw;
	uint64_t enabled, running;
	uint64_t slices;
	uint64_t spread_low, spread_high;
	uint64_t blind; /* time in waits that the spread cannot judge */
	uint64_t sums[CPMU_SKETCH_SUMS]; /* signed, and they wrap */
};

/* A sum of readings, each scaled by its own times. It starts zeroed. */
struct cpmu_estimate {
	uint64_t raw, count;
	uint64_t enabled, running;
	uint64_t unseen; /* time enabled of readings that never had a counter */
	uint64_t slices, blind;
	double variance;
	double sums[CPMU_SKETCH_SUMS];
};

/* @raw * @enabled / @running, to the nearest; it stops at UINT64_MAX. */
uint64_t cpmu_scale(uint64_t raw, uint64_t enabled, uint64_t running);

void cpmu_estimate_add(struct cpmu_estimate *sum,
		       const struct cpmu_reading *reading);

/* Sets all of @value but its name, unit and note, and whose its sketch is. */
void cpmu_estimate_finish(const struct cpmu_estimate *sum,
			  struct cpmu_value *value);

#endif /* CPMU_ESTIMATE_H */
