// SPDX-License-Identifier: GPL-2.0-only
#include "baseline.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../../lib/topdown.h"
#include "../json_file.h"
#include "../report/phrase.h"
#include "../stat/plan.h"

/* Of a command: the events and the metrics' inputs, the metrics, and resources */
#define MAX_ROWS (2 * CPMU_MAX_EVENTS + CPMU_MAX_METRICS + 2)

/* As many as `cpmu stat -r` takes */
#define MAX_SUMMARISED_RUNS 100000

/* An object of the file, and what to call it in a message */
struct place {
	const char *path, *name;
	json_object *object;
};

static _Noreturn void die_of_damage(const struct place *place, const char *key,
				    const char *fault)
{
	die("%s is damaged: \"%s\" of %.120s %s", place->path, key, place->name,
	    fault);
}

static bool has(const struct place *place, const char *key)
{
	return json_object_object_get(place->object, key);
}

static json_object *member(const struct place *place, const char *key,
			   json_type type)
{
	json_object *value = json_object_object_get(place->object, key);

	if (!json_object_is_type(value, type))
		die_of_damage(place, key,
			      value ? phrase("is not of the type %s",
					     json_type_to_name(type)) :
				      "is missing");
	return value;
}

static const char *text(const struct place *place, const char *key)
{
	return interned(json_object_get_string(member(place, key,
						      json_type_string)));
}

static const char *optional_text(const struct place *place, const char *key)
{
	return has(place, key) ? text(place, key) : NULL;
}

static bool flag(const struct place *place, const char *key)
{
	return has(place, key) &&
	       json_object_get_boolean(member(place, key, json_type_boolean));
}

static size_t count(const struct place *place, const char *key, int64_t most)
{
	int64_t number =
		json_object_get_int64(member(place, key, json_type_int));

	if (number < 1 || number > most)
		die_of_damage(place, key,
			      phrase("is not from 1 to %lld", (long long)most));
	return number;
}

/* Only a metric may be negative. */
static double amount(const struct place *place, const char *key,
		     json_object *value, enum series_kind kind)
{
	double number = json_object_get_double(value);

	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		die_of_damage(place, key, "lacks a number");
	if (!(fabs(number) <=
	      (kind == SERIES_METRIC ? SERIES_MAX_VALUE : 0x1p64)) ||
	    (number < 0 && kind != SERIES_METRIC))
		die_of_damage(place, key, "has a number that is out of range");
	return number;
}

static double number(const struct place *place, const char *key,
		     enum series_kind kind)
{
	return amount(place, key, json_object_object_get(place->object, key),
		      kind);
}

static size_t length(const struct place *place, const char *key, size_t most)
{
	size_t items =
		json_object_array_length(member(place, key, json_type_array));

	if (items > most)
		die_of_damage(place, key,
			      phrase("has more than %zu items", most));
	return items;
}

/* An object in the array @key, called by its member @name */
static struct place item(const struct place *place, const char *key,
			 size_t index, const char *name)
{
	struct place inner = {
		.path = place->path,
		.name = phrase("item %zu of \"%s\"", index + 1, key),
		.object = json_object_array_get_idx(member(place, key,
							   json_type_array),
						    index),
	};

	inner.name = phrase("'%s'", text(&inner, name));
	return inner;
}

static struct series *add_series(struct subject *subject, const char *name,
				 enum series_kind kind)
{
	subject->series = resized(subject->series, subject->nr_series + 1,
				  sizeof(*subject->series));
	subject->series[subject->nr_series] =
		(struct series){ .name = name, .kind = kind, .unit = "" };
	return &subject->series[subject->nr_series++];
}

static struct series *add_row(struct subject *subject, const struct place *row,
			      enum series_kind kind)
{
	struct series *series = add_series(subject, text(row, "name"), kind);

	series->unit = text(row, "unit");
	series->estimated = !strcmp(text(row, "status"),
				    cpmu_status_name(CPMU_ESTIMATED));
	return series;
}

static const char *excuse(const struct place *row)
{
	return phrase("in the baseline, %s", text(row, "reason"));
}

static void read_saved_row(struct subject *subject, const struct place *row)
{
	const char *kind = text(row, "kind");
	struct series *series =
		add_row(subject, row,
			!strcmp(kind, "event")	? SERIES_EVENT :
			!strcmp(kind, "metric") ? SERIES_METRIC :
						  SERIES_RESOURCE);
	json_object *values;

	if (!has(row, "values") && has(row, "reason")) {
		series->reason = excuse(row);
		return;
	}
	series->at_most = flag(row, "at_most");
	values = member(row, "values", json_type_array);
	if (json_object_array_length(values) != subject->runs)
		die_of_damage(row, "values", "is not one for each run");
	for (size_t i = 0; i < subject->runs; i++)
		series_add(series, amount(row, "values",
					  json_object_array_get_idx(values, i),
					  series->kind));
}

static void read_saved(struct baseline *baseline, const struct place *root)
{
	baseline->setting.events = optional_text(root, "event_list");
	baseline->setting.metrics = optional_text(root, "metric_list");
	if (has(root, "detail"))
		baseline->setting.detail = count(root, "detail", UINT8_MAX);
	baseline->setting.no_aslr = flag(root, "no_aslr");
	baseline->nr_subjects = length(root, "commands", STUDY_MAX_COMMANDS);
	if (!baseline->nr_subjects)
		die_of_damage(root, "commands", "is empty");
	baseline->subjects = zeroed(baseline->nr_subjects,
				    sizeof(*baseline->subjects));
	for (size_t i = 0; i < baseline->nr_subjects; i++) {
		struct place command = item(root, "commands", i, "command");
		struct subject *subject = &baseline->subjects[i];

		subject->command = text(&command, "command");
		subject->runs = count(root, "runs", SERIES_MAX_RUNS);
		for (size_t j = 0; j < length(&command, "rows", MAX_ROWS);
		     j++) {
			struct place row = item(&command, "rows", j, "name");

			read_saved_row(subject, &row);
		}
	}
}

