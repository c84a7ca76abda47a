// SPDX-License-Identifier: GPL-2.0-only
#include "metrics_file.h"

#include <dirent.h>
#include <errno.h>
#include <json-c/json.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "../lib/catalog.h"
#include "../lib/event.h"
#include "../lib/formula.h"
#include "../lib/message.h"
#include "json_file.h"
#include "util.h"

#define MAX_NAME 120

/* In one of perf's directories, this file only describes the groups. */
#define GROUP_DESCRIPTIONS "metricgroups.json"

struct entry {
	struct cpmu_vocabulary *vocabulary;
	const char *path;
	size_t number;
	json_object *object;
	struct cpmu_error *error;
	bool failed;
};

static const struct code_field {
	const char *key;
	uint64_t amd, arm; /* its bits in config */
} code_fields[] = {
	{ "EventCode", CUSTOM_PMU_AMD_EVENT_LOW | CUSTOM_PMU_AMD_EVENT_HIGH,
	  CUSTOM_PMU_ARM_EVENT },
	{ "UMask", CUSTOM_PMU_AMD_UMASK, 0 },
	{ "CounterMask", CUSTOM_PMU_AMD_CMASK, 0 },
	{ "Invert", CUSTOM_PMU_AMD_INV, 0 },
	{ "EdgeDetect", CUSTOM_PMU_AMD_EDGE, 0 },
	/* To pass over these would be to count something else. */
	{ "ConfigCode", 0, 0 },
	{ "ExtSel", 0, 0 },
	{ "MSRIndex", 0, 0 },
	{ "AnyThread", 0, 0 },
	{ "Filter", 0, 0 },
};

/* The first complaint stands. */
static PRINTF_LIKE(2) void refuse(struct entry *entry, const char *format, ...)
{
	va_list arguments;
	char *cause;

	if (entry->failed)
		return;
	va_start(arguments, format);
	cause = vformatted(format, arguments);
	va_end(arguments);
	cpmu_set_error(entry->error, CPMU_ERROR_INVALID,
		       "%.200s: entry %zu: %s", entry->path, entry->number,
		       cause);
	free(cause);
	entry->failed = true;
}

static const char *text_of(struct entry *entry, const char *key,
			   json_object *value)
{
	const char *text = json_object_get_string(value), *lasting;
	char *copy;

	if (!json_object_is_type(value, json_type_int) &&
	    (!json_object_is_type(value, json_type_string) ||
	     strlen(text) != (size_t)json_object_get_string_len(value))) {
		refuse(entry, "%s is not text", key);
		return NULL;
	}
	copy = formatted("%s", cpmu_after_blanks(text));
	lasting = interned(trimmed(copy));
	free(copy);
	return lasting;
}

/* The text of the member @key, in any letter case, or else @otherwise. */
static const char *field(struct entry *entry, const char *key,
			 const char *otherwise)
{
	json_object_object_foreach(entry->object, name, value) {
		if (!strcasecmp(name, key))
			return text_of(entry, key, value) ?: otherwise;
	}
	return otherwise;
}

static void encode(struct entry *entry, const struct code_field *code,
		   struct cpmu_added_event *event)
{
	const char *text = field(entry, code->key, NULL);
	uint64_t bits = entry->vocabulary->machine->zen ? code->amd : code->arm;
	uint64_t value;
	bool valid;

	if (!text)
		return;
	valid = cpmu_word_number(cpmu_word(text), 10, &value);
	if (!bits && !(valid && !value))
		refuse(entry,
		       "the event '%s' has %s, which this CPU does not take",
		       event->name, code->key);
	else if (!valid || !cpmu_deposit(&event->config, bits, value))
		refuse(entry,
		       "the event '%s' has the %s '%.40s', which is not a number of up to %d bits",
		       event->name, code->key, text,
		       __builtin_popcountll(bits));
}

