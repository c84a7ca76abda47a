// SPDX-License-Identifier: GPL-2.0-only
/* The usual source of `cpmu stat`: one set, on threads or on CPUs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stat.h"
#include "../util.h"

struct confinement {
	const char *name; /* interned, or NULL */
	int fd;
	bool owns_fd;
};

struct counters {
	const struct stat_options *options;
	struct cpmu_set *set;
	bool starts_on_exec;
	struct confinement *cgroups; /* one for each event */
	struct report_scope *scopes; /* one for each target */
	size_t nr_targets;
	struct report_count *counts;
};

static void confine_event(struct counters *counters, size_t event,
			  const char *name)
{
	struct confinement *cgroup = &counters->cgroups[event];
	const struct confinement *same = counters->cgroups;
	struct cpmu_error error;

	if (!*name)
		return;
	cgroup->name = interned(name);
	while (same->name != cgroup->name)
		same++;
	cgroup->owns_fd = same == cgroup;
	cgroup->fd = cgroup->owns_fd ? target_open_cgroup(name) : same->fd;
	if (cpmu_confine(counters->set, event, cgroup->fd, &error))
		die("%s", error.text);
}

/* As in perf: one name is for all events, and several go with them in turn. */
static void confine(struct counters *counters)
{
	const struct stat_options *options = counters->options;
	char *names = formatted("%s", options->cgroups), *rest = names;
	bool one_for_all = !strchr(names, ',');
	size_t count = cpmu_size(counters->set);

	if (!one_for_all && (options->metrics || !options->events))
		die("several cgroups need -e, with an event for each, and no -M");
	for (size_t i = 0; i < count && rest; i++)
		confine_event(counters, i,
			      trimmed(one_for_all ? rest : strsep(&rest, ",")));
	if (rest && !one_for_all)
		die("-G names more cgroups than there are events");
	free(names);
}

/* A thread that we only found by looking @may_be_gone by now. */
static void attach(struct counters *counters, pid_t thread, int cpu,
		   bool may_be_gone)
{
	struct report_scope scope = { .has_cpu = cpu >= 0, .cpu = cpu };
	struct cpmu_error error;

	if (cpmu_attach(counters->set, thread, cpu, &error) < 0) {
		if (!may_be_gone || error.code != CPMU_ERROR_NO_TARGET)
			die("%s", error.text);
		return;
	}
	if (counters->options->per_thread) {
		char *comm = read_text("/proc/%d/comm", thread);

		scope.thread = thread;
		scope.comm = interned(comm ? comm : "");
		free(comm);
	}
	counters->scopes = resized(counters->scopes, counters->nr_targets + 1,
				   sizeof(scope));
	counters->scopes[counters->nr_targets++] = scope;
}

static void attach_to_threads(struct counters *counters)
{
	const struct stat_options *options = counters->options;
	struct id_list threads = {};

	if (options->cpus.count)
		target_threads(&threads, -1);
	for (size_t i = 0; i < options->processes.count; i++) {
		if (!target_threads(&threads, options->processes.ids[i]))
			die("there is no process %d",
			    options->processes.ids[i]);
	}
	for (size_t i = 0; i < threads.count; i++)
		attach(counters, threads.ids[i], -1, true);
	for (size_t i = 0; i < options->threads.count; i++) {
		if (!id_list_has(&threads, options->threads.ids[i]))
			attach(counters, options->threads.ids[i], -1, false);
	}
	id_list_free(&threads);
	if (!counters->nr_targets)
		die("%s has ended", options->subject);
}

static void *counters_open(const struct stat_options *options,
			   const char *events, pid_t child)
{
	struct counters *counters = zeroed(1, sizeof(*counters));
	bool on_cpus = options->cpus.count && !options->per_thread;
	unsigned int flags = on_cpus || options->no_inherit ? 0 : CPMU_INHERIT;
	struct cpmu_error error;

	counters->options = options;
	counters->starts_on_exec = !options->cpus.count &&
				   !options->processes.count &&
				   !options->threads.count;
	if (counters->starts_on_exec)
		flags |= CPMU_START_ON_EXEC;
	counters->set = cpmu_create(events, flags | CPMU_NO_FD, &error);
	if (!counters->set)
		die("%s", error.text);
	counters->cgroups = zeroed(cpmu_size(counters->set),
				   sizeof(*counters->cgroups));
	if (options->cgroups)
		confine(counters);

	if (counters->starts_on_exec) {
		attach(counters, child, -1, false);
	} else if (on_cpus) {
		for (size_t i = 0; i < options->cpus.count; i++)
			attach(counters, -1, options->cpus.ids[i], false);
	} else {
		attach_to_threads(counters);
	}
	counters->counts =
		zeroed(counters->nr_targets * cpmu_size(counters->set),
		       sizeof(*counters->counts));
	return counters;
}

static void counters_start(void *state)
{
	struct counters *counters = state;
	struct cpmu_error error;

	if (!counters->starts_on_exec && cpmu_start(counters->set, &error))
		die("%s", error.text);
}

static bool has_run(const struct cpmu_set *set, size_t target)
{
	for (size_t i = 0; i < cpmu_size(set); i++) {
		if (cpmu_get_target(set, target, i)->time_enabled)
			return true;
	}
	return false;
}

static size_t counters_read(void *state, struct report *report)
{
	struct counters *counters = state;
	const struct stat_options *options = counters->options;
	bool apart = options->per_cpu || options->per_thread;
	struct report_count *count = counters->counts;
	struct cpmu_set *set = counters->set;
	struct cpmu_error error;

	if (cpmu_read(set, &error))
		die("%s", error.text);
	cpmu_next_interval(set);

	for (size_t t = 0; t < (apart ? counters->nr_targets : 1); t++) {
		/* Most of a system's threads sleep. */
		if (options->per_thread && options->cpus.count &&
		    !has_run(set, t))
			continue;
		for (size_t i = 0; i < cpmu_size(set); i++, count++) {
			count->value = apart ? *cpmu_get_target(set, t, i) :
					       *cpmu_get(set, i);
			if (apart)
				count->scope = counters->scopes[t];
			count->scope.cgroup = counters->cgroups[i].name;
		}
	}
	report->counts = counters->counts;
	report->nr_counts = count - counters->counts;
	return cpmu_size(set);
}

static void counters_close(void *state)
{
	struct counters *counters = state;

	for (size_t i = 0; i < cpmu_size(counters->set); i++) {
		if (counters->cgroups[i].owns_fd)
			close(counters->cgroups[i].fd);
	}
	cpmu_close(counters->set);
	free(counters->cgroups);
	free(counters->scopes);
	free(counters->counts);
	free(counters);
}

const struct stat_source counter_source = {
	.open = counters_open,
	.start = counters_start,
	.read = counters_read,
	.close = counters_close,
};