static void read_summary(struct series *series, const struct place *place,
			 const char *median, const char *spread)
{
	struct place inner = *place;

	series->summarised = true;
	series->median = number(place, median, series->kind);
	if (!has(place, spread)) {
		series->reason = "the baseline does not say how it varied";
		return;
	}
	inner.object = member(place, spread, json_type_object);
	series->count = count(&inner, "runs", MAX_SUMMARISED_RUNS);
	series->min = number(&inner, "min", series->kind);
	series->max = number(&inner, "max", series->kind);
	/* A metric's value comes from the medians of its inputs. */
	if (series->kind == SERIES_METRIC && series->min <= series->max)
		series->median = fmin(fmax(series->median, series->min),
				      series->max);
	if (series->median < series->min || series->median > series->max)
		die_of_damage(place, median, "is not within its spread");
}

static bool is_repeated(const struct subject *subject, const char *name)
{
	for (size_t i = 0; i + 1 < subject->nr_series; i++) {
		if (subject->series[i].name == name)
			return true;
	}
	return false;
}

/* Returns their names, as a list. */
static const char *read_stat_rows(struct baseline *baseline,
				  const struct place *root,
				  enum series_kind kind)
{
	static const char *const scopes[] = { "cpu", "thread", "place",
					      "cgroup", "function" };
	const char *key = kind == SERIES_EVENT ? "events" : "metrics";
	const char *median = kind == SERIES_EVENT ? "count" : "value";
	struct subject *subject = baseline->subjects;
	bool has_tree = false;
	const char *list;
	char *names = NULL;

	for (size_t i = 0; i < length(root, key, MAX_ROWS); i++) {
		struct place row = item(root, key, i, "name");
		struct series *series = add_row(subject, &row, kind);
		unsigned int detail = plan_detail_of(series->name);

		for (size_t j = 0; j < ARRAY_SIZE(scopes); j++) {
			if (has(&row, scopes[j]))
				die("%s has counts by %s, and a baseline is of a whole command",
				    root->path, scopes[j]);
		}
		if (flag(&row, "incomplete") ||
		    (!has(&row, median) && has(&row, "reason")))
			series->reason = excuse(&row);
		else
			read_summary(series, &row, median, "spread");
		if (has(&row, "topdown"))
			has_tree = true;
		else if (detail)
			baseline->setting.detail = MAX(baseline->setting.detail,
						       detail);
		else if (!is_repeated(subject, series->name))
			append_item(&names, series->name);
	}
	if (has_tree)
		append_item(&names, CPMU_TOPDOWN);
	list = interned(names);
	free(names);
	return list;
}

static void read_stat(struct baseline *baseline, const struct place *root)
{
	struct subject *subject = zeroed(1, sizeof(*subject));
	struct series *elapsed;

	baseline->subjects = subject;
	baseline->nr_subjects = 1;
	if (!has(root, "runs"))
		die("%s is of a single run, which does not show how runs vary: make it with 'cpmu stat --json -r 10', or with --save",
		    root->path);
	if (has(root, "mode"))
		die("%s was made with --all-user or --all-kernel, which compare lacks: make it with :u or :k",
		    root->path);
	if (has(root, "scope"))
		die("%s was made with %.40s, and a baseline is of a whole command",
		    root->path, text(root, "scope"));
	subject->runs = count(root, "runs", MAX_SUMMARISED_RUNS);
	baseline->had_failures = has(root, "failed_runs") &&
				 number(root, "failed_runs", SERIES_EVENT) > 0;
	baseline->setting.events = read_stat_rows(baseline, root, SERIES_EVENT);
	baseline->setting.metrics = read_stat_rows(baseline, root,
						   SERIES_METRIC);
	elapsed = add_series(subject, SERIES_ELAPSED, SERIES_RESOURCE);
	elapsed->unit = "ns";
	read_summary(elapsed, root, "elapsed_ns", "elapsed_spread");
}

void baseline_load(struct baseline *baseline, const char *path)
{
	struct place root = { .path = path, .name = "the report" };
	size_t size;
	char *content = json_file_read(path, BASELINE_MAX_BYTES, &size);
	struct cpmu_error error;

	*baseline = (struct baseline){ .path = path };
	if (!size)
		die("%s is empty", path);
	if (json_file_parse(&root.object, path, content, size, &error))
		die("%s", error.text);
	free(content);
	if (!has(&root, "schema") ||
	    (!has(&root, "commands") && !has(&root, "elapsed_ns")))
		die("%s is not from 'cpmu compare --save' or 'cpmu stat --json -r'",
		    path);
	if (count(&root, "schema", INT32_MAX) != BASELINE_SCHEMA)
		die("%s is from a later version of cpmu", path);

	baseline->setting.cpu = optional_text(&root, "cpu_model");
	baseline->setting.pmu = optional_text(&root, "pmu");
	if (has(&root, "commands"))
		read_saved(baseline, &root);
	else
		read_stat(baseline, &root);
	json_object_put(root.object);
	/* A command's peak memory begins as our own. */
	malloc_trim(0);
}

const struct subject *baseline_find(const struct baseline *baseline,
				    const char *command)
{
	for (size_t i = 0; i < baseline->nr_subjects; i++) {
		if (baseline->nr_subjects == 1 ||
		    !strcmp(baseline->subjects[i].command, command))
			return &baseline->subjects[i];
	}
	die("%s has several commands, such as '%s', but not '%s'",
	    baseline->path, baseline->subjects[0].command, command);
}