static void add_event(struct entry *entry, struct cpmu_added_event event)
{
	struct cpmu_vocabulary *vocabulary = entry->vocabulary;
	const char *unit = field(entry, "Unit", "cpu");

	event.description = field(entry, "BriefDescription",
				  field(entry, "PublicDescription", ""));
	if (strcasecmp(unit, "cpu") != 0)
		event.absent = "it is not a core's event, but another unit's";
	else if (vocabulary->machine->generic)
		event.absent =
			"no table says how this CPU encodes it: write cpu/event=NUMBER,.../";
	for (size_t i = 0; i < ARRAY_SIZE(code_fields) && !event.absent; i++)
		encode(entry, &code_fields[i], &event);
	if (strlen(event.name) > MAX_NAME || !cpmu_is_plain_name(event.name))
		refuse(entry, "'%.120s' cannot name an event", event.name);
	if (vocabulary->nr_events == METRICS_FILE_MAX_EVENTS)
		refuse(entry, "more than %d events", METRICS_FILE_MAX_EVENTS);
	if (entry->failed)
		return;
	vocabulary->events = resized(vocabulary->events,
				     vocabulary->nr_events + 1, sizeof(event));
	vocabulary->events[vocabulary->nr_events++] = event;
}

/* Such as "100%" or "1e3per_1k_instr" */
static void read_scale(struct entry *entry, struct cpmu_definition *metric)
{
	const char *text = field(entry, "ScaleUnit", NULL), *unit;

	if (!text)
		return;
	metric->scale = cpmu_read_real(text, &unit);
	metric->unit = cpmu_after_blanks(unit);
	if (!isnormal(metric->scale) || *metric->unit == ',')
		refuse(entry,
		       "the metric '%s' has the ScaleUnit '%.40s', which does not begin with a factor such as 100 or 1e-3",
		       metric->name, text);
}

/* Its names are looked up when it is used, as another file may define them. */
static void check_syntax(struct entry *entry,
			 const struct cpmu_definition *metric)
{
	struct cpmu_expression expression;

	if (cpmu_expression_parse(&expression, metric->expression, NULL,
				  entry->error)) {
		cpmu_blame(metric, entry->error);
		entry->failed = true;
	}
	cpmu_expression_free(&expression);
}

static void add_metric(struct entry *entry, struct cpmu_definition metric)
{
	struct cpmu_vocabulary *vocabulary = entry->vocabulary;

	metric.origin = CPMU_FROM_FILE;
	metric.file = entry->path;
	metric.expression = field(entry, "MetricExpr", metric.expression);
	metric.groups = field(entry, "MetricGroup", metric.groups);
	metric.description = field(entry, "BriefDescription", NULL);
	if (!*metric.name || strlen(metric.name) > MAX_NAME ||
	    strpbrk(metric.name, ",:=\r\n"))
		refuse(entry, "'%.120s' cannot name a metric", metric.name);
	read_scale(entry, &metric);
	if (!metric.expression)
		refuse(entry, "the metric '%s' has no MetricExpr", metric.name);
	if (vocabulary->nr_metrics == METRICS_FILE_MAX_METRICS)
		refuse(entry, "more than %d metrics", METRICS_FILE_MAX_METRICS);
	if (!entry->failed)
		check_syntax(entry, &metric);
	if (entry->failed)
		return;
	vocabulary->metrics = resized(vocabulary->metrics,
				      vocabulary->nr_metrics + 1,
				      sizeof(metric));
	vocabulary->metrics[vocabulary->nr_metrics++] = metric;
}

/* Arm has given these numbers a meaning, though no core tells if it has them. */
static bool is_recommended(uint64_t event)
{
	return (event >= 0x40 && event <= 0xbf) || event >> 12 == 0x8;
}

static const struct cpmu_entry *find_standard_event(const char *name)
{
	for (const struct cpmu_entry *row = cpmu_entries; row->name; row++) {
		if (row->source == CPMU_SOURCE_ARM &&
		    is_recommended(row->config) &&
		    !strcasecmp(name, cpmu_entry_short_name(row)))
			return row;
	}
	return NULL;
}

/*
 * It refers to a file that perf has for all of Arm's cores. A common event needs no
 * adding. One that no table knows is passed over, as it may never be used.
 */
