// SPDX-License-Identifier: MIT
/*
 * The counts' errors are split into independent causes. Each moves some counts, and
 * so has an effect on the function, by its slopes. The counts are then moved by all
 * the causes at once, each in proportion to its effect, and by one margin in all.
 * The function's values there, and as far the other way, are the interval's ends.
 */
#include "propagate.h"

#include <math.h>

/*
 * From the part of a sketch that the group's main error leaves, to a margin:
 * Student's t for the five sums that are free, and for the one that is not, less
 * the 7% by which sketches are too large.
 */
#define RESIDUAL_MARGIN 2.6

/* The part of a count over which its slope is taken */
#define NUDGE 1e-6

struct variable {
	const struct cpmu_sketch *sketch;
	double up, down; /* its margins */
	double slope;
	double rise, fall; /* its moves towards the function's two ends */
	bool done;
};

struct problem {
	const struct cpmu_function *function;
	double counts[CPMU_MAX_VARIABLES];
	struct variable variables[CPMU_MAX_VARIABLES];
	double value;
	struct cpmu_trace trace;
	double effects; /* the sum of their squares */

	/* From moving one variable at a time */
	bool rough;
	double lowest, highest;
};

static double value_with(struct problem *problem, size_t index, double count,
			 struct cpmu_trace *trace)
{
	double before = problem->counts[index], value;

	*trace = (struct cpmu_trace){};
	problem->counts[index] = count;
	value = problem->function->at(problem->function, problem->counts,
				      trace);
	problem->counts[index] = before;
	return value;
}

static bool passed_pole(const struct problem *problem, double value,
			const struct cpmu_trace *trace)
{
	return !isfinite(value) || (trace->signs != problem->trace.signs &&
				    trace->choices == problem->trace.choices);
}

/* Returns false if a divisor is 0 somewhere in the variable's interval. */
static bool explore(struct problem *problem, size_t index)
{
	const struct cpmu_value *value = problem->function->variables[index];
	struct variable *variable = &problem->variables[index];
	double count = problem->counts[index], step = NUDGE * (count + 1);
	double ends[] = { (double)value->low, (double)value->high };
	double least = problem->value, most = problem->value;
	struct cpmu_trace trace;

	for (int i = 0; i < 2; i++) {
		double there = value_with(problem, index, ends[i], &trace);

		if (passed_pole(problem, there, &trace))
			return false;
		problem->rough |= trace.choices != problem->trace.choices;
		least = fmin(least, there);
		most = fmax(most, there);
	}
	problem->lowest += least - problem->value;
	problem->highest += most - problem->value;

	variable->down = fmin(count - ends[0], value->sketch.down);
	variable->up = fmin(ends[1] - count, value->sketch.up);
	variable->slope = (value_with(problem, index, count + step, &trace) -
			   value_with(problem, index, count - step, &trace)) /
			  (2 * step);
	return true;
}

static double reach(const struct variable *variable)
{
	return fabs(variable->slope) * (variable->up + variable->down) / 2;
}

/* A cause with @effect moves the variable by @up, or the other way by @down. */
static void move(struct variable *variable, double effect, double up,
		 double down)
{
	variable->rise += effect * (effect > 0 ? up : down);
	variable->fall -= effect * (effect > 0 ? down : up);
}

/* One cause moves each of @members by its own @share of @up or @down. */
static void add_cause(struct problem *problem, struct variable **members,
		      size_t count, const double *shares, double up,
		      double down)
{
	double effect = 0;

	for (size_t i = 0; i < count; i++)
		effect += members[i]->slope * shares[i] * (up + down) / 2;
	for (size_t i = 0; i < count; i++)
		move(members[i], effect, shares[i] * up, shares[i] * down);
	problem->effects += effect * effect;
}

static void add_own_cause(struct problem *problem, struct variable *variable,
			  double most)
{
	add_cause(problem, &variable, 1, &(double){ 1 },
		  fmin(variable->up, most), fmin(variable->down, most));
}

/* With their covariance unknown, all err at once, and in the worst direction. */
static void add_worst_cause(struct problem *problem, struct variable **members,
			    size_t count)
{
	double effect = 0;

	for (size_t i = 0; i < count; i++)
		effect += reach(members[i]);
	for (size_t i = 0; i < count; i++)
		move(members[i], copysign(effect, members[i]->slope),
		     members[i]->up, members[i]->down);
	problem->effects += effect * effect;
}

static double product(const struct variable *a, const struct variable *b)
{
	double sum = 0;

	for (int i = 0; i < CPMU_SKETCH_SUMS; i++)
		sum += a->sketch->sums[i] * b->sketch->sums[i];
	return sum;
}

