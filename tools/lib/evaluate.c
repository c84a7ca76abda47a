// SPDX-License-Identifier: MIT
#include "evaluate.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "propagate.h"
#include "topdown.h"

#define NS_PER_SECOND 1e9

/* A share may stray this many points from its limits without a note. */
#define UNREMARKABLE 0.05

_Static_assert(2 * CPMU_MAX_LEVELS * CPMU_MAX_INPUTS <= CPMU_MAX_VARIABLES,
	       "two shares can be compared");

/* A metric, or for a part of a share the product of its own and its parents' */
struct product {
	struct factor {
		const struct cpmu_formula *formula;
		const struct cpmu_value *elapsed;
		size_t variables[CPMU_MAX_INPUTS]; /* one for each input */
	} factors[CPMU_MAX_LEVELS];
	int count;
};

/* One product less another, which may be empty */
struct difference {
	struct cpmu_function function;
	struct product plus, minus;
};

struct evaluation {
	const struct cpmu_selection *selection;
	const struct cpmu_evidence *evidence;
	struct cpmu_outcome *outcomes;
};

static double product_at(const struct product *product, const double *counts,
			 struct cpmu_trace *trace)
{
	double value = product->count > 0;

	for (int i = 0; i < product->count; i++) {
		const struct factor *factor = &product->factors[i];
		const struct cpmu_formula *formula = factor->formula;
		double inputs[CPMU_MAX_INPUTS];

		for (int j = 0; j < formula->nr_inputs; j++)
			inputs[j] = counts[factor->variables[j]];
		value *= formula->definition->scale *
			 cpmu_calculate(&formula->expression,
					formula->expression.root, inputs,
					(double)factor->elapsed->count /
						NS_PER_SECOND,
					trace);
	}
	return value;
}

static double difference_at(const struct cpmu_function *function,
			    const double *counts, struct cpmu_trace *trace)
{
	const struct difference *difference = (const void *)function;

	return product_at(&difference->plus, counts, trace) -
	       product_at(&difference->minus, counts, trace);
}

static size_t number_variable(struct cpmu_function *function,
			      const struct cpmu_value *value)
{
	for (size_t i = 0; i < function->count; i++) {
		if (function->variables[i] == value)
			return i;
	}
	function->variables[function->count] = value;
	return function->count++;
}

static void add_factors(const struct evaluation *all, size_t number,
			struct cpmu_function *function, struct product *product)
{
	const struct cpmu_selected *metric = &all->selection->metrics[number];
	struct factor *factor = &product->factors[product->count++];

	*factor = (struct factor){ .formula = &metric->formula,
				   .elapsed = &all->evidence->elapsed[number] };
	for (int i = 0; i < metric->formula.nr_inputs; i++)
		factor->variables[i] = number_variable(
			function, all->evidence->counts[metric->first_use + i]);
	if (metric->share.level > 1)
		add_factors(all, metric->share.parent, function, product);
}

static void pose(const struct evaluation *all, size_t number,
		 struct difference *difference)
{
	difference->function.at = difference_at;
	difference->function.count = 0;
	difference->plus.count = 0;
	difference->minus.count = 0;
	add_factors(all, number, &difference->function, &difference->plus);
}

static CPMU_PRINTF(2) void set_reason(struct cpmu_outcome *outcome,
				      const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(outcome->reason, sizeof(outcome->reason), format, arguments);
	va_end(arguments);
	outcome->metric.reason = outcome->reason;
}

static void add_note(struct cpmu_outcome *outcome, const char *note)
{
	if (!note || strstr(outcome->note, note))
		return;
	cpmu_append(outcome->note, sizeof(outcome->note), "%s%s",
		    *outcome->note ? "; " : "", note);
	outcome->metric.note = outcome->note;
}

static void gather_notes(const struct difference *posed,
			 struct cpmu_outcome *outcome)
{
	for (size_t i = 0; i < posed->function.count; i++)
		add_note(outcome, posed->function.variables[i]->note);
	for (int i = 0; i < posed->plus.count; i++) {
		const struct cpmu_formula *formula =
			posed->plus.factors[i].formula;

		if (cpmu_formula_is_supported(formula))
			add_note(outcome, formula->note);
		for (int j = 0; j < formula->nr_inputs; j++) {
			if (formula->asks_revision && formula->inputs[j].note)
				add_note(outcome, "the formula corrects that");
		}
	}
}

/* That an input can never be had is the better explanation. */
static const struct cpmu_value *find_missing(const struct difference *posed)
{
	const struct factor *own = posed->plus.factors;
	const struct cpmu_value *missing = NULL;

	for (size_t i = 0; i < posed->function.count; i++) {
		const struct cpmu_value *value = posed->function.variables[i];

		if (value->status == CPMU_NOT_SUPPORTED)
			return value;
		if (!value->has_count)
			missing = value;
	}
	if (!missing && own->formula->uses_time && !own->elapsed->has_count)
		return own->elapsed;
	return missing;
}

