// SPDX-License-Identifier: GPL-2.0-only
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "util.h"

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define DEFAULT_METRICS "ipc,branch-miss-rate"

/* Inputs that are counted together. No CPU has more counters than this. */
struct batch {
	const char *inputs[34]; /* interned */
	size_t count;
	bool grouped;
};

struct planner {
	struct plan *plan;
	struct batch batch; /* not yet in the plan's events */
};

static char *join(const struct batch *batch)
{
	char *list = NULL;

	for (size_t i = 0; i < batch->count; i++)
		append_item(&list, batch->inputs[i]);
	return list;
}

static bool fits(const struct batch *batch)
{
	char *list = join(batch);
	struct cpmu_error error;
	int fitting = cpmu_fit(list, &error);

	free(list);
	if (fitting < 0)
		die("%s", error.text);
	return (size_t)fitting == batch->count &&
	       batch->count + 2 <= ARRAY_SIZE(batch->inputs);
}

static void flush(struct planner *planner)
{
	struct batch *batch = &planner->batch;
	char *list = join(batch);

	if (list) {
		char *group = formatted("{%s}", list);

		append_item(&planner->plan->events,
			    batch->grouped ? group : list);
		free(group);
	}
	free(list);
	planner->plan->nr_inputs += batch->count;
	*batch = (struct batch){};
}

static size_t add_input(struct batch *batch, const char *event,
			const char *modifiers)
{
	char *name = formatted("%s%s", event, modifiers);
	const char *input = interned(name);
	size_t place = 0;

	free(name);
	while (place < batch->count && batch->inputs[place] != input)
		place++;
	if (place == batch->count)
		batch->inputs[batch->count++] = input;
	return place;
}

static void add_inputs(struct batch *batch, struct planned_metric *planned,
		       const char *modifiers)
{
	const struct metric *metric = planned->metric;

	if (metric->denominator)
		planned->denominator = add_input(batch, metric->denominator,
						 modifiers);
	planned->numerator = add_input(batch, metric->numerator, modifiers);
	batch->grouped = fits(batch);
}

/* Metrics share a group, and so their common inputs, for as long as it fits. */
static void add_metric(struct planner *planner, const struct metric *metric,
		       const char *modifiers)
{
	char *name = formatted("%s%s", metric->name, modifiers);
	struct planned_metric planned = { .metric = metric,
					  .name = interned(name) };
	struct batch larger = planner->batch;
	struct plan *plan = planner->plan;

	free(name);
	for (size_t i = 0; i < plan->nr_metrics; i++) {
		if (plan->metrics[i].name == planned.name)
			return;
	}
	add_inputs(&larger, &planned, modifiers);
	if (!larger.grouped && planner->batch.count) {
		flush(planner);
		add_inputs(&planner->batch, &planned, modifiers);
	} else {
		planner->batch = larger;
	}
	planned.numerator += plan->nr_inputs;
	planned.denominator += plan->nr_inputs;
	plan->metrics = resized(plan->metrics, plan->nr_metrics + 1,
				sizeof(planned));
	plan->metrics[plan->nr_metrics++] = planned;
}

static void add_supported(struct planner *planner, const char *modifiers)
{
	struct cpmu_error error;
	const struct cpmu_machine_info *machine = cpmu_describe(&error);

	if (!machine)
		die("%s", error.text);
	for (const struct metric *metric = metrics; metric->name; metric++) {
		if (metric_supported(metric, machine))
			add_metric(planner, metric, modifiers);
	}
	cpmu_free_description(machine);
	if (!planner->plan->nr_metrics)
		die("this CPU supports no metric");
}

static _Noreturn void die_of_unknown(const char *name)
{
	char *known = formatted("all");

	for (const struct metric *metric = metrics; metric->name; metric++) {
		char *longer = formatted("%s, %s", known, metric->name);

		free(known);
		known = longer;
	}
	die("unknown metric '%s'; -M takes %s", name, known);
}

/* @item is "NAME" or "NAME:MODIFIERS". */
static void add_item(struct planner *planner, char *item)
{
	const char *name = trimmed(strsep(&item, ":"));
	const struct metric *metric = metric_find(name);
	char *modifiers = item ? formatted(":%s", trimmed(item)) : NULL;

	if (metric)
		add_metric(planner, metric, item ? modifiers : "");
	else if (!strcasecmp(name, "all"))
		add_supported(planner, item ? modifiers : "");
	else
		die_of_unknown(name);
	free(modifiers);
}

void plan_make(struct plan *plan, const char *events, const char *metric_names)
{
	struct planner planner = { .plan = plan };
	char *names, *rest;

	*plan = (struct plan){};
	if (!events && !metric_names) {
		events = DEFAULT_EVENTS;
		metric_names = DEFAULT_METRICS;
	}
	if (events)
		append_item(&plan->events, events);
	if (!metric_names)
		return;

	names = formatted("%s", metric_names);
	for (char *item = strtok_r(names, ",\r\n", &rest); item;
	     item = strtok_r(NULL, ",\r\n", &rest))
		add_item(&planner, item);
	free(names);
	if (!plan->nr_metrics)
		die_of_unknown(metric_names);
	flush(&planner);
}

void plan_free(struct plan *plan)
{
	free(plan->events);
	free(plan->metrics);
}

static void derive(const struct planned_metric *planned,
		   const struct report_count *inputs, uint64_t elapsed_ns,
		   struct report_metric *result)
{
	const struct report_count *numerator = &inputs[planned->numerator];
	const struct cpmu_value time = {
		.name = "the elapsed time",
		.status = numerator->scope.function ? CPMU_NOT_COUNTED :
						      CPMU_EXACT,
		.has_count = !numerator->scope.function,
		.count = elapsed_ns,
		.reason = "it is not kept for a function",
	};

	metric_compute(planned->metric, &numerator->value,
		       planned->metric->denominator ?
			       &inputs[planned->denominator].value :
			       &time,
		       result);
	result->name = planned->name;
	result->scope = numerator->scope;
}

void plan_derive(const struct plan *plan, size_t nr_events,
		 struct report *report)
{
	size_t nr_scopes = report->nr_counts / nr_events;
	struct report_metric *result;

	report->nr_metrics = nr_scopes * plan->nr_metrics;
	report->metrics = zeroed(report->nr_metrics, sizeof(*result));
	result = report->metrics;
	for (size_t scope = 1; scope <= nr_scopes; scope++) {
		const struct report_count *inputs =
			&report->counts[scope * nr_events - plan->nr_inputs];

		for (size_t i = 0; i < plan->nr_metrics; i++)
			derive(&plan->metrics[i], inputs, report->elapsed_ns,
			       result++);
	}
}
