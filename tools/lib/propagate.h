/* SPDX-License-Identifier: MIT */
/* The 95% interval of a function of counts. docs/metrics.md has the method. */
#ifndef CPMU_PROPAGATE_H
#define CPMU_PROPAGATE_H

#include "arithmetic.h"

#define CPMU_MAX_VARIABLES (8 * CPMU_MAX_INPUTS)

struct cpmu_function {
	/* @counts has a number in place of each variable's count. */
	double (*at)(const struct cpmu_function *function, const double *counts,
		     struct cpmu_trace *trace);
	const struct cpmu_value *variables[CPMU_MAX_VARIABLES]; /* each once */
	size_t count;
};

/*
 * Each variable is exact or has an interval, and the function is finite at their
 * counts. Returns NULL, or a variable within whose interval a divisor is 0.
 */
const struct cpmu_value *cpmu_propagate(const struct cpmu_function *function,
					double *low, double *high);

#endif /* CPMU_PROPAGATE_H */
