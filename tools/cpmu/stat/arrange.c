// SPDX-License-Identifier: GPL-2.0-only
#include "arrange.h"

#include <stdlib.h>
#include <string.h>

#include "../../lib/inputs.h"
#include "../report/phrase.h"
#include "../room.h"

/* Events are numbered: those of -e, the distinct inputs, then the yardstick. */
struct arrangement {
	struct plan *plan;
	char *list; /* of all but the yardstick */
	struct cpmu_set *set; /* made from it */
	struct cpmu_event *events;
	size_t nr_given, nr_events;
	struct cpmu_use *uses; /* one for each of -e, then those of the metrics */
	size_t nr_uses;
	struct cpmu_batching batching;
};

static void parse_all(struct arrangement *all, const char *given)
{
	const struct cpmu_selection *selection = &all->plan->selection;
	struct cpmu_error error;

	all->list = given ? formatted("%s", given) : NULL;
	for (size_t i = 0; i < selection->nr_events; i++)
		append_item(&all->list, selection->events[i]->text);
	all->set = cpmu_create(all->list, 0, &error);
	if (!all->set)
		die("%s", error.text);
	all->nr_events = cpmu_size(all->set);
	all->nr_given = all->nr_events - selection->nr_events;
	all->events = zeroed(all->nr_events + 1, sizeof(*all->events));
	memcpy(all->events, all->set->list.events,
	       all->nr_events * sizeof(*all->events));
}

static void list_uses(struct arrangement *all)
{
	const struct cpmu_selection *selection = &all->plan->selection;

	all->nr_uses = all->nr_given + selection->nr_uses;
	all->uses = zeroed(all->nr_uses, sizeof(*all->uses));
	all->plan->places = zeroed(selection->nr_uses, sizeof(size_t));
	for (size_t i = 0; i < all->nr_given; i++)
		all->uses[i] =
			(struct cpmu_use){ i, .bundle = all->events[i].group };
	cpmu_bundle_inputs(selection, all->nr_given, &all->uses[all->nr_given]);
}

static void split(struct arrangement *all, struct cpmu_room *room)
{
	struct cpmu_error error;

	room->set = all->set;
	room->events = all->events;
	all->batching.fits = cpmu_room_fits;
	all->batching.room = room;
	all->batching.may_split = true;
	if (cpmu_batch(&all->batching, all->uses, all->nr_uses, &error))
		die("%s", error.text);
}

/*
 * If metrics use @event in @batch, it becomes the plan's next input, and they
 * are told so. Returns whether they do.
 */
static bool adopt_input(struct arrangement *all, size_t batch, size_t event)
{
	const struct cpmu_use *use = &all->uses[all->nr_given];
	struct plan *plan = all->plan;
	bool used = false;

	for (size_t i = 0; i < plan->selection.nr_uses; i++, use++) {
		if (use->batch == batch && use->event == event) {
			plan->places[i] = plan->nr_inputs;
			used = true;
		}
	}
	plan->nr_inputs += used;
	return used;
}

static void finish(struct arrangement *all)
{
	cpmu_batching_free(&all->batching);
	cpmu_close(all->set);
	free(all->list);
	free(all->events);
	free(all->uses);
}

void arrange_groups(struct plan *plan, const char *events)
{
	struct cpmu_grouping grouping;
	struct cpmu_error error;

	plan->nr_passes = 1;
	plan->passes = zeroed(1, sizeof(*plan->passes));
	if (events)
		append_item(&plan->passes->events, events);
	if (!plan->selection.nr_events)
		return;

	if (cpmu_group_inputs(&grouping, &plan->selection, events,
			      cpmu_room_taken(), &error))
		die("%s", error.text);
	append_item(&plan->passes->events, grouping.events);
	plan->nr_inputs = grouping.count;
	plan->places = grouping.places;
	free(grouping.events);
}

static bool count_alike(const struct cpmu_event *a, const struct cpmu_event *b)
{
	return cpmu_event_takes_counter(a) && cpmu_event_takes_counter(b) &&
	       cpmu_events_alike(a, b);
}

/* An input that -e names too need not take a second counter. */
static void share_inputs(struct arrangement *all)
{
	for (size_t i = all->nr_given; i < all->nr_uses; i++) {
		const struct cpmu_event *input =
			&all->events[all->uses[i].event];

		for (size_t j = 0; j < all->nr_given; j++) {
			if (count_alike(input, &all->events[j]) &&
			    !strcmp(input->name, all->events[j].name))
				all->uses[i].event = j;
		}
	}
}

/*
 * Passes are compared by their instructions, in the kernel too if any event
 * counts there. But not with @probes, whose own work there grows with a pass's
 * events. One that was asked for serves, and best a metric's input.
 */
static size_t choose_yardstick(struct arrangement *all, bool probes,
			       bool one_mode)
{
	struct cpmu_event *own = &all->events[all->nr_events];
	bool names_no_mode = one_mode;

	*own = cpmu_user_instructions(&all->set->machine);
	for (size_t i = 0; i < all->nr_events && !probes; i++)
		names_no_mode |= cpmu_event_takes_counter(&all->events[i]) &&
				 (all->events[i].modifiers & CPMU_MODES) !=
					 CPMU_USER;
	if (names_no_mode) {
		own->name = "instructions";
		own->modifiers = 0;
	}
	for (size_t i = all->nr_uses; i--;) {
		if (count_alike(own, &all->events[all->uses[i].event]))
			return all->uses[i].event;
	}
	return all->nr_events;
}

