// SPDX-License-Identifier: GPL-2.0-only
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "../../lib/evaluate.h"
#include "../../lib/results.h"
#include "../metrics_file.h"
#include "../report/phrase.h"
#include "arrange.h"
#include "../util.h"

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define DEFAULT_METRICS "ipc,branch-miss-rate"

/* perf's -d, -dd and -ddd. Their events come as these metrics' inputs. */
static const struct detail {
	unsigned int level;
	const char *name, *expression;
} details[] = {
	{ 1, "l1d-miss-rate", "L1-dcache-load-misses / L1-dcache-loads" },
	{ 1, "llc-miss-rate", "LLC-load-misses / LLC-loads" },
	{ 2, "l1i-miss-rate", "L1-icache-load-misses / L1-icache-loads" },
	{ 2, "dtlb-miss-rate", "dTLB-load-misses / dTLB-loads" },
	{ 2, "itlb-miss-rate", "iTLB-load-misses / iTLB-loads" },
	{ 3, "l1-prefetch-miss-rate",
	  "L1-dcache-prefetch-misses / L1-dcache-prefetches" },
};

unsigned int plan_detail_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (!strcmp(details[i].name, name))
			return details[i].level;
	}
	return 0;
}

static void add_detail(struct cpmu_vocabulary *vocabulary, char **metrics,
		       const struct detail *detail)
{
	vocabulary->metrics = resized(vocabulary->metrics,
				      vocabulary->nr_metrics + 1,
				      sizeof(*vocabulary->metrics));
	vocabulary->metrics[vocabulary->nr_metrics++] =
		(struct cpmu_definition){ .name = detail->name,
					  .expression = detail->expression,
					  .scale = 100,
					  .unit = "%",
					  .groups = "",
					  .origin = CPMU_FROM_LIST };
	append_item(metrics, detail->name);
}

static void select_metrics(struct plan *plan,
			   const struct stat_options *options)
{
	struct cpmu_error error;
	char *metrics = NULL;

	if (options->metrics)
		append_item(&metrics, options->metrics);
	else if (!options->events || options->output.metrics_only)
		append_item(&metrics, DEFAULT_METRICS);
	if (metrics || options->detail || options->nr_metrics_files)
		plan->vocabulary =
			metrics_files_load(options->metrics_files,
					   options->nr_metrics_files);
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (details[i].level <= options->detail)
			add_detail(&plan->vocabulary, &metrics, &details[i]);
	}
	if (metrics &&
	    cpmu_select(&plan->selection, &plan->vocabulary, metrics, &error))
		die("%s", error.text);
	free(metrics);
}

/* So that --pre does not run for a list that is then refused */
static void check_events(const char *events)
{
	struct cpmu_error error;
	struct cpmu_set *set = cpmu_create(events, 0, &error);

	if (!set)
		die("%s", error.text);
	cpmu_close(set);
}

void plan_make(struct plan *plan, const struct stat_options *options)
{
	bool defaults = !options->events && !options->metrics;
	const char *typed = defaults ? DEFAULT_EVENTS : options->events;
	struct cpmu_error error;
	char *events = NULL;

	*plan = (struct plan){};
	select_metrics(plan, options);
	if (typed) {
		events = cpmu_spell_events(&plan->vocabulary, typed, &error);
		if (!events)
			die("%s", error.text);
	} else if (cpmu_selection_need_events(&plan->selection, &error)) {
		die("%s", error.text);
	}
	if (options->passes)
		arrange_passes(plan, events, options);
	else
		arrange_groups(plan, events);
	free(events);
	if (options->pre)
		check_events(plan->passes->events);
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_passes; i++)
		free(plan->passes[i].events);
	free(plan->passes);
	free(plan->rows);
	free(plan->places);
	cpmu_selection_free(&plan->selection);
	metrics_files_free(&plan->vocabulary);
}

/* The pass of all a metric's inputs, or 0 if there is no such pass. */
static unsigned int pass_of(const struct plan *plan, size_t number,
			    const struct report_count *inputs)
{
	const struct cpmu_selected *metric = &plan->selection.metrics[number];
	const size_t *places;

	if (!metric->formula.nr_inputs)
		return 1;
	places = &plan->places[metric->first_use];
	for (int i = 1; i < metric->formula.nr_inputs; i++) {
		if (inputs[places[i]].pass != inputs[places[0]].pass)
			return 0;
	}
	return inputs[places[0]].pass;
}

