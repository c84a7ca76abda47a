// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu list`: the events and metrics of this CPU. */
#include <fnmatch.h>
#include <getopt.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/selection.h"
#include "../lib/tracepoint.h"
#include "commands.h"
#include "metrics_file.h"
#include "pmu.h"
#include "report/phrase.h"
#include "table.h"
#include "text.h"
#include "util.h"

static const char usage[] =
	"Usage: cpmu list [OPTION]... [PATTERN]...\n"
	"Show this CPU's events and metrics, or those whose name or description holds\n"
	"a PATTERN, which may have wildcards. A PATTERN may also be a kind: generic,\n"
	"software, vendor, alias, pmu, tracepoint, file, metric or group. Tracepoints\n"
	"are shown only for that kind, or for a PATTERN with a colon.\n"
	"\n"
	"  -v, --verbose            also show encodings, formulas and hwpmc's names\n"
	"      --names              only the names, one on each line\n"
	"  -j, --json               as JSON\n"
	"      --metrics-file FILE  also those of FILE, in perf's JSON; repeatable\n"
	"      --pmu NAME           insist on 'custom_pmu', or on 'kernel' for its own\n";

enum {
	OPTION_METRICS_FILE = 256,
	OPTION_NAMES,
	OPTION_PMU,
};

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{ "metrics-file", required_argument, NULL, OPTION_METRICS_FILE },
	{ "names", no_argument, NULL, OPTION_NAMES },
	{ "pmu", required_argument, NULL, OPTION_PMU },
	{ "verbose", no_argument, NULL, 'v' },
	{}
};

static const struct section {
	const char *kind, *heading;
} sections[] = {
	{ "generic", "Generic events" },
	{ "software", "Software events, which take no counter" },
	{ "vendor", "This CPU's own events; the prefix may be left out" },
	{ "alias", "Names from perf and from FreeBSD's hwpmc" },
	{ "pmu", "Events that the kernel lists for its PMUs" },
	{ "tracepoint", "Tracepoints" },
	{ "file", "Events from --metrics-file" },
	{ "metric", "Metrics, for 'cpmu stat -M'" },
	{ "group", "Groups of metrics, for 'cpmu stat -M'" },
};

/* Metrics and their groups are listed as events of those kinds. */
struct listing {
	char **patterns;
	struct cpmu_event_info *items;
	size_t count;
	struct cpmu_event_info *groups; /* with their members as a description */
	size_t nr_groups;
};

static bool is_kind(const char *pattern)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!strcasecmp(pattern, sections[i].kind))
			return true;
	}
	return false;
}

static bool matches(const struct cpmu_event_info *item, const char *pattern)
{
	const char *texts[] = { item->name, item->hwpmc_name,
				item->description };
	bool found = false;
	char *anywhere;

	if (is_kind(pattern))
		return !strcasecmp(pattern, item->kind);
	anywhere = formatted("*%s*", pattern);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		found |= texts[i] && !fnmatch(anywhere, texts[i], FNM_CASEFOLD);
	free(anywhere);
	return found;
}

static void offer(struct listing *listing, const struct cpmu_event_info *item)
{
	bool wanted = !*listing->patterns;

	for (char **pattern = listing->patterns; *pattern; pattern++)
		wanted |= matches(item, trimmed(*pattern));
	if (!wanted)
		return;
	listing->items = resized(listing->items, listing->count + 1,
				 sizeof(*item));
	listing->items[listing->count++] = *item;
}

