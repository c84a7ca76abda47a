// SPDX-License-Identifier: MIT
#include "inputs.h"

#include <stdio.h>
#include <stdlib.h>

#include "message.h"

/* Closes a stream from open_memstream(). Returns its text, or NULL. */
static char *finish_text(FILE *out, char **text, struct cpmu_error *error)
{
	if (out && !fclose(out))
		return *text;
	free(*text);
	(void)cpmu_fail_memory(error);
	return NULL;
}

char *cpmu_list_inputs(const struct cpmu_selection *selection,
		       const char *others, struct cpmu_error *error)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out && others)
		fprintf(out, "%s,", others);
	for (size_t i = 0; out && i < selection->nr_events; i++)
		fprintf(out, "%s%s", i ? "," : "", selection->events[i]->text);
	return finish_text(out, &text, error);
}

void cpmu_bundle_inputs(const struct cpmu_selection *selection, size_t first,
			struct cpmu_use *uses)
{
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		const struct cpmu_selected *metric = &selection->metrics[i];
		size_t use = metric->first_use;

		for (int j = 0; j < metric->formula.nr_inputs; j++, use++)
			uses[use] =
				(struct cpmu_use){ first + selection->uses[use],
						   .bundle = first + i };
	}
}

/* A software event would keep its group from taking turns, so it stands apart. */
static void spell_batch(FILE *out, struct cpmu_batch *batch,
			const struct cpmu_selection *selection)
{
	size_t members = 0;

	for (size_t i = 0; i < batch->count; i++) {
		size_t event = batch->events[i];

		if (!selection->events[event]->software) {
			batch->events[i] = batch->events[members];
			batch->events[members++] = event;
		}
	}
	for (size_t i = 0; i < batch->count; i++)
		fprintf(out, "%s%s%s%s", ftell(out) ? "," : "",
			members && !i ? "{" : "",
			selection->events[batch->events[i]]->text,
			i + 1 == members ? "}" : "");
}

static int spell(struct cpmu_grouping *grouping,
		 const struct cpmu_selection *selection,
		 const struct cpmu_batching *batching,
		 const struct cpmu_use *uses, struct cpmu_error *error)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t number = 0; out && number < batching->nr_batches;
	     number++) {
		struct cpmu_batch *batch = &batching->batches[number];

		spell_batch(out, batch, selection);
		for (size_t i = 0; i < selection->nr_uses; i++) {
			if (uses[i].batch == number)
				grouping->places[i] =
					grouping->count +
					cpmu_batch_find(batch, uses[i].event);
		}
		grouping->count += batch->count;
	}
	grouping->events = finish_text(out, &text, error);
	return grouping->events ? 0 : CPMU_ERROR_SYSTEM;
}

/*
 * On AMD, a FLOPs event keeps a pair of counters to itself, so it must be open
 * while we try what fits. If that fails, so will counting, with the reason.
 */
static void reserve_pairs(struct cpmu_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		if (cpmu_event_takes_pair(&set->machine,
					  &set->list.events[i])) {
			cpmu_attach(set, 0, -1, NULL);
			return;
		}
	}
}

static int group_in(struct cpmu_grouping *grouping,
		    const struct cpmu_selection *selection,
		    const struct cpmu_room *room, struct cpmu_error *error)
{
	struct cpmu_batching batching = { cpmu_room_fits, room,
					  .may_split = true };
	struct cpmu_use *uses = calloc(selection->nr_uses, sizeof(*uses));
	int ret;

	grouping->places = calloc(selection->nr_uses, sizeof(size_t));
	if (!uses || !grouping->places) {
		free(uses);
		return cpmu_fail_memory(error);
	}
	cpmu_bundle_inputs(selection, 0, uses);
	ret = cpmu_batch(&batching, uses, selection->nr_uses, error) ?:
		      spell(grouping, selection, &batching, uses, error);
	cpmu_batching_free(&batching);
	free(uses);
	return ret;
}

int cpmu_group_inputs(struct cpmu_grouping *grouping,
		      const struct cpmu_selection *selection,
		      const char *others, unsigned int taken,
		      struct cpmu_error *error)
{
	struct cpmu_room room = { .taken = taken, .on_every_core = true };
	char *list = cpmu_list_inputs(selection, others, error);
	struct cpmu_set *set = list ? cpmu_create(list, 0, error) : NULL;
	int ret;

	*grouping = (struct cpmu_grouping){};
	free(list);
	if (!set)
		return error ? error->code : CPMU_ERROR_INVALID;
	reserve_pairs(set);
	room.set = set;
	room.events = &set->list.events[set->list.count - selection->nr_events];
	ret = group_in(grouping, selection, &room, error);
	cpmu_close(set);
	return ret;
}
