// SPDX-License-Identifier: GPL-2.0-only
/* The usual source of `cpmu stat`: one set, on threads or on CPUs. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../lib/refusal.h"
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
	bool disabled; /* by -D or --control */
	struct confinement *cgroups; /* one for each event */
	struct report_scope *scopes; /* one for each target */
	size_t nr_targets;
	struct report_count *counts;
	size_t nr_counts;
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

	if (!one_for_all &&
	    (options->metrics || options->detail || !options->events))
		die("several cgroups need -e, with an event for each, and no -M or -d: try --for-each-cgroup");
	for (size_t i = 0; i < count && rest; i++)
		confine_event(counters, i,
			      trimmed(one_for_all ? rest : strsep(&rest, ",")));
	if (rest && !one_for_all)
		die("-G names more cgroups than there are events");
	free(names);
}

/* perf would count cycles:k in user mode, under that name. */
static void keep_to_mode(struct cpmu_set *set, unsigned int mode)
{
	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_event *event = &set->list.events[i];
		unsigned int own = event->modifiers & CPMU_MODES;

		/* Where the library chose user mode, the kernel will say why. */
		if (own && own != mode && !cpmu_user_mode_only())
			die("'%s' names a mode, so it does not go with --all-%s",
			    event->name, mode == CPMU_USER ? "user" : "kernel");
		event->modifiers |= mode;
	}
}