/* The library does not count these. */
static void offer_times(struct listing *listing)
{
	static const char *const times[][2] = {
		{ "duration_time", "Time that elapsed, for 'cpmu stat'" },
		{ "user_time", "CPU time in user mode, for 'cpmu stat'" },
		{ "system_time", "CPU time in the kernel, for 'cpmu stat'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		offer(listing,
		      &(struct cpmu_event_info){ .name = times[i][0],
						 .kind = "software",
						 .encoding = "",
						 .description = times[i][1] });
}

/* Where our tables cover the CPU, its PMU's own names would only repeat them. */
static bool is_covered(const struct cpmu_machine_info *machine, const char *pmu)
{
	return strcmp(machine->backend, "generic") != 0 &&
	       (!strcmp(pmu, "custom_pmu") || !strcmp(pmu, "cpu") ||
		!strncmp(pmu, "armv", strlen("armv")));
}

static void offer_pmu_events(struct listing *listing,
			     const struct cpmu_machine_info *machine)
{
	glob_t found;

	if (glob(CPMU_DEVICES "*/events/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		const char *pmu = path + strlen(CPMU_DEVICES);
		char terms[256];

		pmu = phrase("%.*s", (int)strcspn(pmu, "/"), pmu);
		/* Those with a dot give a scale or a unit. */
		if (is_covered(machine, pmu) || strchr(basename(path), '.'))
			continue;
		cpmu_read_line(path, terms, sizeof(terms));
		offer(listing,
		      &(struct cpmu_event_info){
			      .name = phrase("%s/%s/", pmu, basename(path)),
			      .kind = "pmu",
			      .encoding = interned(terms),
			      .description = "" });
	}
	globfree(&found);
}

static int offer_tracepoint(void *listing, const char *name, uint64_t id)
{
	offer(listing, &(struct cpmu_event_info){
			       .name = interned(name),
			       .kind = "tracepoint",
			       .encoding = phrase("config=%" PRIu64, id),
			       .description = "" });
	return 0;
}

/* There are thousands. */
static void offer_tracepoints(struct listing *listing)
{
	struct cpmu_error error;
	bool wanted = false;

	for (char **pattern = listing->patterns; *pattern; pattern++)
		wanted |= strchr(*pattern, ':') ||
			  !strcasecmp(trimmed(*pattern), "tracepoint");
	if (wanted && cpmu_find_tracepoints(cpmu_word("*"), cpmu_word("*"),
					    offer_tracepoint, listing, &error))
		complain("%s", error.text);
}

static void join_group(struct listing *listing, struct cpmu_word name,
		       const char *metric)
{
	struct cpmu_event_info group = { .name = phrase("%.*s",
							CPMU_SHOW(name)),
					 .kind = "group",
					 .encoding = "",
					 .description = metric };

	for (size_t i = 0; i < listing->nr_groups; i++) {
		const char **members = &listing->groups[i].description;

		if (cpmu_is_metric_name(name, listing->groups[i].name)) {
			*members = phrase("%s, %s", *members, metric);
			return;
		}
	}
	listing->groups = resized(listing->groups, listing->nr_groups + 1,
				  sizeof(group));
	listing->groups[listing->nr_groups++] = group;
}

/* A vendor's metric has no description but its formula. */
static void offer_metric(struct listing *listing,
			 const struct cpmu_formula *formula)
{
	const struct cpmu_definition *metric = formula->definition;
	struct cpmu_event_info item = {
		.name = metric->name,
		.kind = "metric",
		.encoding = metric->expression,
		.description = metric->description ?: metric->expression,
		.note = formula->note,
	};

	for (int i = 0; i < formula->nr_inputs && !item.note; i++)
		item.note = formula->inputs[i].note;
	offer(listing, &item);
}

static void offer_metrics(struct listing *listing,
			  const struct cpmu_vocabulary *vocabulary)
{
	const struct cpmu_definition *row = NULL, *last = NULL;

	while ((row = cpmu_next_definition(vocabulary, row))) {
		struct cpmu_word groups = cpmu_word(row->groups);
		struct cpmu_formula formula;

		/* Binding the first of a name's rows has tried the others. */
		if ((last && !strcmp(last->name, row->name)) ||
		    cpmu_is_replaced(vocabulary, row))
			continue;
		last = row;
		if (cpmu_formula_bind(&formula, vocabulary, row, cpmu_word(""),
				      NULL) ||
		    !cpmu_formula_is_supported(&formula))
			groups.length = 0;
		else if (row == cpmu_find_definition(vocabulary, NULL,
						     cpmu_word(row->name)))
			offer_metric(listing, &formula);
		while (groups.length)
			join_group(listing, cpmu_word_split(&groups, ';'),
				   row->name);
		cpmu_formula_free(&formula);
	}
}

static void offer_vocabulary(struct listing *listing, char **paths,
			     size_t nr_paths)
{
	struct cpmu_vocabulary vocabulary = metrics_files_load(paths, nr_paths);

	for (size_t i = 0; i < vocabulary.nr_events; i++) {
		const struct cpmu_added_event *event = &vocabulary.events[i];

		if (!event->absent)
			offer(listing,
			      &(struct cpmu_event_info){
				      .name = event->name,
				      .kind = "file",
				      .encoding = phrase("config=0x%" PRIx64,
							 event->config),
				      .description = event->description });
	}
	offer_metrics(listing, &vocabulary);
	for (size_t i = 0; i < listing->nr_groups; i++)
		offer(listing, &listing->groups[i]);
	metrics_files_free(&vocabulary);
}

static void print_section(const struct listing *listing,
			  const struct section *section, bool verbose)
{
	static const struct table_column columns[4];
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));
	bool empty = true;

	for (size_t i = 0; i < listing->count; i++) {
		const struct cpmu_event_info *item = &listing->items[i];
		char *about;

		if (strcmp(item->kind, section->kind) != 0)
			continue;
		about = item->note ? formatted("%s (%s)", item->description,
					       item->note) :
				     formatted("%s", item->description);
		table_add(table,
			  (const char *[]){
				  item->name, verbose ? item->encoding : NULL,
				  verbose ? item->hwpmc_name : NULL, about },
			  item->note ? COLOUR_DOUBT : NULL);
		free(about);
		empty = false;
	}
	if (!empty)
		printf("\n%s:\n", section->heading);
	table_print(table, stdout);
}