static double shared_part(const struct variable *variable, double margin)
{
	double apart = variable->sketch->apart;

	return sqrt(fmax(margin * margin - apart * apart, 0));
}

/*
 * The member that matters most keeps its own margin, which knows more than its
 * sketch. The others follow it as far as their sketches do.
 */
static void add_sketched_causes(struct problem *problem,
				struct variable **members, size_t count)
{
	double follows[CPMU_MAX_VARIABLES], rest[CPMU_MAX_VARIABLES];
	const struct variable *lead = members[0];

	for (size_t i = 0; i < count; i++) {
		if (reach(members[i]) > reach(lead))
			lead = members[i];
		add_own_cause(problem, members[i], members[i]->sketch->apart);
	}
	for (size_t i = 0; i < count; i++)
		follows[i] = product(lead, lead) > 0 ?
				     product(members[i], lead) /
					     product(lead, lead) :
				     members[i] == lead;
	add_cause(problem, members, count, follows, shared_part(lead, lead->up),
		  shared_part(lead, lead->down));

	for (int sum = 0; sum < CPMU_SKETCH_SUMS; sum++) {
		for (size_t i = 0; i < count; i++)
			rest[i] = members[i]->sketch->sums[sum] -
				  follows[i] * lead->sketch->sums[sum];
		add_cause(problem, members, count, rest, RESIDUAL_MARGIN,
			  RESIDUAL_MARGIN);
	}
}

/* The group of the variable @first. Different groups err independently. */
static void add_group(struct problem *problem, size_t first)
{
	unsigned int group = problem->variables[first].sketch->group;
	struct variable *members[CPMU_MAX_VARIABLES];
	bool sketched = true;
	size_t count = 0;

	for (size_t i = first; i < problem->function->count; i++) {
		struct variable *variable = &problem->variables[i];

		if (variable->done || variable->sketch->group != group)
			continue;
		variable->done = true;
		sketched &= variable->sketch->known;
		members[count++] = variable;
	}
	if (sketched && count > 1)
		add_sketched_causes(problem, members, count);
	else
		add_worst_cause(problem, members, count);
}

/* Returns false if the function is not smooth on the way there. */
static bool find_end(const struct problem *problem, bool upper, double *end)
{
	const struct cpmu_function *function = problem->function;
	double margin = sqrt(problem->effects), counts[CPMU_MAX_VARIABLES];
	struct cpmu_trace trace = {};

	for (size_t i = 0; i < function->count; i++) {
		const struct variable *variable = &problem->variables[i];
		double shift = upper ? variable->rise : variable->fall;

		counts[i] = problem->counts[i];
		/* What was counted did happen. */
		if (shift != 0)
			counts[i] = fmax(counts[i] + shift / margin,
					 (double)function->variables[i]->raw);
	}
	*end = function->at(function, counts, &trace);
	return isfinite(*end) && trace.signs == problem->trace.signs &&
	       trace.choices == problem->trace.choices;
}

static void start(struct problem *problem, const struct cpmu_function *function)
{
	problem->function = function;
	for (size_t i = 0; i < function->count; i++) {
		const struct cpmu_value *value = function->variables[i];

		problem->counts[i] = (double)value->count;
		problem->variables[i] = (struct variable){
			.sketch = &value->sketch, .done = !value->has_interval
		};
	}
	problem->trace = (struct cpmu_trace){};
	problem->value = function->at(function, problem->counts,
				      &problem->trace);
	problem->effects = 0;
	problem->rough = false;
	problem->lowest = problem->value;
	problem->highest = problem->value;
}

const struct cpmu_value *cpmu_propagate(const struct cpmu_function *function,
					double *low, double *high)
{
	struct problem problem;
	size_t estimates = 0;

	start(&problem, function);
	for (size_t i = 0; i < function->count; i++) {
		if (problem.variables[i].done)
			continue;
		if (!explore(&problem, i))
			return function->variables[i];
		estimates++;
	}
	for (size_t i = 0; i < function->count; i++) {
		if (!problem.variables[i].done)
			add_group(&problem, i);
	}

	/* Slopes say nothing across a corner, or where they are all 0. */
	if (estimates == 1 || problem.rough || !isnormal(problem.effects) ||
	    !find_end(&problem, false, low) ||
	    !find_end(&problem, true, high)) {
		*low = problem.lowest;
		*high = problem.highest;
	} else {
		double one = *low, other = *high;

		*low = fmin(problem.value, fmin(one, other));
		*high = fmax(problem.value, fmax(one, other));
	}
	return NULL;
}
