/* SPDX-License-Identifier: MIT */
/* The value of an expression whose names are bound. */
#ifndef CPMU_ARITHMETIC_H
#define CPMU_ARITHMETIC_H

#include "expression.h"

/*
 * The way that a calculation went. Between two points with the same digests, the
 * expression is taken to be smooth. It starts zeroed.
 */
struct cpmu_trace {
	uint64_t choices; /* a digest of comparisons */
	uint64_t signs; /* and of the signs of divisors */
	const struct cpmu_node *zero; /* the first divisor that was 0 */
};

/* Not finite if it divides by 0, or overflows. */
double cpmu_calculate(const struct cpmu_expression *expression, int node,
		      const double *inputs, double seconds,
		      struct cpmu_trace *trace);

#endif /* CPMU_ARITHMETIC_H */