/* With the modifiers that its group gave it */
static const char *text_of(const struct cpmu_event *event)
{
	static const struct {
		enum cpmu_modifier modifier;
		char letter;
	} known[] = {
		{ CPMU_USER, 'u' },	  { CPMU_KERNEL, 'k' },
		{ CPMU_HYPERVISOR, 'h' }, { CPMU_GUEST, 'G' },
		{ CPMU_HOST, 'H' },	  { CPMU_PINNED, 'D' },
	};
	char letters[ARRAY_SIZE(known) + 1] = "";

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (event->modifiers & known[i].modifier)
			letters[strlen(letters)] = known[i].letter;
	}
	return phrase("%.*s%s%s", (int)event->typed.length, event->typed.text,
		      *letters ? ":" : "", letters);
}

static const char *why_no_room(unsigned int taken)
{
	char holders[512] = "";

	cpmu_capacity(holders, sizeof(holders), NULL);
	return phrase_join(
		phrase("no counter was left for instructions: %s", holders),
		taken ? "some are kept for pinned events (cpmu top), or missing on little cores" :
			NULL);
}

/*
 * The driver takes its spare counters only for a group, so a pass is one, but for
 * events that need no counter or would stop it on some cores. Its members move to
 * the front of @batch. Returns how many they are.
 */
static size_t gather_group(const struct arrangement *all,
			   struct cpmu_batch *batch)
{
	size_t members = 0;

	for (size_t i = 0; i < batch->count; i++) {
		size_t number = batch->events[i];
		const struct cpmu_event *event = &all->events[number];

		if (cpmu_event_takes_counter(event) &&
		    !cpmu_some_cores_lack(all->set, event)) {
			batch->events[i] = batch->events[members];
			batch->events[members++] = number;
		}
	}
	return members;
}

static char *spell_pass(const struct arrangement *all, struct cpmu_batch *batch,
			const struct cpmu_event_list *typed)
{
	size_t members = gather_group(all, batch);
	char *list = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		size_t number = batch->events[i];
		const struct cpmu_event *event =
			number < typed->count ? &typed->events[number] :
						&all->events[number];

		append_item(&list, phrase("%s%s%s", members && !i ? "{" : "",
					  text_of(event),
					  i + 1 == members ? "}" : ""));
	}
	return list;
}

static void list_passes(struct arrangement *all, size_t yardstick,
			unsigned int taken)
{
	struct plan *plan = all->plan;
	struct cpmu_event_list typed;
	struct cpmu_error error;

	/* The set's own events will not do: it adds :u to an ordinary user's. */
	if (cpmu_parse(&all->set->machine, all->list, &typed, &error))
		die("%s", error.text);
	plan->nr_passes = all->batching.nr_batches;
	plan->passes = zeroed(plan->nr_passes, sizeof(*plan->passes));
	for (size_t i = 0; i < plan->nr_passes; i++) {
		struct cpmu_batch *batch = &all->batching.batches[i];
		struct planned_pass *pass = &plan->passes[i];

		pass->events = spell_pass(all, batch, &typed);
		pass->yardstick = cpmu_batch_find(batch, yardstick);
		pass->has_yardstick = pass->yardstick < batch->count;
		if (!pass->has_yardstick && plan->nr_passes > 1 &&
		    !plan->no_room)
			plan->no_room = why_no_room(taken);
	}
	plan->yardstick = interned(all->events[yardstick].name);
	cpmu_event_list_free(&typed);
}

static struct planned_row *add_row(struct arrangement *all, size_t batch,
				   size_t event)
{
	struct planned_row *row = &all->plan->rows[all->plan->nr_rows++];

	row->blank = cpmu_blank_value(&all->events[event]);
	if (!all->events[event].absent)
		row->blank.reason = "its pass was not run";
	row->blank =
		report_keep(&(struct report_count){ .value = row->blank }).value;
	row->pass = batch;
	row->place = cpmu_batch_find(&all->batching.batches[batch], event);
	return row;
}

static bool group_is_split(const struct arrangement *all,
			   const struct cpmu_use *use)
{
	for (size_t i = 0; i < all->nr_given; i++) {
		if (all->uses[i].bundle == use->bundle &&
		    all->uses[i].batch != use->batch)
			return true;
	}
	return false;
}

static void list_rows(struct arrangement *all)
{
	all->plan->rows = zeroed(all->nr_uses, sizeof(*all->plan->rows));
	for (size_t i = 0; i < all->nr_given; i++)
		add_row(all, all->uses[i].batch, i)->split =
			group_is_split(all, &all->uses[i]);
	for (size_t i = 0; i < all->batching.nr_batches; i++) {
		const struct cpmu_batch *batch = &all->batching.batches[i];

		for (size_t j = 0; j < batch->count; j++) {
			if (adopt_input(all, i, batch->events[j]))
				add_row(all, i, batch->events[j]);
		}
	}
}

void arrange_passes(struct plan *plan, const char *events,
		    const struct stat_options *options)
{
	struct arrangement all = { .plan = plan };
	struct cpmu_room room = { .most = options->source->most_events };
	size_t yardstick;

	parse_all(&all, events);
	list_uses(&all);
	share_inputs(&all);
	yardstick = choose_yardstick(&all, options->nr_functions,
				     options->mode);
	room.taken = room_taken_for_long();
	/* On a lone counter, it would only add a pass of its own. */
	if (room_fit("instructions:u,instructions:u", room.taken) == 2)
		all.batching.common = &yardstick;
	split(&all, &room);
	list_passes(&all, yardstick, room.taken);
	list_rows(&all);
	finish(&all);
}
