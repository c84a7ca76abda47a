// SPDX-License-Identifier: MIT
#include "arithmetic.h"

#include <math.h>

static void digest(uint64_t *sum, int outcome)
{
	*sum = (*sum + outcome + 2) * 0x9e3779b97f4a7c15;
}

static bool decide(struct cpmu_trace *trace, bool outcome)
{
	digest(&trace->choices, outcome);
	return outcome;
}

static double divide(enum cpmu_operation operation, double a, double b,
		     const struct cpmu_node *divisor, struct cpmu_trace *trace)
{
	/* As in perf, a remainder is that of whole numbers. */
	if (operation == CPMU_OP_REMAINDER)
		b = trunc(b);
	digest(&trace->signs, (b > 0) - (b < 0));
	if (b == 0 && operation == CPMU_OP_RATIO)
		return 0;
	if (b == 0) {
		trace->zero = trace->zero ?: divisor;
		return NAN;
	}
	if (operation != CPMU_OP_REMAINDER)
		return a / b;
	/* It jumps at every step, so between any two points it is not smooth. */
	digest(&trace->choices, (int)fmod(a, 0x1p30));
	return fmod(trunc(a), b);
}

static double combine(enum cpmu_operation operation, double a, double b,
		      struct cpmu_trace *trace)
{
	switch (operation) {
	case CPMU_OP_OR:
		return decide(trace, a != 0 || b != 0);
	case CPMU_OP_XOR:
		return decide(trace, (a != 0) != (b != 0));
	case CPMU_OP_AND:
		return decide(trace, a != 0 && b != 0);
	case CPMU_OP_LESS:
		return decide(trace, a < b);
	case CPMU_OP_GREATER:
		return decide(trace, a > b);
	case CPMU_OP_MIN:
		return decide(trace, a < b) ? a : b;
	case CPMU_OP_MAX:
		return decide(trace, a > b) ? a : b;
	case CPMU_OP_ADD:
		return a + b;
	case CPMU_OP_SUBTRACT:
		return a - b;
	default:
		return a * b;
	}
}

double cpmu_calculate(const struct cpmu_expression *expression, int node,
		      const double *inputs, double seconds,
		      struct cpmu_trace *trace)
{
	const struct cpmu_node *at = &expression->nodes[node];
	enum cpmu_operation operation = at->operation;
	double a, b;

	if (operation == CPMU_OP_NUMBER)
		return at->number;
	if (operation == CPMU_OP_INPUT)
		return inputs[at->input];
	if (operation == CPMU_OP_ELAPSED)
		return seconds;

	a = cpmu_calculate(expression,
			   operation == CPMU_OP_CHOOSE ? at->condition :
							 at->left,
			   inputs, seconds, trace);
	if (!isfinite(a))
		return a;
	b = cpmu_calculate(expression,
			   operation == CPMU_OP_CHOOSE &&
					   decide(trace, a != 0) ?
				   at->left :
				   at->right,
			   inputs, seconds, trace);
	if (!isfinite(b) || operation == CPMU_OP_CHOOSE)
		return b;
	if (operation == CPMU_OP_DIVIDE || operation == CPMU_OP_RATIO ||
	    operation == CPMU_OP_REMAINDER)
		return divide(operation, a, b, &expression->nodes[at->right],
			      trace);
	return combine(operation, a, b, trace);
}
