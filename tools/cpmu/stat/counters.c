// SPDX-License-Identifier: GPL-2.0-only
/* The usual source of `cpmu stat`: one set, on threads or on CPUs. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../lib/set.h"
#include "hotplug.h"
#include "roster.h"
#include "stat.h"
#include "user_time.h"
#include "../util.h"

struct confinement {
	const char *name; /* interned, or NULL */
	int fd;
	bool owns_fd;
};

struct counters {
	const struct stat_options *options;
	struct cpmu_set *set;
	bool starts_on_exec, on_cpus;
	struct confinement *cgroups; /* one for each event */
	struct report_scope *scopes; /* one for each target */
	size_t nr_targets;
	struct report_count *counts;
	unsigned int gaps; /* that the set cannot know of: enum cpmu_gap */

	struct roster roster;
	bool roster_checked;

	bool compares_time;
	struct user_time time;

	struct hotplug *hotplug;
	pthread_mutex_t lock; /* against its thread */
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

static void add_scope(struct counters *counters, pid_t thread, int cpu)
{
	struct report_scope scope = { .has_cpu = cpu >= 0, .cpu = cpu };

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

/* A target that we only found by looking @may_be_gone by now. */
static bool attach(struct counters *counters, pid_t thread, int cpu,
		   bool may_be_gone)
{
	struct cpmu_error error;

	if (cpmu_attach(counters->set, thread, cpu, &error) < 0) {
		if (!may_be_gone || error.code != CPMU_ERROR_NO_TARGET)
			die("%s", error.text);
		return false;
	}
	add_scope(counters, thread, cpu);
	return true;
}

static bool attach_listed(void *counters, pid_t thread)
{
	return attach(counters, thread, -1, true);
}

static void attach_to_threads(struct counters *counters)
{
	const struct stat_options *options = counters->options;
	struct roster *roster = &counters->roster;

	if (options->processes.count || options->per_thread ||
	    !options->command)
		target_require_own_proc();
	if (options->cpus.count && !target_sees_all_threads())
		counters->gaps |= CPMU_GAP_HIDDEN;
	roster_attach(roster);
	for (size_t i = 0; i < options->threads.count; i++) {
		if (!id_list_has(&roster->counted, options->threads.ids[i]))
			attach(counters, options->threads.ids[i], -1, false);
	}
	if (!counters->nr_targets)
		die("%s has ended", options->subject);

	/* A running thread's time can lag by a second, so this is a last resort. */
	counters->compares_time =
		options->processes.count && !options->no_inherit &&
		(roster->elusive || !cpmu_set_hears_of_exec(counters->set));
}

/* The runs of -r and --passes must have the same rows. */
static bool takes_any_cpu(const struct stat_options *options)
{
	return options->all_cpus &&
	       !(options->per_cpu && (options->repeat || options->passes));
}

static void attach_to_cpus(struct counters *counters)
{
	const struct stat_options *options = counters->options;
	bool any = takes_any_cpu(options);
	struct id_list online = {};
	const struct id_list *cpus = any ? &online : &options->cpus;

	if (any)
		target_online_cpus(&online);
	for (size_t i = 0; i < cpus->count; i++)
		attach(counters, -1, cpus->ids[i], any);
	id_list_free(&online);
}

static void follow_cpu(struct counters *counters, int cpu)
{
	const struct stat_options *options = counters->options;

	if (!takes_any_cpu(options) && !id_list_has(&options->cpus, cpu))
		return;
	if (!cpmu_set_follow_cpu(counters->set, cpu))
		counters->gaps |= CPMU_GAP_CPU;
	if (counters->set->nr_targets > counters->nr_targets)
		add_scope(counters, -1, cpu);
}

static void cpu_came(void *state, int cpu)
{
	struct counters *counters = state;

	pthread_mutex_lock(&counters->lock);
	follow_cpu(counters, cpu);
	pthread_mutex_unlock(&counters->lock);
}

/* Nobody tells us of a resume from suspend, or in a container. */
static void follow_online_cpus(struct counters *counters)
{
	struct id_list online = {};

	target_online_cpus(&online);
	for (size_t i = 0; i < online.count; i++)
		follow_cpu(counters, online.ids[i]);
	id_list_free(&online);
}

static void *counters_open(const struct stat_options *options,
			   const char *events, pid_t child)
{
	struct counters *counters = zeroed(1, sizeof(*counters));
	bool on_cpus = options->cpus.count && !options->per_thread;
	unsigned int flags = on_cpus || options->no_inherit ? 0 : CPMU_INHERIT;
	struct cpmu_error error;

	counters->options = options;
	counters->on_cpus = on_cpus;
	pthread_mutex_init(&counters->lock, NULL);
	counters->starts_on_exec = !options->cpus.count &&
				   !options->processes.count &&
				   !options->threads.count;
	if (counters->starts_on_exec)
		flags |= CPMU_START_ON_EXEC;
	if (options->metrics && !options->passes)
		flags |= CPMU_COVARIANCE;
	counters->set = cpmu_create(events, flags | CPMU_NO_FD, &error);
	if (!counters->set)
		die("%s", error.text);
	counters->cgroups = zeroed(cpmu_size(counters->set),
				   sizeof(*counters->cgroups));
	if (options->cgroups)
		confine(counters);

	counters->roster = (struct roster){ .options = options,
					    .set = counters->set,
					    .attach = attach_listed,
					    .context = counters };
	if (counters->starts_on_exec) {
		attach(counters, child, -1, false);
		counters->compares_time = !options->no_inherit;
	} else if (on_cpus) {
		attach_to_cpus(counters);
	} else {
		attach_to_threads(counters);
	}
	return counters;
}

static void start_set(struct counters *counters)
{
	struct cpmu_error error;

	if (cpmu_start(counters->set, &error))
		die("%s", error.text);
}

static void counters_start(void *state)
{
	struct counters *counters = state;

	if (counters->on_cpus) {
		pthread_mutex_lock(&counters->lock);
		counters->hotplug = hotplug_listen(cpu_came, counters);
		start_set(counters);
		pthread_mutex_unlock(&counters->lock);
	} else if (!counters->starts_on_exec) {
		start_set(counters);
		/* A child that was being born may have copied them disabled. */
		if (!counters->options->no_inherit)
			start_set(counters);
		if (counters->roster.unsettled &&
		    roster_misses_threads(&counters->roster))
			counters->gaps |= CPMU_GAP_THREADS;
	}
	if (counters->compares_time)
		user_time_start(&counters->time, &counters->options->processes);
}

static void read_set(struct counters *counters)
{
	struct cpmu_error error;

	if (counters->on_cpus)
		follow_online_cpus(counters);
	if (counters->compares_time)
		user_time_update(&counters->time);
	if (cpmu_read(counters->set, &error))
		die("%s", error.text);
	cpmu_next_interval(counters->set);

	if (counters->compares_time &&
	    user_time_exceeds(&counters->time, counters->set))
		counters->gaps |= CPMU_GAP_CPU_TIME;
	/* A fork that began before the attach may have ended after our last look. */
	if (counters->roster.counted.count && !counters->roster_checked &&
	    roster_misses_threads(&counters->roster))
		counters->gaps |= CPMU_GAP_THREADS;
	counters->roster_checked = true;
}

static bool has_run(const struct cpmu_set *set, size_t target)
{
	for (size_t i = 0; i < cpmu_size(set); i++) {
		if (cpmu_get_target(set, target, i)->time_enabled)
			return true;
	}
	return false;
}

/* A gap explains that better. A pinned event has reasons of its own. */
static bool seems_not_to_have_run(const struct cpmu_set *set, size_t event)
{
	return !cpmu_get(set, event)->time_enabled &&
	       cpmu_set_has(set, 0, event) && !set->targets[0].pinned;
}

static size_t counters_read(void *state, struct report *report)
{
	struct counters *counters = state;
	const struct stat_options *options = counters->options;
	bool apart = options->per_cpu || options->per_thread;
	struct cpmu_set *set = counters->set;
	struct report_count *count;
	size_t nr_scopes;

	pthread_mutex_lock(&counters->lock);
	read_set(counters);
	nr_scopes = apart ? counters->nr_targets : 1;
	free(counters->counts);
	count = counters->counts = zeroed(nr_scopes * cpmu_size(set),
					  sizeof(*count));

	for (size_t t = 0; t < nr_scopes; t++) {
		/* Most of a system's threads sleep. */
		if (options->per_thread && options->cpus.count &&
		    !has_run(set, t))
			continue;
		for (size_t i = 0; i < cpmu_size(set); i++, count++) {
			count->value = apart ? *cpmu_get_target(set, t, i) :
					       *cpmu_get(set, i);
			if (count->value.has_count ||
			    (!apart && seems_not_to_have_run(set, i)))
				cpmu_value_mark(&count->value, counters->gaps);
			if (apart)
				count->scope = counters->scopes[t];
			count->scope.cgroup = counters->cgroups[i].name;
		}
	}
	counters->gaps &= ~CPMU_GAP_CPU;
	pthread_mutex_unlock(&counters->lock);
	report->counts = counters->counts;
	report->nr_counts = count - counters->counts;
	return cpmu_size(set);
}

static void counters_close(void *state)
{
	struct counters *counters = state;

	hotplug_close(counters->hotplug);
	roster_free(&counters->roster);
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
