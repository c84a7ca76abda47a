// SPDX-License-Identifier: MIT
/* Making sets, attaching them to targets, and starting and stopping them. */
#include "set.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "message.h"
#include "refusal.h"

#define KNOWN_FLAGS (CPMU_INHERIT | CPMU_START_ON_EXEC | CPMU_UNROTATED)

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
			event->absent = "it happens in the kernel";
			event->absent_status = CPMU_NOT_COUNTED;
		} else if (!cpmu_event_rename(event, cpmu_word("u"))) {
			return false;
		}
		if (!event->note)
			event->note = set->user_mode_note;
	}
	return true;
}

static bool lay_out(struct cpmu_set *set)
{
	const struct cpmu_event *events = set->list.events;

	set->spans = calloc(set->list.count, sizeof(*set->spans));
	set->totals = calloc(set->list.count, sizeof(*set->totals));
	if (!set->spans || !set->totals)
		return false;
	if (cpmu_user_mode_only() && !keep_to_user_mode(set))
		return false;

	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_span *span = &set->spans[cpmu_set_span(set, i)];

		if (!span->count++) {
			span->first = i;
			span->cgroup = -1;
			set->nr_spans++;
		}
		set->totals[i] = cpmu_blank_value(&events[i]);
	}
	return true;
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
		if (cpmu_machine_load(&set->machine, error) ||
		    cpmu_parse(&set->machine, events, &set->list, error)) {
			free(set);
			return NULL;
		}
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

static void close_target(const struct cpmu_set *set, struct cpmu_target *target)
{
	for (size_t i = 0; target->groups && i < set->nr_spans; i++)
		cpmu_group_close(&target->groups[i]);
	free(target->groups);
	free(target->tallies);
}

void cpmu_close(struct cpmu_set *set)
{
	if (!set)
		return;
	for (size_t i = 0; i < set->nr_targets; i++)
		close_target(set, &set->targets[i]);
	free(set->targets);
	free(set->totals);
	free(set->spans);
	cpmu_event_list_free(&set->list);
	free(set);
}

size_t cpmu_size(const struct cpmu_set *set)
{
	return set->list.count;
}

size_t cpmu_set_span(const struct cpmu_set *set, size_t event)
{
	return set->flags & CPMU_UNROTATED ? 0 : set->list.events[event].group;
}

struct cpmu_request cpmu_set_request(const struct cpmu_set *set, size_t first,
				     size_t count)
{
	return (struct cpmu_request){ .machine = &set->machine,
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

static int check_target(const struct cpmu_set *set, pid_t thread, int cpu,
			struct cpmu_error *error)
{
	char path[48];

	if (thread < -1 || cpu < -1 || (thread == -1 && cpu == -1))
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "a target needs a thread or a CPU");
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d", cpu);
	if (cpu >= 0 && access(path, F_OK))
		return cpmu_fail(error, CPMU_ERROR_NO_TARGET,
				 "there is no CPU %d", cpu);
	for (size_t i = 0; i < set->nr_spans; i++) {
		const struct cpmu_span *span = &set->spans[i];

		if (span->cgroup >= 0 && span->nr_confined < span->count)
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"only some of the group of '%.120s' have a cgroup",
				set->list.events[span->first].name);
		if (span->cgroup >= 0 && thread != -1)
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"a cgroup is counted on CPUs, not on threads");
	}
	return 0;
}

static bool make_room(struct cpmu_set *set)
{
	size_t more = 2 * set->max_targets + 1;
	struct cpmu_target *targets;

	if (set->nr_targets < set->max_targets)
		return true;
	targets = reallocarray(set->targets, more, sizeof(*targets));
	if (!targets)
		return false;
	set->targets = targets;
	set->max_targets = more;
	return true;
}

int cpmu_attach(struct cpmu_set *set, pid_t thread, int cpu,
		struct cpmu_error *error)
{
	struct cpmu_target target;
	int ret = check_target(set, thread, cpu, error);

	if (ret)
		return ret;
	// NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): never 0
	target.groups = calloc(set->nr_spans, sizeof(*target.groups));
	target.tallies = calloc(set->list.count, sizeof(*target.tallies));
	if (!target.groups || !target.tallies || !make_room(set))
		ret = cpmu_fail_memory(error);

	for (size_t i = 0; i < set->nr_spans && !ret; i++) {
		const struct cpmu_span *span = &set->spans[i];
		struct cpmu_request request = cpmu_set_request(set, span->first,
							       span->count);

		request.thread = thread;
		request.cpu = cpu;
		request.cgroup = span->cgroup;
		ret = cpmu_group_open(&target.groups[i], &request, error);
	}
	if (ret) {
		close_target(set, &target);
		return ret;
	}

	set->targets[set->nr_targets++] = target;
	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_value *value = &target.tallies[i].value;

		*value = cpmu_blank_value(&set->list.events[i]);
		if (set->list.events[i].absent ||
		    cpmu_fd(set, set->nr_targets - 1, i) >= 0)
			continue;
		cpmu_value_withhold(value, CPMU_NOT_SUPPORTED, CPMU_LACKING);
		set->totals[i] = *value;
	}
	return (int)set->nr_targets - 1;
}

int cpmu_fd(const struct cpmu_set *set, size_t target, size_t event)
{
	const struct cpmu_group *group;
	size_t span;
	int slot;

	if (target >= set->nr_targets || event >= set->list.count)
		return -1;
	span = cpmu_set_span(set, event);
	group = &set->targets[target].groups[span];
	slot = group->slots[event - set->spans[span].first];
	return slot == CPMU_NO_SLOT ? -1 : group->fds[slot];
}

int cpmu_set_check_attached(const struct cpmu_set *set,
			    struct cpmu_error *error)
{
	return set->nr_targets ? 0 :
				 cpmu_fail(error, CPMU_ERROR_INVALID,
					   "the set has no target");
}

static int enable(struct cpmu_set *set, bool on, struct cpmu_error *error)
{
	int ret = cpmu_set_check_attached(set, error);

	for (size_t target = 0; target < set->nr_targets; target++) {
		for (size_t i = 0; i < set->nr_spans && !ret; i++)
			ret = cpmu_group_enable(&set->targets[target].groups[i],
						on, error);
	}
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
