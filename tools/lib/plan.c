// SPDX-License-Identifier: MIT
/* Choosing the PMU and the way for readers, and judging what they have read. */
#include <stdlib.h>
#include <string.h>

#include "batch_room.h"
#include "fault_guard.h"
#include "message.h"
#include "reader.h"
#include "turn.h"

#define ROTATED \
	"the events took turns, so the error in a part of a run is unknown: --passes avoids that"

static void set_guarded(struct cpmu_plan *plan, bool guarded)
{
	int turn;

	if (plan->guarded == guarded)
		return;
	turn = cpmu_turn_begin();
	if (guarded)
		cpmu_guard_hold();
	else
		cpmu_guard_release();
	cpmu_turn_end(turn);
	plan->guarded = guarded;
}

static const char *why_not_user(const struct cpmu_plan *plan)
{
	bool on_counters = false;

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->events[i].software && !plan->events[i].absent)
			return "some of the events are not on the CPU's counters";
		on_counters |= !plan->events[i].absent;
	}
	if (!on_counters)
		return "none of the events can be counted";
	if (plan->set->machine.provider == CPMU_BY_MODULE)
		return plan->set->why_module ?:
			       "user mode cannot read the module's counters";
	return NULL;
}

static void mark_absent(struct cpmu_event *event, enum cpmu_status status,
			const char *reason)
{
	event->absent = reason;
	event->absent_status = status;
}

/* @before and @after are two of the reader's reads. */
static void find_absent(struct cpmu_plan *plan,
			const struct cpmu_reader *reader,
			const uint64_t *before, const uint64_t *after)
{
	const struct cpmu_machine *machine = &plan->set->machine;
	bool counted = plan->way != CPMU_WAY_ROTATED && !after[plan->count];

	for (size_t i = 0; i < plan->count; i++) {
		struct cpmu_event *event = &plan->events[i];

		if (event->absent)
			continue;
		if (!cpmu_reader_has(reader, i))
			mark_absent(event, CPMU_NOT_SUPPORTED,
				    cpmu_event_why_refused(machine, event));
		else if (counted && after[i] == before[i] &&
			 cpmu_event_always_rises(machine, event))
			mark_absent(event, CPMU_NOT_COUNTED, CPMU_STOOD_STILL);
	}
}

/* Learns from a reader on the calling thread what the others will get. */
static int try_reader(struct cpmu_plan *plan, struct cpmu_error *error)
{
	uint64_t *words = calloc(2 * plan->nr_words, sizeof(*words));
	struct cpmu_reader *reader;
	struct cpmu_error unwanted;

	if (!words)
		return cpmu_fail_memory(error);
	error = error ?: &unwanted;
	reader = cpmu_reader_open(plan, error);
	if (!reader) {
		free(words);
		return error->code;
	}
	cpmu_reader_read(reader, words);
	cpmu_reader_read(reader, words + plan->nr_words);
	find_absent(plan, reader, words, words + plan->nr_words);
	plan->way = cpmu_reader_way(reader);
	plan->why = cpmu_reader_why(reader);
	cpmu_reader_close(reader);
	free(words);
	return 0;
}

int cpmu_plan_pin(struct cpmu_plan *plan, struct cpmu_error *error)
{
	int ret;

	plan->nr_words = plan->count + 1;
	plan->why = plan->why ?: why_not_user(plan);
	set_guarded(plan, !plan->why);
	ret = try_reader(plan, error);
	set_guarded(plan, !ret && !plan->why);
	return ret;
}

void cpmu_plan_unpin(struct cpmu_plan *plan)
{
	set_guarded(plan, false);
}

/* Why @kernels, the same events as @modules, gains nothing or counts less; or NULL. */
static const char *why_not_kernels(struct cpmu_set *kernels,
				   const struct cpmu_set *modules)
{
	struct cpmu_plan plan = { kernels, kernels->list.events,
				  .count = kernels->list.count };
	const char *why = why_not_user(&plan);
	struct cpmu_event probe;

	for (size_t i = 0; i < plan.count && !why; i++) {
		if (!plan.events[i].absent != !modules->list.events[i].absent ||
		    cpmu_some_cores_lack(kernels, &plan.events[i]))
			why = "some of the events need the module";
	}
	if (why)
		return why;
	probe = cpmu_user_instructions(&kernels->machine);
	plan.events = &probe;
	plan.count = 1;
	if (cpmu_plan_pin(&plan, NULL))
		return "the kernel's PMU refuses the events";
	cpmu_plan_unpin(&plan);
	return plan.why;
}

struct cpmu_set *cpmu_plan_create_set(const char *events, unsigned int flags,
				      struct cpmu_error *error)
{
	struct cpmu_set *set = cpmu_create(events, flags, error), *kernels;

