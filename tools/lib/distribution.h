/* SPDX-License-Identifier: MIT */
/* From the counts of many calls to their median, percentiles and mean. */
#ifndef CPMU_DISTRIBUTION_H
#define CPMU_DISTRIBUTION_H

#include "cpmu.h"

/* It sorts @counts, which must not be empty. */
uint64_t cpmu_median(uint64_t *counts, unsigned int calls);

/*
 * Sets @distribution's figures from @counts, less the median of @empty, and returns the
 * median before that. It sorts both, and each has at least one.
 */
uint64_t cpmu_distribute(uint64_t *counts, unsigned int calls, uint64_t *empty,
			 unsigned int empty_calls,
			 struct cpmu_distribution *distribution);

#endif /* CPMU_DISTRIBUTION_H */
