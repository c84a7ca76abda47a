// SPDX-License-Identifier: GPL-2.0-only
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "../room.h"
#include "../util.h"

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define DEFAULT_METRICS "ipc,branch-miss-rate"

/* Inputs that are counted together. No CPU has more counters than this. */
struct batch {
	const char *inputs[34]; /* interned */
	size_t count;
	bool grouped;
};

static char *join(const struct batch *batch)
{
	char *list = NULL;

	for (size_t i = 0; i < batch->count; i++)
		append_item(&list, batch->inputs[i]);
	return list;
}

/* For one more metric */
static bool has_room(const struct batch *batch)
{
	return batch->count + 2 <= ARRAY_SIZE(batch->inputs);
}

/* An input that some cores lack would stop its whole group there. */
static bool fits(const struct plan *plan, const struct batch *batch)
{
	char *list = join(batch);
	bool fitting = room_fit(list, plan->counters_taken) == batch->count &&
		       room_on_every_core(list);

	free(list);
	return fitting && has_room(batch);
}

static void flush(struct plan *plan, struct batch *batch)
{
	char *list = join(batch), *group = formatted("{%s}", list);

	append_item(&plan->events, batch->grouped ? group : list);
	free(group);
	free(list);
	plan->nr_inputs += batch->count;
	*batch = (struct batch){};
}

static const char *modified(const char *name, const char *modifiers)
{
	char *text = formatted("%s%s", name, modifiers);
	const char *lasting = interned(text);

	free(text);
	return lasting;
}

static size_t add_input(struct batch *batch, const char *input)
{
	size_t place = 0;

	while (place < batch->count && batch->inputs[place] != input)
		place++;
	if (place == batch->count)
		batch->inputs[batch->count++] = input;
	return place;
}

static void add_inputs(struct batch *batch, struct planned_metric *planned)
{
	const struct metric *metric = planned->metric;
	const char *modifiers = planned->name + strlen(metric->name);

	if (metric->denominator)
		planned->denominator =
			add_input(batch,
				  modified(metric->denominator, modifiers));
	planned->numerator = add_input(batch,
				       modified(metric->numerator, modifiers));
}

/*
 * What fits depends on what else is open: on AMD, a FLOPs event keeps a pair of
 * counters to itself. So all the events are open, ungrouped, while we try. If
 * that fails, the same will fail again when they are counted.
 */
static struct cpmu_set *open_everything(struct plan *plan)
{
	char *list = plan->events ? formatted("%s", plan->events) : NULL;
	struct cpmu_set *set;

	for (size_t i = 0; i < plan->nr_metrics; i++) {
		struct batch alone = {};

		add_inputs(&alone, &plan->metrics[i]);
		for (size_t j = 0; j < alone.count; j++)
			append_item(&list, alone.inputs[j]);
	}
	set = cpmu_open(list, NULL);
	free(list);
	return set;
}

/* The usual case, which takes one try. Returns false if they do not fit. */
static bool group_all_inputs(struct plan *plan)
{
	struct batch batch = { .grouped = true };
	size_t added = 0;

	while (added < plan->nr_metrics && has_room(&batch))
		add_inputs(&batch, &plan->metrics[added++]);
	if (added < plan->nr_metrics || !fits(plan, &batch))
		return false;
	flush(plan, &batch);
	return true;
}

/* Metrics share a group, and so their common inputs, for as long as it fits. */
static void group_inputs(struct plan *plan)
{
	struct cpmu_set *everything = open_everything(plan);
	struct batch batch = {};

	for (size_t i = 0; i < plan->nr_metrics; i++) {
		struct planned_metric *planned = &plan->metrics[i];
		struct batch larger = batch;

		add_inputs(&larger, planned);
		larger.grouped = fits(plan, &larger);
		if (larger.grouped || !batch.count) {
			batch = larger;
		} else {
			flush(plan, &batch);
			add_inputs(&batch, planned);
			batch.grouped = fits(plan, &batch);
		}
		planned->numerator += plan->nr_inputs;
		planned->denominator += plan->nr_inputs;
	}
	flush(plan, &batch);
	cpmu_close(everything);
}

static void add_metric(struct plan *plan, const struct metric *metric,
		       const char *modifiers)
{
	struct planned_metric planned = {
		.metric = metric, .name = modified(metric->name, modifiers)
	};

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

void plan_make(struct plan *plan, const char *events, const char *metric_names)
{
	char *names, *rest;

	*plan = (struct plan){};
	if (!events && !metric_names) {
		append_item(&plan->events, DEFAULT_EVENTS);
		metric_names = DEFAULT_METRICS;
	}
	if (events)
		append_item(&plan->events, events);
	if (!metric_names)
		return;

	names = formatted("%s", metric_names);
	for (char *item = strtok_r(names, ",\r\n", &rest); item;
	     item = strtok_r(NULL, ",\r\n", &rest))
		add_item(plan, item);
	free(names);
	if (!plan->nr_metrics)
		die_of_unknown(metric_names);
	plan->counters_taken = room_taken();
	if (events || !group_all_inputs(plan))
		group_inputs(plan);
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