/* Returns true, with the reason in @outcome, if an input is incomplete. */
static bool inherit_mark(const struct cpmu_function *function,
			 struct cpmu_outcome *outcome)
{
	for (size_t i = 0; i < function->count; i++) {
		const struct cpmu_value *input = function->variables[i];
		struct cpmu_word why;

		if (!input->incomplete)
			continue;
		why = cpmu_word(input->reason);
		cpmu_word_strip(&why, CPMU_INCOMPLETE);
		outcome->metric.incomplete = true;
		set_reason(outcome, CPMU_INCOMPLETE "%s: %s", input->name,
			   why.text);
		return true;
	}
	return false;
}

static const char *name_divisor(const struct difference *posed,
				const struct cpmu_node *divisor)
{
	const struct factor *own = posed->plus.factors;
	const struct cpmu_expression *expression = &own->formula->expression;
	const struct cpmu_value *const *variables = posed->function.variables;

	for (int i = 0; i < expression->count; i++) {
		const struct cpmu_node *node = &expression->nodes[i];

		if (node == divisor && node->operation == CPMU_OP_ELAPSED)
			return own->elapsed->name;
		if (node == divisor && node->operation == CPMU_OP_INPUT)
			return variables[own->variables[node->input]]->name;
	}
	return "a divisor";
}

static void explain_failure(const struct difference *posed,
			    const struct cpmu_node *zero,
			    struct cpmu_outcome *outcome)
{
	if (zero)
		set_reason(outcome, "%s is 0", name_divisor(posed, zero));
	else
		set_reason(outcome, "the result is too large");
}

static const struct cpmu_value *
find_unbounded(const struct cpmu_function *function)
{
	for (size_t i = 0; i < function->count; i++) {
		const struct cpmu_value *value = function->variables[i];

		if (value->status != CPMU_EXACT && !value->has_interval)
			return value;
	}
	return NULL;
}

static void set_interval(const struct cpmu_function *function,
			 struct cpmu_outcome *outcome)
{
	const struct cpmu_value *culprit = find_unbounded(function);
	struct cpmu_metric *metric = &outcome->metric;

	if (culprit) {
		set_reason(outcome, "%s", culprit->reason);
		return;
	}
	culprit = cpmu_propagate(function, &metric->low, &metric->high);
	if (culprit)
		set_reason(outcome, "%s may be 0",
			   culprit->low ? "a divisor" : culprit->name);
	else if (!isfinite(metric->high - metric->low))
		set_reason(outcome, "the interval is too wide");
	else
		metric->has_interval = true;
}

static void compute(const struct difference *posed,
		    struct cpmu_outcome *outcome)
{
	const struct cpmu_function *function = &posed->function;
	struct cpmu_metric *metric = &outcome->metric;
	double counts[CPMU_MAX_VARIABLES] = {}, value;
	struct cpmu_trace trace = {};
	bool exact = true;

	for (size_t i = 0; i < function->count; i++) {
		counts[i] = (double)function->variables[i]->count;
		exact &= function->variables[i]->status == CPMU_EXACT;
	}
	value = difference_at(function, counts, &trace);
	if (!isfinite(value)) {
		if (!inherit_mark(function, outcome))
			explain_failure(posed, trace.zero, outcome);
		return;
	}
	metric->has_value = true;
	metric->value = value + 0.0; /* not -0 */
	metric->status = exact ? CPMU_EXACT : CPMU_ESTIMATED;
	if (!exact && !inherit_mark(function, outcome))
		set_interval(function, outcome);
}

static double clamp(double value, double most)
{
	return value > 0 ? fmin(value, most) : 0;
}

/* Vendors' formulas correct by rules of thumb, and estimates err. */
static void confine(struct cpmu_outcome *outcome,
		    const struct cpmu_metric *parent)
{
	struct cpmu_metric *metric = &outcome->metric;
	double found = metric->value, most = parent ? parent->value : 100;
	double highest = parent && parent->has_interval ? parent->high : most;
	char note[64];

	if (parent && !parent->has_interval && parent->status != CPMU_EXACT)
		highest = 100;
	metric->value = clamp(found, most);
	if (metric->has_interval) {
		metric->low = clamp(metric->low, metric->value);
		metric->high = fmax(clamp(metric->high, highest),
				    metric->value);
	}
	if (fabs(found - metric->value) < UNREMARKABLE)
		return;
	snprintf(note, sizeof(note), "its formula gave %s",
		 found < 0 ? "less than 0" :
		 parent	   ? "more than the share that it is part of" :
			     "more than 100%");
	add_note(outcome, note);
}