static void add_standard(struct entry *entry, const char *name)
{
	const struct cpmu_entry *event = find_standard_event(name);

	for (const struct cpmu_definition *row = cpmu_definitions; row->name;
	     row++) {
		if (row->origin == CPMU_FROM_ARCHITECTURE &&
		    !strcasecmp(name, row->name)) {
			add_metric(entry, *row);
			return;
		}
	}
	if (entry->vocabulary->machine->zen)
		refuse(entry, "ArchStdEvent is Arm's, and this is an AMD CPU");
	else if (event)
		add_event(entry, (struct cpmu_added_event){
					 .name = cpmu_entry_short_name(event),
					 .config = event->config });
}

static void add_entry(struct entry *entry)
{
	const char *standard, *metric, *event;

	if (!json_object_is_type(entry->object, json_type_object)) {
		refuse(entry, "it is not an object");
		return;
	}
	standard = field(entry, "ArchStdEvent", NULL);
	metric = field(entry, "MetricName", NULL);
	event = field(entry, "EventName", NULL);
	if (metric)
		add_metric(entry, (struct cpmu_definition){ .name = metric,
							    .scale = 1,
							    .unit = "",
							    .groups = "" });
	else if (standard)
		add_standard(entry, standard);
	else if (!event)
		refuse(entry,
		       "it has no EventName, MetricName or ArchStdEvent");
	else if (!field(entry, "EventCode", field(entry, "Unit", NULL)))
		refuse(entry, "the event '%.120s' has no EventCode", event);
	else
		add_event(entry, (struct cpmu_added_event){ .name = event });
}

int metrics_file_parse(struct cpmu_vocabulary *vocabulary, const char *path,
		       const char *text, size_t length,
		       struct cpmu_error *error)
{
	struct entry entry = { vocabulary, interned(path), .error = error };
	json_object *root;

	if (json_file_parse(&root, path, text, length, error))
		return CPMU_ERROR_INVALID;
	entry.failed = !json_object_is_type(root, json_type_array);
	if (entry.failed)
		cpmu_set_error(error, CPMU_ERROR_INVALID,
			       "%.200s: not an array of events and metrics",
			       path);

	while (!entry.failed && entry.number < json_object_array_length(root)) {
		entry.object = json_object_array_get_idx(root, entry.number++);
		add_entry(&entry);
	}
	json_object_put(root);
	return entry.failed ? CPMU_ERROR_INVALID : 0;
}

static void load_file(struct cpmu_vocabulary *vocabulary, const char *path)
{
	size_t length;
	char *text = json_file_read(path, METRICS_FILE_MAX_BYTES, &length);
	struct cpmu_error error;

	if (metrics_file_parse(vocabulary, path, text, length, &error))
		die("%s", error.text);
	free(text);
}

static int is_table(const struct dirent *file)
{
	const char *dot = strrchr(file->d_name, '.');

	return dot && !strcasecmp(dot, ".json") &&
	       strcmp(file->d_name, GROUP_DESCRIPTIONS) != 0;
}

static void load(struct cpmu_vocabulary *vocabulary, const char *path)
{
	struct dirent **files;
	int count = scandir(path, &files, is_table, alphasort);

	if (count < 0 && errno == ENOTDIR) {
		load_file(vocabulary, path);
		return;
	}
	if (count < 0)
		die("cannot read %s: %m", path);
	if (!count)
		die("%s holds no .json file", path);
	for (int i = 0; i < count; i++) {
		char *within = formatted("%s/%s", path, files[i]->d_name);

		load_file(vocabulary, within);
		free(within);
		free(files[i]);
	}
	free(files);
}

struct cpmu_vocabulary metrics_files_load(char *const *paths, size_t count)
{
	static struct cpmu_machine machine;
	struct cpmu_vocabulary vocabulary = { .machine = &machine };
	struct cpmu_error error;

	if (cpmu_machine_load(&machine, &error))
		die("%s", error.text);
	for (size_t i = 0; i < count; i++)
		load(&vocabulary, paths[i]);
	return vocabulary;
}

void metrics_files_free(struct cpmu_vocabulary *vocabulary)
{
	free(vocabulary->metrics);
	free(vocabulary->events);
}
