// SPDX-License-Identifier: MIT
/* The library's calls for metrics. */
#include <stdlib.h>

#include "evaluate.h"
#include "inputs.h"
#include "message.h"

struct cpmu_metrics {
	struct cpmu_machine machine;
	struct cpmu_selection selection;
	struct cpmu_grouping grouping;
	const struct cpmu_value **counts;
	struct cpmu_value *elapsed;
	struct cpmu_outcome *outcomes;
};

static int prepare(struct cpmu_metrics *metrics, const char *list,
		   struct cpmu_error *error)
{
	const struct cpmu_vocabulary vocabulary = { .machine =
							    &metrics->machine };
	struct cpmu_selection *selection = &metrics->selection;
	size_t count;

	if (cpmu_machine_load(&metrics->machine, error) ||
	    cpmu_select(selection, &vocabulary, list, error) ||
	    cpmu_selection_need_events(selection, error) ||
	    cpmu_group_inputs(&metrics->grouping, selection, NULL,
			      cpmu_room_taken(), error))
		return -1;

	count = selection->nr_metrics;
	metrics->counts = calloc(selection->nr_uses, sizeof(void *));
	metrics->elapsed = calloc(count, sizeof(*metrics->elapsed));
	metrics->outcomes = calloc(count, sizeof(*metrics->outcomes));
	if (!metrics->counts || !metrics->elapsed || !metrics->outcomes)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < count; i++)
		metrics->outcomes[i].metric = (struct cpmu_metric){
			.name = selection->metrics[i].name,
			.unit = selection->metrics[i].formula.definition->unit,
			.status = CPMU_NOT_COUNTED,
			.reason = "it has not been evaluated",
			.level = selection->metrics[i].share.level,
		};
	return 0;
}

struct cpmu_metrics *cpmu_metrics_create(const char *list,
					 struct cpmu_error *error)
{
	struct cpmu_metrics *metrics = calloc(1, sizeof(*metrics));

	if (!metrics)
		(void)cpmu_fail_memory(error);
	else if (!prepare(metrics, list, error))
		return metrics;
	cpmu_metrics_free(metrics);
	return NULL;
}

void cpmu_metrics_free(struct cpmu_metrics *metrics)
{
	if (!metrics)
		return;
	cpmu_selection_free(&metrics->selection);
	free(metrics->grouping.events);
	free(metrics->grouping.places);
	free(metrics->counts);
	free(metrics->elapsed);
	free(metrics->outcomes);
	free(metrics);
}

const char *cpmu_metrics_events(const struct cpmu_metrics *metrics)
{
	return metrics->grouping.events;
}

/* The set may have narrowed the modes, and marked what it cannot count. */
static bool has_input(const struct cpmu_set *set, size_t place,
		      const struct cpmu_input *input)
{
	return place < set->list.count &&
	       set->list.events[place].config == input->config &&
	       set->list.events[place].type == input->type;
}

int cpmu_metrics_evaluate(struct cpmu_metrics *metrics,
			  const struct cpmu_set *set, uint64_t elapsed_ns,
			  struct cpmu_error *error)
{
	const struct cpmu_selection *selection = &metrics->selection;

	for (size_t i = 0; i < selection->nr_uses; i++) {
		size_t place = metrics->grouping.places[i];

		if (!has_input(set, place,
			       selection->events[selection->uses[i]]))
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"the set's events do not begin with those of cpmu_metrics_events()");
		metrics->counts[i] = cpmu_get(set, place);
	}
	for (size_t i = 0; i < selection->nr_metrics; i++)
		metrics->elapsed[i] =
			cpmu_elapsed(elapsed_ns,
				     elapsed_ns ? NULL : "it was not given");
	cpmu_evaluate_all(selection,
			  &(struct cpmu_evidence){ metrics->counts,
						   metrics->elapsed },
			  metrics->outcomes);
	return 0;
}

const struct cpmu_metric *cpmu_metrics_get(const struct cpmu_metrics *metrics,
					   size_t metric)
{
	return metric < metrics->selection.nr_metrics ?
		       &metrics->outcomes[metric].metric :
		       NULL;
}
