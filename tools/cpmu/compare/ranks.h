/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How far two sets of numbers lie apart, by their ranks: the estimates and
 * intervals of Hodges and Lehmann. They assume no shape of the noise.
 */
#ifndef CPMU_RANKS_H
#define CPMU_RANKS_H

#include <stdbool.h>
#include <stddef.h>

struct shift {
	double estimate;
	bool bounded; /* there were enough numbers for an interval */
	double low, high;
};

/* Each interval misses the truth with a chance of at most @risk, up to 0.05. */

/* By Wilcoxon's signed ranks. It sorts @differences. */
struct shift ranks_paired(double *differences, size_t count, double risk);

/* From @before to @after, by Mann and Whitney's ranks. It sorts both. */
struct shift ranks_unpaired(double *before, size_t nr_before, double *after,
			    size_t nr_after, double risk);

/* It sorts @numbers, of which there is at least one. */
double ranks_median(double *numbers, size_t count);

#endif /* CPMU_RANKS_H */