	if (!set || set->machine.provider != CPMU_BY_MODULE ||
	    (flags | cpmu_default_pmu_flag()) & CPMU_MODULE_PMU)
		return set;
	kernels = cpmu_create(events, flags | CPMU_KERNEL_PMU, NULL);
	if (!kernels)
		return set;
	set->why_module = why_not_kernels(kernels, set);
	if (set->why_module) {
		cpmu_close(kernels);
		return set;
	}
	cpmu_close(set);
	return kernels;
}

/* 1 if all of the set's events fit on the counters together, 0 if not, or an error. */
static int all_fit(const struct cpmu_set *set, struct cpmu_error *error)
{
	const struct cpmu_room room = { set, .events = set->list.events };
	size_t *all = calloc(set->list.count, sizeof(*all));
	int ret;

	if (!all)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < set->list.count; i++)
		all[i] = i;
	ret = cpmu_room_fits(&room, all, set->list.count, error);
	free(all);
	return ret;
}

static int rotate(struct cpmu_plan *plan, const char *events,
		  struct cpmu_error *error)
{
	plan->way = CPMU_WAY_ROTATED;
	plan->why = "the events do not fit on the counters together";
	plan->nr_words = cpmu_word_enabled(plan->count, plan->count);
	plan->text = strdup(events);
	return plan->text ? try_reader(plan, error) : cpmu_fail_memory(error);
}

/* The plan takes @set, which is NULL after an @error. Returns as all_fit(). */
static int adopt(struct cpmu_plan *plan, struct cpmu_set *set,
		 struct cpmu_error *error)
{
	cpmu_close(plan->set);
	*plan = (struct cpmu_plan){ .set = set, .spares_descriptors = true };
	if (!set)
		return error->code;
	plan->events = set->list.events;
	plan->count = set->list.count;
	return all_fit(set, error);
}

int cpmu_plan_open(struct cpmu_plan *plan, const char *events,
		   unsigned int flags, struct cpmu_error *error)
{
	struct cpmu_error unwanted;
	int ret;

	error = error ?: &unwanted;
	*plan = (struct cpmu_plan){};
	flags &= CPMU_MODULE_PMU | CPMU_KERNEL_PMU;
	ret = adopt(plan, cpmu_plan_create_set(events, flags, error), error);
	/* The module rotates better, and may hold the counters that were missing. */
	if (!ret && plan->set->flags != flags)
		ret = adopt(plan, cpmu_create(events, flags, error), error);
	if (ret >= 0)
		ret = ret ? cpmu_plan_pin(plan, error) :
			    rotate(plan, events, error);
	if (ret)
		cpmu_plan_close(plan);
	return ret;
}

void cpmu_plan_close(struct cpmu_plan *plan)
{
	cpmu_plan_unpin(plan);
	cpmu_close(plan->set);
	free(plan->text);
	*plan = (struct cpmu_plan){};
}

/* A difference of differences may fall just below zero. */
static uint64_t at_least_zero(uint64_t word)
{
	return (int64_t)word < 0 ? 0 : word;
}

static void scale(const struct cpmu_plan *plan, const uint64_t *words,
		  size_t event, struct cpmu_value *value)
{
	struct cpmu_estimate sum = {};
	struct cpmu_reading reading = {
		.raw = value->raw,
		.enabled = at_least_zero(
			words[cpmu_word_enabled(plan->count, event)]),
		.running = at_least_zero(
			words[cpmu_word_running(plan->count, event)]),
	};

	cpmu_estimate_add(&sum, &reading);
	cpmu_estimate_finish(&sum, value);
	value->sketch.group = plan->events[event].group + 1;
	if (value->status == CPMU_ESTIMATED)
		value->reason = ROTATED;
}

static void mark_lapses(struct cpmu_value *value, uint64_t lapses)
{
	if (lapses >= CPMU_LAPSE_FAILED) {
		cpmu_value_withhold(value, CPMU_NOT_COUNTED, "the read failed");
		return;
	}
	/* Scaling cannot fill in what is missing. */
	value->count = value->raw;
	if (!value->count)
		cpmu_value_withhold(value, CPMU_NOT_COUNTED, NULL);
	cpmu_value_mark(value, lapses >= CPMU_LAPSE_AWAY ? CPMU_GAP_UNFIT_CPU :
							   CPMU_GAP_EVICTION);
}

void cpmu_plan_judge(struct cpmu_plan *plan, const uint64_t *words)
{
	struct cpmu_set *set = plan->set;

	for (size_t i = 0; i < plan->count; i++) {
		struct cpmu_value *value = &set->totals[i];

		*value = cpmu_blank_value(&plan->events[i]);
		if (plan->events[i].absent)
			continue;
		value->status = CPMU_EXACT;
		value->reason = NULL;
		value->has_count = true;
		value->raw = at_least_zero(words[i]);
		value->count = value->raw;
		if (plan->way == CPMU_WAY_ROTATED)
			scale(plan, words, i, value);
		if (words[plan->count])
			mark_lapses(value, words[plan->count]);
		value->note = cpmu_remark_zero(&set->remarks, &set->machine,
					       &plan->events[i], value);
	}
}