/* A part of nothing is nothing, even if its fraction is 0 / 0. */
static void finish_share(const struct evaluation *all, size_t number)
{
	const struct cpmu_share *share = &all->selection->metrics[number].share;
	struct cpmu_outcome *outcome = &all->outcomes[number];
	struct cpmu_metric *metric = &outcome->metric;
	const struct cpmu_outcome *parent =
		share->level > 1 ? &all->outcomes[share->parent] : NULL;

	metric->level = share->level;
	if (parent && parent->metric.has_value && parent->metric.value == 0) {
		metric->status = parent->metric.status;
		metric->has_value = true;
		metric->has_interval = parent->metric.has_interval;
		metric->incomplete = parent->metric.incomplete;
		metric->value = 0;
		metric->low = 0;
		metric->high = parent->metric.high;
		metric->reason = parent->metric.reason;
	} else if (metric->has_value) {
		confine(outcome, parent ? &parent->metric : NULL);
	}
}

static void evaluate(const struct evaluation *all, size_t number)
{
	const struct cpmu_selected *selected = &all->selection->metrics[number];
	struct cpmu_outcome *outcome = &all->outcomes[number];
	const struct cpmu_value *missing;
	struct difference posed;

	outcome->metric = (struct cpmu_metric){
		.name = selected->name,
		.unit = selected->formula.definition->unit,
		.status = CPMU_NOT_COUNTED,
	};
	*outcome->note = '\0';
	pose(all, number, &posed);
	gather_notes(&posed, outcome);
	missing = find_missing(&posed);
	if (missing) {
		outcome->metric.status = missing->status;
		set_reason(outcome, "needs %s: %s", missing->name,
			   missing->reason);
	} else if (selected->formula.lacking) {
		outcome->metric.status = CPMU_NOT_SUPPORTED;
		set_reason(outcome, "%s", selected->formula.lacking);
	} else {
		compute(&posed, outcome);
	}
	if (selected->share.level)
		finish_share(all, number);
}

/* By the interval of their difference, as their errors are seldom independent. */
static bool surely_exceeds(const struct evaluation *all, size_t larger,
			   size_t smaller)
{
	const struct cpmu_metric *a = &all->outcomes[larger].metric;
	const struct cpmu_metric *b = &all->outcomes[smaller].metric;
	struct difference posed;
	double low, high;

	if (a->status == CPMU_EXACT && b->status == CPMU_EXACT)
		return a->value > b->value;
	pose(all, larger, &posed);
	add_factors(all, smaller, &posed.function, &posed.minus);
	return a->value > b->value && !find_unbounded(&posed.function) &&
	       !cpmu_propagate(&posed.function, &low, &high) && low > 0;
}

static bool are_siblings(const struct cpmu_share *a, const struct cpmu_share *b)
{
	return a->level == b->level && a->root == b->root &&
	       (a->level == 1 || a->parent == b->parent);
}

static bool ranks_above(const struct evaluation *all, size_t a, size_t b)
{
	double x = all->outcomes[a].metric.value;
	double y = all->outcomes[b].metric.value;

	return x > y || (x == y && a < b);
}

/* Compares a share with the next smaller of its siblings. */
static void rank(const struct evaluation *all, size_t number)
{
	const struct cpmu_selected *metrics = all->selection->metrics;
	const struct cpmu_share *share = &metrics[number].share;
	struct cpmu_metric *metric = &all->outcomes[number].metric;
	double others = 0;
	size_t below = number;

	metric->largest = share->level == 1 ||
			  all->outcomes[share->parent].metric.largest;
	for (size_t i = share->root; i < all->selection->nr_metrics; i++) {
		if (i == number || !are_siblings(share, &metrics[i].share))
			continue;
		others += all->outcomes[i].metric.value;
		/* A share that is missing may be the largest. */
		if (!all->outcomes[i].metric.has_value ||
		    ranks_above(all, i, number))
			metric->largest = false;
		else if (below == number || ranks_above(all, i, below))
			below = i;
	}
	/* So may what the parts leave of their parent. */
	if (share->level > 1 &&
	    2 * metric->value + others <
		    all->outcomes[share->parent].metric.value)
		metric->largest = false;
	if (below != number && !surely_exceeds(all, number, below))
		metric->alike = metrics[below].name;
	if (*share->next)
		metric->next = share->next;
}

struct cpmu_value cpmu_elapsed(uint64_t ns, const char *unknown)
{
	return (struct cpmu_value){
		.name = "the elapsed time",
		.status = unknown ? CPMU_NOT_COUNTED : CPMU_EXACT,
		.has_count = !unknown,
		.count = ns,
		.reason = unknown,
	};
}

void cpmu_evaluate_all(const struct cpmu_selection *selection,
		       const struct cpmu_evidence *evidence,
		       struct cpmu_outcome *outcomes)
{
	const struct evaluation all = { selection, evidence, outcomes };

	for (size_t i = 0; i < selection->nr_metrics; i++)
		evaluate(&all, i);
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		if (outcomes[i].metric.level && outcomes[i].metric.value > 0)
			rank(&all, i);
	}
}
