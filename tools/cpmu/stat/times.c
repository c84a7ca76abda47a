// SPDX-License-Identifier: GPL-2.0-only
#include "times.h"

#include <stdlib.h>
#include <string.h>

#include "places.h"

/* A process, a thread or a CPU */
struct times_target {
	enum target_kind kind;
	int id;
	const char *place; /* with --per-core or --per-socket */
	struct target_time last, gained;
	bool lost; /* it could not be read, since the last report */
	bool readable; /* at the last sample */
};

static void add_target(struct times *times, enum target_kind kind, int id)
{
	enum place_kind places = times->options->places;

	times->targets = resized(times->targets, times->nr_targets + 1,
				 sizeof(*times->targets));
	times->targets[times->nr_targets++] = (struct times_target){
		.kind = kind,
		.id = id,
		.place = places ? place_of(places, id) : NULL,
		.readable = true
	};
}

static void add_targets(struct times *times, enum target_kind kind,
			const struct id_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		add_target(times, kind, list->ids[i]);
}

void times_begin(struct times *times, const struct stat_options *options,
		 const char *events, const struct run *run)
{
	*times = (struct times){ .options = options, .run = run };
	if (!strcasestr(events, "user_time") &&
	    !strcasestr(events, "system_time"))
		return;
	if (stat_counts_command(options)) {
		add_target(times, TARGET_PROCESS, run->child);
		return;
	}
	add_targets(times, TARGET_PROCESS, &options->processes);
	add_targets(times, TARGET_THREAD, &options->threads);
	add_targets(times, TARGET_CPU, &options->cpus);
	times_sample(times, false);
}

static bool read_target(struct times *times, const struct times_target *target,
			const char *cpus, struct target_time *now)
{
	const struct report_usage *usage = &times->run->usage;

	if (stat_counts_command(times->options) && usage->known) {
		*now = (struct target_time){ usage->user_ns, usage->system_ns };
		return true;
	}
	if (!times->in_ticks && target->kind != TARGET_CPU)
		target_require_own_proc();
	times->in_ticks = true;
	return target->kind == TARGET_CPU ?
		       target_cpu_time(cpus, target->id, now) :
		       target_task_time(target->kind, target->id, now);
}

static void advance(uint64_t *last, uint64_t now, uint64_t *gained,
		    bool counted)
{
	if (now <= *last)
		return;
	if (counted)
		*gained += now - *last;
	*last = now;
}

void times_sample(struct times *times, bool counted)
{
	char *cpus = times->nr_targets && times->options->cpus.count ?
			     read_text("/proc/stat") :
			     NULL;

	for (size_t i = 0; i < times->nr_targets; i++) {
		struct times_target *target = &times->targets[i];
		struct target_time now = {};
		bool readable = read_target(times, target, cpus, &now);

		target->lost |= counted && readable != target->readable;
		target->readable = readable;
		advance(&target->last.user_ns, now.user_ns,
			&target->gained.user_ns, counted);
		advance(&target->last.system_ns, now.system_ns,
			&target->gained.system_ns, counted);
	}
	free(cpus);
}

static bool is_in(const struct times_target *target,
		  const struct report_scope *scope)
{
	return scope->has_cpu ? target->id == scope->cpu :
				target->place == scope->place;
}

static void set_count(struct cpmu_value *value, uint64_t ns,
		      uint64_t elapsed_ns)
{
	value->status = CPMU_EXACT;
	value->reason = NULL;
	value->has_count = true;
	value->count = ns;
	value->raw = ns;
	value->time_enabled = elapsed_ns;
	value->time_running = elapsed_ns;
}

static void set_cpu_time(const struct times *times, struct report_count *count,
			 uint64_t elapsed_ns)
{
	struct cpmu_value *value = &count->value;
	bool lost = false, any = false;
	uint64_t sum = 0;

	for (size_t i = 0; i < times->nr_targets; i++) {
		const struct times_target *target = &times->targets[i];

		if (!is_in(target, &count->scope))
			continue;
		any |= target->readable;
		lost |= target->lost;
		sum += count->time == CPMU_USER_TIME ? target->gained.user_ns :
						       target->gained.system_ns;
	}
	if (lost || !any) {
		value->status = CPMU_NOT_COUNTED;
		value->reason =
			"a task or CPU was gone when its time was to be read";
		return;
	}
	set_count(value, sum, elapsed_ns);
	if (times->in_ticks) {
		value->status = CPMU_ESTIMATED;
		value->reason =
			times->targets->kind == TARGET_PROCESS ?
				"read in steps of 10 ms, and without children that still run" :
				"read in steps of 10 ms";
	}
}

static void fill(const struct times *times, struct report_count *count,
		 uint64_t elapsed_ns)
{
	const struct report_scope *scope = &count->scope;

	if (scope->function)
		count->value.reason = "it is not kept for a function";
	else if (count->time != CPMU_DURATION_TIME &&
		 (scope->cgroup || scope->thread))
		count->value.reason =
			"it is not kept for cgroups or --per-thread";
	else if (!elapsed_ns)
		count->value.status = CPMU_NOT_COUNTED;
	else if (count->time == CPMU_DURATION_TIME)
		set_count(&count->value, elapsed_ns, elapsed_ns);
	else
		set_cpu_time(times, count, elapsed_ns);
}

void times_fill(struct times *times, struct report *report)
{
	for (size_t i = 0; i < report->nr_counts; i++) {
		if (report->counts[i].time)
			fill(times, &report->counts[i], report->elapsed_ns);
	}
	for (size_t i = 0; i < times->nr_targets; i++) {
		times->targets[i].gained = (struct target_time){};
		times->targets[i].lost = false;
	}
}

void times_free(struct times *times)
{
	free(times->targets);
}
