// SPDX-License-Identifier: GPL-2.0-only
#include "arrange.h"

#include <stdlib.h>
#include <string.h>

#include "../../lib/batch_room.h"
#include "../report/phrase.h"
#include "../room.h"

/* Events are numbered: those of -e, the distinct inputs, then the yardstick. */
struct arrangement {
	struct plan *plan;
	char *list; /* of all but the yardstick */
	struct cpmu_set *set; /* made from it */
	struct cpmu_event *events;
	size_t nr_given, nr_events;
	const char **inputs; /* as the list has them */
	struct cpmu_use *uses; /* one for each of -e, then those of the metrics */
	size_t nr_uses;
	struct cpmu_batching batching;
};

/* The denominator comes first. Returns how many inputs there are. */
static size_t inputs_of(const struct planned_metric *planned,
			const char **inputs)
{
	const struct metric *metric = planned->metric;
	const char *modifiers = planned->name + strlen(metric->name);
	size_t count = 0;

	if (metric->denominator)
		inputs[count++] = phrase("%s%s", metric->denominator,
					 modifiers);
	inputs[count++] = phrase("%s%s", metric->numerator, modifiers);
	return count;
}

/* Where @input is among the distinct ones. A new one joins the list. */
static size_t number_input(struct arrangement *all, const char *input)
{
	size_t place = 0;

	while (all->inputs[place] && all->inputs[place] != input)
		place++;
	if (!all->inputs[place]) {
		all->inputs[place] = input;
		append_item(&all->list, input);
	}
	return place;
}

static void parse_all(struct arrangement *all, const char *given)
{
	const struct plan *plan = all->plan;
	struct cpmu_error error;
	size_t nr_inputs = 0;

	all->list = given ? formatted("%s", given) : NULL;
	all->inputs = zeroed(2 * plan->nr_metrics + 1, sizeof(*all->inputs));
	for (size_t i = 0; i < plan->nr_metrics; i++) {
		const char *inputs[2];

		for (size_t j = 0, count = inputs_of(&plan->metrics[i], inputs);
		     j < count; j++)
			nr_inputs += number_input(all, inputs[j]) == nr_inputs;
	}
	all->set = cpmu_create(all->list, 0, &error);
	if (!all->set)
		die("%s", error.text);
	all->nr_events = cpmu_size(all->set);
	all->nr_given = all->nr_events - nr_inputs;
	all->events = zeroed(all->nr_events + 1, sizeof(*all->events));
	memcpy(all->events, all->set->list.events,
	       all->nr_events * sizeof(*all->events));
}

static void list_uses(struct arrangement *all)
{
	const struct plan *plan = all->plan;

	all->uses = zeroed(all->nr_given + 2 * plan->nr_metrics,
			   sizeof(*all->uses));
	for (size_t i = 0; i < all->nr_given; i++)
		all->uses[all->nr_uses++] =
			(struct cpmu_use){ i, .bundle = all->events[i].group };
	for (size_t i = 0; i < plan->nr_metrics; i++) {
		const char *inputs[2];

		for (size_t j = 0, count = inputs_of(&plan->metrics[i], inputs);
		     j < count; j++)
			all->uses[all->nr_uses++] = (struct cpmu_use){
				all->nr_given + number_input(all, inputs[j]),
				.bundle = all->nr_given + i
			};
	}
}

/* Puts the uses from @first on into batches. */
static void split(struct arrangement *all, size_t first, struct cpmu_room *room)
{
	struct cpmu_error error;

	room->set = all->set;
	room->events = all->events;
	all->batching.fits = cpmu_room_fits;
	all->batching.room = room;
	all->batching.may_split = true;
	if (cpmu_batch(&all->batching, all->uses + first, all->nr_uses - first,
		       &error))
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

	for (size_t i = 0; i < plan->nr_metrics; i++) {
		struct planned_metric *planned = &plan->metrics[i];
		size_t *places[] = { &planned->denominator,
				     &planned->numerator };

		for (size_t j = !planned->metric->denominator; j < 2;
		     j++, use++) {
			if (use->batch == batch && use->event == event) {
				*places[j] = plan->nr_inputs;
				used = true;
			}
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
	free(all->inputs);
	free(all->uses);
}

/*
 * On AMD, a FLOPs event keeps a pair of counters to itself, so it must be open
 * while we try what fits. If that fails, so will counting, with the reason.
 */
static void reserve_pairs(struct arrangement *all)
{
	for (size_t i = 0; i < all->nr_events; i++) {
		if (cpmu_event_takes_pair(&all->set->machine,
					  &all->events[i])) {
			cpmu_attach(all->set, 0, -1, NULL);
			return;
		}
	}
}

static void append_group(struct arrangement *all, size_t number)
{
	const struct cpmu_batch *batch = &all->batching.batches[number];
	char *members = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		adopt_input(all, number, batch->events[i]);
		append_item(&members,
			    all->inputs[batch->events[i] - all->nr_given]);
	}
	append_item(&all->plan->passes->events, phrase("{%s}", members));
	free(members);
}

void arrange_groups(struct plan *plan, const char *events)
{
	struct arrangement all = { .plan = plan };
	struct cpmu_room room = { .on_every_core = true };

	plan->nr_passes = 1;
	plan->passes = zeroed(1, sizeof(*plan->passes));
	if (events)
		append_item(&plan->passes->events, events);
	if (!plan->nr_metrics)
		return;

	parse_all(&all, events);
	list_uses(&all);
	room.taken = room_taken();
	reserve_pairs(&all);
	split(&all, all.nr_given, &room);
	for (size_t i = 0; i < all.batching.nr_batches; i++)
		append_group(&all, i);
	finish(&all);
}

static bool count_alike(const struct cpmu_event *a, const struct cpmu_event *b)
{
	return cpmu_event_takes_counter(a) && cpmu_event_takes_counter(b) &&
	       a->config == b->config && a->modifiers == b->modifiers;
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
static size_t choose_yardstick(struct arrangement *all, bool probes)
{
	struct cpmu_event *own = &all->events[all->nr_events];

	*own = cpmu_user_instructions(&all->set->machine);
	for (size_t i = 0; i < all->nr_events && !probes; i++) {
		if (cpmu_event_takes_counter(&all->events[i]) &&
		    (all->events[i].modifiers & CPMU_MODES) != CPMU_USER) {
			own->name = "instructions";
			own->modifiers = 0;
		}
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
	yardstick = choose_yardstick(&all, options->nr_functions);
	room.taken = room_taken_for_long();
	/* On a lone counter, it would only add a pass of its own. */
	if (room_fit("instructions:u,instructions:u", room.taken) == 2)
		all.batching.common = &yardstick;
	split(&all, 0, &room);
	list_passes(&all, yardstick, room.taken);
	list_rows(&all);
	finish(&all);
}