/* A scope's counts end with the inputs, of which there may be none. */
static const struct report_count *
last_of_scope(const struct plan *plan, const struct report_count *inputs)
{
	return inputs + plan->nr_inputs - 1;
}

static struct cpmu_value elapsed_for(const struct plan *plan, size_t number,
				     const struct report_count *inputs,
				     const struct report *report)
{
	unsigned int pass = plan->rows ? pass_of(plan, number, inputs) : 0;

	if (inputs->scope.region)
		return cpmu_elapsed(0, CPMU_REGION_UNTIMED);
	return cpmu_elapsed(pass ? report->passes.each[pass - 1].elapsed_ns :
				   report->elapsed_ns,
			    last_of_scope(plan, inputs)->scope.function ?
				    "it is not kept for a function" :
				    NULL);
}

static void fill(struct report_metric *row, const struct cpmu_metric *metric,
		 const struct cpmu_share *share)
{
	*row = (struct report_metric){
		.name = metric->name,
		.unit = metric->unit,
		.status = metric->status,
		.has_value = metric->has_value,
		.has_interval = metric->has_interval,
		.incomplete = metric->incomplete,
		.value = metric->value,
		.low = metric->low,
		.high = metric->high,
		.note = interned(metric->note),
		.share = { .level = share->level,
			   .label = share->label,
			   .description = share->description,
			   .of_cycles = share->of_cycles,
			   .largest = metric->largest,
			   .alike = metric->alike,
			   .next = metric->next },
	};
	snprintf(row->reason, sizeof(row->reason), "%s", metric->reason ?: "");
}

/* The metrics of one scope */
static void derive(const struct plan *plan, const struct report_count *inputs,
		   const struct report *report, struct report_metric *rows)
{
	const struct cpmu_selection *selection = &plan->selection;
	size_t count = selection->nr_metrics;
	const struct cpmu_value **counts = zeroed(selection->nr_uses,
						  sizeof(void *));
	struct cpmu_value *elapsed = zeroed(count, sizeof(*elapsed));
	struct cpmu_outcome *outcomes = zeroed(count, sizeof(*outcomes));

	for (size_t i = 0; i < selection->nr_uses; i++)
		counts[i] = &inputs[plan->places[i]].value;
	for (size_t i = 0; i < count; i++)
		elapsed[i] = elapsed_for(plan, i, inputs, report);
	cpmu_evaluate_all(selection, &(struct cpmu_evidence){ counts, elapsed },
			  outcomes);

	for (size_t i = 0; i < count; i++) {
		const struct cpmu_share *share = &selection->metrics[i].share;

		fill(&rows[i], &outcomes[i].metric, share);
		rows[i].scope = last_of_scope(plan, inputs)->scope;
		rows[i].share.first = share->level && share->root == i;
		if (plan->rows && rows[i].has_value &&
		    !pass_of(plan, i, inputs))
			rows[i].note = phrase_join(
				rows[i].note,
				"its inputs were counted in different passes");
	}
	free(counts);
	free(elapsed);
	free(outcomes);
}

/* An input that only a tree uses would push that off the screen. */
static void hush(const struct plan *plan, struct report_count *inputs)
{
	for (size_t i = 0; i < plan->nr_inputs; i++)
		inputs[i].quiet = true;
	for (size_t i = 0; i < plan->selection.nr_metrics; i++) {
		const struct cpmu_selected *metric =
			&plan->selection.metrics[i];

		for (int j = 0; j < metric->formula.nr_inputs; j++)
			inputs[plan->places[metric->first_use + j]].quiet &=
				metric->share.level > 0;
	}
}

void plan_derive(const struct plan *plan, size_t nr_events,
		 struct report *report)
{
	size_t nr_scopes = report->nr_counts / nr_events;
	size_t count = plan->selection.nr_metrics;

	report->nr_metrics = nr_scopes * count;
	report->metrics = zeroed(report->nr_metrics, sizeof(*report->metrics));
	for (size_t scope = 0; scope < nr_scopes && count; scope++) {
		struct report_count *inputs =
			&report->counts[(scope + 1) * nr_events -
					plan->nr_inputs];

		derive(plan, inputs, report, &report->metrics[scope * count]);
		hush(plan, inputs);
	}
}
