// SPDX-License-Identifier: MIT
/* Making sets, and starting and stopping them. */
#include "set.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "message.h"
#include "refusal.h"

#define KNOWN_FLAGS                                                        \
	(CPMU_INHERIT | CPMU_START_ON_EXEC | CPMU_UNROTATED | CPMU_NO_FD | \
	 CPMU_COVARIANCE | CPMU_MODULE_PMU | CPMU_KERNEL_PMU)

/* Does as perf does for events that name no mode, but says so. */
static bool keep_to_user_mode(struct cpmu_set *set)
{
	snprintf(set->user_mode_note, sizeof(set->user_mode_note),
		 "kernel.perf_event_paranoid is %d, so the kernel is left out; 'sudo sysctl kernel.perf_event_paranoid=1' lets it in",
		 cpmu_paranoia());

	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_event *event = &set->list.events[i];

		if (event->modifiers & CPMU_MODES || event->absent)
			continue;
		event->modifiers |= CPMU_USER;
		if (cpmu_event_is_clock(event))
			continue;
		if (cpmu_event_needs_kernel(event)) {
			event->absent =
				event->type <= PERF_TYPE_TRACEPOINT ?
					"it happens in the kernel" :
					"its PMU cannot leave the kernel out";
			event->absent_status = CPMU_NOT_COUNTED;
		} else if (!cpmu_event_rename(event, cpmu_word("u"))) {
			return false;
		}
		if (!event->note)
			event->note = set->user_mode_note;
	}
	return true;
}

/* One group has its counters to itself, unless another program wants them too. */
static bool takes_turns(const struct cpmu_set *set)
{
	const struct cpmu_event *first = NULL;

	for (size_t i = 0; i < set->list.count; i++) {
		const struct cpmu_event *event = &set->list.events[i];

		if (event->software || event->absent)
			continue;
		first = first ?: event;
		if (event->group != first->group)
			return true;
	}
	return false;
}

static const char *caveat_of(const struct cpmu_set *set,
			     const struct cpmu_event *event)
{
	if (set->machine.provider == CPMU_BY_KERNEL && !event->software &&
	    !event->absent && event->modifiers & CPMU_PINNED &&
	    set->flags & CPMU_INHERIT)
		return "only the custom_pmu module would notice if a child lost its pinned counter";
	return *event->scale_note ? event->scale_note : NULL;
}

static bool lay_out(struct cpmu_set *set)
{
	struct cpmu_event *events = set->list.events;

	set->spans = calloc(set->list.count, sizeof(*set->spans));
	set->totals = calloc(set->list.count, sizeof(*set->totals));
	if (!set->spans || !set->totals)
		return false;
	if (cpmu_user_mode_only() && !keep_to_user_mode(set))
		return false;
	if (!takes_turns(set))
		set->flags &= ~CPMU_COVARIANCE;

	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_span *span = &set->spans[cpmu_set_span(set, i)];

		if (!span->count++) {
			span->first = i;
			span->cgroup = -1;
			set->nr_spans++;
		}
		events[i].note = events[i].note ?: caveat_of(set, &events[i]);
		set->totals[i] = cpmu_blank_value(&events[i]);
	}
	return true;
}

static uint64_t make_tag(const struct cpmu_set *set)
{
	uint64_t tag;

	/* It fails only early in the boot. */
	if (getrandom(&tag, sizeof(tag), GRND_NONBLOCK) == sizeof(tag))
		return tag;
	return (uint64_t)getpid() << 40 ^ (uintptr_t)set;
}

struct cpmu_set *cpmu_create(const char *events, unsigned int flags,
			     struct cpmu_error *error)
{
	struct cpmu_set *set;

	if (flags & ~KNOWN_FLAGS) {
		cpmu_set_error(error, CPMU_ERROR_INVALID, "unknown flags 0x%x",
			       flags & ~KNOWN_FLAGS);
		return NULL;
	}
	if (cpmu_check_length(events, error))
		return NULL;

	set = calloc(1, sizeof(*set));
	if (set) {
		set->flags = flags;
		set->tag = make_tag(set);
		if (cpmu_machine_choose(&set->machine, flags, error) ||
		    cpmu_parse(&set->machine, events, &set->list, error)) {
			free(set);
			return NULL;
		}
		cpmu_cores_load(&set->cores, &set->machine);
		if (lay_out(set))
			return set;
	}
	cpmu_close(set);
	(void)cpmu_fail_memory(error);
	return NULL;
}

struct cpmu_set *cpmu_open(const char *events, struct cpmu_error *error)
{
	struct cpmu_set *set = cpmu_create(events, 0, error);

	if (set && cpmu_attach(set, 0, -1, error) < 0) {
		cpmu_close(set);
		return NULL;
	}
	return set;
}

void cpmu_close(struct cpmu_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->nr_targets; i++)
		cpmu_target_close(set, &set->targets[i]);
	free(set->targets);
	free(set->totals);
	free(set->distributions);
	free(set->spans);
	cpmu_remarks_free(&set->remarks);
	cpmu_event_list_free(&set->list);
	free(set);
}

size_t cpmu_size(const struct cpmu_set *set)
{
	return set->list.count;
}

const char *cpmu_pmu(const struct cpmu_set *set)
{
	return set->machine.pmu;
}

size_t cpmu_set_span(const struct cpmu_set *set, size_t event)
{
	return set->flags & CPMU_UNROTATED ? 0 : set->list.events[event].group;
}

struct cpmu_request cpmu_set_request(const struct cpmu_set *set, size_t first,
				     size_t count)
{
	return (struct cpmu_request){ .machine = &set->machine,
				      .cores = &set->cores,
				      .events = &set->list.events[first],
				      .count = count,
				      .flags = set->flags,
				      .cpu = -1,
				      .cgroup = -1 };
}

int cpmu_confine(struct cpmu_set *set, size_t event, int fd,
		 struct cpmu_error *error)
{
	struct cpmu_span *span;

	if (event >= set->list.count || fd < 0 || set->nr_targets)
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"cpmu_confine() needs an event of the set, an open cgroup, and no target yet");
	span = &set->spans[cpmu_set_span(set, event)];
	if (span->cgroup >= 0 && span->cgroup != fd)
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"'%.120s' needs the same cgroup as the rest of its group",
			set->list.events[event].name);
	span->cgroup = fd;
	span->nr_confined++;
	return 0;
}

int cpmu_set_check_attached(const struct cpmu_set *set,
			    struct cpmu_error *error)
{
	return set->nr_targets ? 0 :
				 cpmu_fail(error, CPMU_ERROR_INVALID,
					   "the set has no target");
}

/* The set counts some of this, so it must not grow with the number of events. */
static int enable(struct cpmu_set *set, bool on, struct cpmu_error *error)
{
	int ret = cpmu_set_check_attached(set, error);

	for (size_t i = 0; i < set->nr_targets && !ret; i++)
		ret = cpmu_target_enable(&set->targets[i], on, error);
	return ret;
}

int cpmu_start(struct cpmu_set *set, struct cpmu_error *error)
{
	return enable(set, true, error);
}

int cpmu_stop(struct cpmu_set *set, struct cpmu_error *error)
{
	int ret = enable(set, false, error);

	return ret ? ret : cpmu_set_note_evictions(set, error);
}