static void add_scope(struct counters *counters, pid_t thread, int cpu)
{
	struct report_scope scope = { .has_cpu = cpu >= 0, .cpu = cpu };

	if (counters->options->places)
		scope = (struct report_scope){
			.place = place_of(counters->options->places, cpu)
		};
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

/* Only then can the target's CPU time show that something is missing. */
static bool counts_all_the_time(const struct stat_options *options)
{
	return !options->no_inherit && !options->delay_ms && !options->control;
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
		options->processes.count && counts_all_the_time(options) &&
		(roster->elusive || !cpmu_set_hears_of_exec(counters->set));
}

/* The runs of -r and --passes must have the same rows. */
static bool takes_any_cpu(const struct stat_options *options)
{
	return options->all_cpus && !((options->per_cpu || options->places) &&
				      (options->repeat || options->passes));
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

	if (counters->disabled ||
	    (!takes_any_cpu(options) && !id_list_has(&options->cpus, cpu)))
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
	counters->starts_on_exec = stat_counts_command(options) &&
				   !options->delay_ms;
	counters->disabled = options->delay_ms;
	if (counters->starts_on_exec)
		flags |= CPMU_START_ON_EXEC;
	if ((options->metrics || options->detail) && !options->passes)
		flags |= CPMU_COVARIANCE;
	counters->set = cpmu_create(events, flags | CPMU_NO_FD, &error);
	if (!counters->set)
		die("%s", error.text);
	counters->cgroups = zeroed(cpmu_size(counters->set),
				   sizeof(*counters->cgroups));
	if (options->cgroups)
		confine(counters);
	for (size_t i = 0; options->cgroup && i < cpmu_size(counters->set); i++)
		confine_event(counters, i, options->cgroup);
	if (options->mode)
		keep_to_mode(counters->set, options->mode);

	counters->roster = (struct roster){ .options = options,
					    .set = counters->set,
					    .attach = attach_listed,
					    .context = counters };
	if (stat_counts_command(options)) {
		attach(counters, child, -1, false);
		counters->compares_time = counts_all_the_time(options);
	} else if (on_cpus) {
		attach_to_cpus(counters);
	} else {
		attach_to_threads(counters);
	}
	return counters;
}

static void turn_set(struct counters *counters, bool on)
{
	/* A child that was being born may have copied them as they were. */
	int times = counters->on_cpus || counters->options->no_inherit ? 1 : 2;
	struct cpmu_error error;

	while (times--) {
		if ((on ? cpmu_start : cpmu_stop)(counters->set, &error))
			die("%s", error.text);
	}
}

static void counters_start(void *state)
{
	struct counters *counters = state;

	pthread_mutex_lock(&counters->lock);
	if (counters->on_cpus)
		counters->hotplug = hotplug_listen(cpu_came, counters);
	if (!counters->starts_on_exec && !counters->disabled)
		turn_set(counters, true);
	pthread_mutex_unlock(&counters->lock);
	if (counters->roster.unsettled &&
	    roster_misses_threads(&counters->roster))
		counters->gaps |= CPMU_GAP_THREADS;
	if (counters->compares_time)
		user_time_start(&counters->time, &counters->options->processes);
}

static void counters_enable(void *state, bool on)
{
	struct counters *counters = state;

	pthread_mutex_lock(&counters->lock);
	counters->disabled = !on;
	if (counters->on_cpus)
		follow_online_cpus(counters);
	turn_set(counters, on);
	pthread_mutex_unlock(&counters->lock);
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

/* Lists the targets in the place of @target, unless an earlier one is there too. */
static size_t list_place(const struct counters *counters, size_t target,
			 size_t *members)
{
	size_t count = 0;

	for (size_t t = 0; t < counters->nr_targets; t++) {
		if (counters->scopes[t].place != counters->scopes[target].place)
			continue;
		if (t < target)
			return 0;
		members[count++] = t;
	}
	return count;
}

static struct report_count *add_count(struct counters *counters, size_t event,
				      const struct cpmu_value *value,
				      struct report_scope scope)
{
	struct report_count *count = &counters->counts[counters->nr_counts++];

	scope.cgroup = counters->cgroups[event].name;
	*count = (struct report_count){
		.scope = scope,
		.value = *value,
		.time = counters->set->list.events[event].time,
	};
	if (value->has_count)
		cpmu_value_mark(&count->value, counters->gaps);
	return count;
}

static void add_totals(struct counters *counters)
{
	const struct cpmu_set *set = counters->set;

	for (size_t i = 0; i < cpmu_size(set); i++) {
		struct report_count *count = add_count(counters, i,
						       cpmu_get(set, i),
						       (struct report_scope){});

		if (seems_not_to_have_run(set, i))
			cpmu_value_mark(&count->value, counters->gaps);
	}
}

static void add_each_target(struct counters *counters)
{
	const struct stat_options *options = counters->options;
	const struct cpmu_set *set = counters->set;

	for (size_t t = 0; t < counters->nr_targets; t++) {
		/* Most of a system's threads sleep. */
		if (options->per_thread && options->cpus.count &&
		    !has_run(set, t))
			continue;
		for (size_t i = 0; i < cpmu_size(set); i++)
			add_count(counters, i, cpmu_get_target(set, t, i),
				  counters->scopes[t]);
	}
}

static void add_each_place(struct counters *counters)
{
	size_t *members = zeroed(counters->nr_targets, sizeof(*members));

	for (size_t t = 0; t < counters->nr_targets; t++) {
		struct report_scope scope = counters->scopes[t];

		scope.nr_cpus = list_place(counters, t, members);
		for (size_t i = 0;
		     scope.nr_cpus && i < cpmu_size(counters->set); i++) {
			struct cpmu_value sum = cpmu_set_sum(counters->set, i,
							     members,
							     scope.nr_cpus);

			add_count(counters, i, &sum, scope);
		}
	}
	free(members);
}

static size_t counters_read(void *state, struct report *report)
{
	struct counters *counters = state;
	const struct stat_options *options = counters->options;
	bool apart = options->per_cpu || options->per_thread || options->places;
	size_t nr_events = cpmu_size(counters->set);

	pthread_mutex_lock(&counters->lock);
	read_set(counters);
	counters->counts =
		resized(counters->counts,
			(apart ? counters->nr_targets : 1) * nr_events,
			sizeof(*counters->counts));
	counters->nr_counts = 0;
	if (options->places)
		add_each_place(counters);
	else if (apart)
		add_each_target(counters);
	else
		add_totals(counters);
	cpmu_next_interval(counters->set);
	counters->gaps &= ~CPMU_GAP_CPU;
	pthread_mutex_unlock(&counters->lock);
	report->counts = counters->counts;
	report->nr_counts = counters->nr_counts;
	return nr_events;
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
	.enable = counters_enable,
	.read = counters_read,
	.close = counters_close,
};