static void print_json(const struct listing *listing, const char *pmu)
{
	json_object *root = checked(json_object_new_object());
	json_object *events = checked(json_object_new_array());
	json_object *derived = checked(json_object_new_array());
	json_object *groups = checked(json_object_new_array());

	for (size_t i = 0; i < listing->count; i++) {
		const struct cpmu_event_info *item = &listing->items[i];
		json_object *row =
			text_json_item(!strcmp(item->kind, "metric") ? derived :
				       !strcmp(item->kind, "group")  ? groups :
								       events);

		text_json_set(row, "name", text_json(item->name));
		text_json_set(row, "kind", text_json(item->kind));
		text_json_set(row, "encoding", text_json(item->encoding));
		text_json_set(row, "description", text_json(item->description));
		text_json_set(row, "hwpmc_name", text_json(item->hwpmc_name));
		text_json_set(row, "note", text_json(item->note));
	}
	text_json_set(root, "schema", json_object_new_int(1));
	text_json_set(root, "pmu", text_json(pmu));
	text_json_set(root, "events", events);
	text_json_set(root, "metrics", derived);
	text_json_set(root, "groups", groups);
	text_put_json(stdout, root);
}

static void print_heading(const struct cpmu_machine_info *machine)
{
	if (!strcmp(machine->pmu, "software")) {
		puts("software: " CPMU_NO_COUNTERS);
		return;
	}
	if (*machine->model)
		printf("%s on %s %s", machine->pmu, machine->backend,
		       machine->model);
	else
		printf("%s on a CPU that cpmu has no tables for", machine->pmu);
	if (machine->counters)
		printf(": %u counters", machine->counters);
	if (machine->counter_width)
		printf(" of %u bits", machine->counter_width);
	putchar('\n');
}

/* @style is the option that chose it, or 0. */
static void print(const struct listing *listing,
		  const struct cpmu_machine_info *machine, int style)
{
	if (style == 'j') {
		print_json(listing, machine->pmu);
	} else if (style == OPTION_NAMES) {
		for (size_t i = 0; i < listing->count; i++) {
			text_put(stdout, "%s", listing->items[i].name);
			putchar('\n');
		}
	} else if (listing->count) {
		print_heading(machine);
		for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
			print_section(listing, &sections[i], style == 'v');
	}
}

int list_main(int argc, char **argv)
{
	const struct cpmu_machine_info *machine;
	struct listing listing = {};
	struct cpmu_error error;
	int option, style = 0;
	size_t nr_paths = 0;
	char **paths = NULL;

	while ((option = getopt_long(argc, argv, "hjv", long_options, NULL)) !=
	       -1) {
		if (option == '?')
			die_of_usage("list");
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option == OPTION_METRICS_FILE)
			append_text(&paths, &nr_paths, optarg);
		else if (option == OPTION_PMU)
			pmu_insist(optarg);
		else if (option != 'v' || !style)
			style = option;
	}
	machine = cpmu_describe(&error);
	if (!machine)
		die("%s", error.text);

	listing.patterns = argv + optind;
	for (size_t i = 0; i < machine->nr_events; i++)
		offer(&listing, machine->events[i]);
	offer_times(&listing);
	offer_pmu_events(&listing, machine);
	offer_tracepoints(&listing);
	offer_vocabulary(&listing, paths, nr_paths);
	print(&listing, machine, style);
	if (!listing.count)
		complain("this CPU has no event or metric that matches '%s'",
			 *listing.patterns);

	free(paths);
	free(listing.items);
	free(listing.groups);
	cpmu_free_description(machine);
	return !listing.count;
}
