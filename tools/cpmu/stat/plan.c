// SPDX-License-Identifier: GPL-2.0-only
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "../report/phrase.h"
#include "arrange.h"
#include "../util.h"

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define DEFAULT_METRICS "ipc,branch-miss-rate"

static void add_metric(struct plan *plan, const struct metric *metric,
		       const char *modifiers)
{
	struct planned_metric planned = { .metric = metric,
					  .name = phrase("%s%s", metric->name,
							 modifiers) };

	for (size_t i = 0; i < plan->nr_metrics; i++) {
		if (plan->metrics[i].name == planned.name)
			return;
	}
	plan->metrics = resized(plan->metrics, plan->nr_metrics + 1,
				sizeof(planned));
	plan->metrics[plan->nr_metrics++] = planned;
}

static void add_supported(struct plan *plan, const char *modifiers)
{
	struct cpmu_error error;
	const struct cpmu_machine_info *machine = cpmu_describe(&error);

	if (!machine)
		die("%s", error.text);
	for (const struct metric *metric = metrics; metric->name; metric++) {
		if (metric_supported(metric, machine))
			add_metric(plan, metric, modifiers);
	}
	cpmu_free_description(machine);
	if (!plan->nr_metrics)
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
static void add_item(struct plan *plan, char *item)
{
	const char *name = trimmed(strsep(&item, ":"));
	const struct metric *metric = metric_find(name);
	char *modifiers = item ? formatted(":%s", trimmed(item)) : NULL;

	if (metric)
		add_metric(plan, metric, item ? modifiers : "");
	else if (!strcasecmp(name, "all"))
		add_supported(plan, item ? modifiers : "");
	else
		die_of_unknown(name);
	free(modifiers);
}

static void add_metrics(struct plan *plan, const char *list)
{
	char *names = formatted("%s", list), *rest;

	for (char *item = strtok_r(names, ",\r\n", &rest); item;
	     item = strtok_r(NULL, ",\r\n", &rest))
		add_item(plan, item);
	free(names);
	if (!plan->nr_metrics)
		die_of_unknown(list);
}

void plan_make(struct plan *plan, const struct stat_options *options)
{
	bool defaults = !options->events && !options->metrics;
	const char *events = defaults ? DEFAULT_EVENTS : options->events;

	*plan = (struct plan){};
	if (defaults || options->metrics)
		add_metrics(plan,
			    defaults ? DEFAULT_METRICS : options->metrics);
	if (options->passes)
		arrange_passes(plan, events, options);
	else
		arrange_groups(plan, events);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_passes; i++)
		free(plan->passes[i].events);
	free(plan->passes);
	free(plan->rows);
	free(plan->metrics);
}

static void derive(const struct planned_metric *planned,
		   const struct report_count *inputs,
		   const struct report *report, struct report_metric *result)
{
	const struct report_count *numerator = &inputs[planned->numerator];
	const struct report_count *denominator =
		planned->metric->denominator ? &inputs[planned->denominator] :
					       NULL;
	const struct cpmu_value time = {
		.name = "the elapsed time",
		.status = numerator->scope.function ? CPMU_NOT_COUNTED :
						      CPMU_EXACT,
		.has_count = !numerator->scope.function,
		.count = numerator->pass ?
				 report->passes.each[numerator->pass - 1]
					 .elapsed_ns :
				 report->elapsed_ns,
		.reason = "it is not kept for a function",
	};

	metric_compute(planned->metric, &numerator->value,
		       denominator ? &denominator->value : &time, result);
	if (result->has_value && denominator &&
	    denominator->pass != numerator->pass)
		result->note = phrase_join(
			result->note,
			"its inputs were counted in different passes");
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
			derive(&plan->metrics[i], inputs, report, result++);
	}
}
