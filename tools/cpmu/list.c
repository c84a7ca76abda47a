// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu list`: the events and metrics of this CPU. */
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "metrics.h"
#include "table.h"
#include "text.h"
#include "util.h"

static const char usage[] =
	"Usage: cpmu list [OPTION]... [PATTERN]...\n"
	"Show this CPU's events and metrics, or those whose name or description holds\n"
	"a PATTERN, which may have wildcards. A PATTERN may also be a kind: generic,\n"
	"software, vendor, alias or metric.\n"
	"\n"
	"  -v, --verbose   also show encodings and FreeBSD hwpmc's names\n"
	"      --names     only the names, one on each line\n"
	"  -j, --json      as JSON\n";

enum {
	OPTION_NAMES = 256
};

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{ "names", no_argument, NULL, OPTION_NAMES },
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
	{ "metric", "Metrics, for 'cpmu stat -M'" },
};

/* Metrics are listed as events of the kind "metric". */
struct listing {
	char **patterns;
	struct cpmu_event_info *items;
	size_t count;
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

static const char *input_note(const struct cpmu_machine_info *machine,
			      const struct metric *metric)
{
	for (size_t i = 0; i < machine->nr_events; i++) {
		const struct cpmu_event_info *event = machine->events[i];

		if (event->note && metric_has_input(metric, event->name))
			return event->note;
	}
	return NULL;
}

static void offer_metric(struct listing *listing,
			 const struct cpmu_machine_info *machine,
			 const struct metric *metric)
{
	char *formula = formatted("%s / %s", metric->numerator,
				  metric->denominator ? metric->denominator :
							"elapsed time");
	struct cpmu_event_info item = { .name = metric->name,
					.kind = "metric",
					.encoding = interned(formula),
					.description = metric->description,
					.note = input_note(machine, metric) };

	free(formula);
	if (metric_supported(metric, machine))
		offer(listing, &item);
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

static void print_json(const struct listing *listing)
{
	json_object *root = checked(json_object_new_object());
	json_object *events = checked(json_object_new_array());
	json_object *derived = checked(json_object_new_array());

	for (size_t i = 0; i < listing->count; i++) {
		const struct cpmu_event_info *item = &listing->items[i];
		bool is_metric = !strcmp(item->kind, "metric");
		json_object *row = text_json_item(is_metric ? derived : events);

		text_json_set(row, "name", text_json(item->name));
		text_json_set(row, "kind", text_json(item->kind));
		text_json_set(row, "encoding", text_json(item->encoding));
		text_json_set(row, "description", text_json(item->description));
		text_json_set(row, "hwpmc_name", text_json(item->hwpmc_name));
		text_json_set(row, "note", text_json(item->note));
	}
	text_json_set(root, "schema", json_object_new_int(1));
	text_json_set(root, "events", events);
	text_json_set(root, "metrics", derived);
	text_put_json(stdout, root);
}

/* @style is the option that chose it, or 0. */
static void print(const struct listing *listing,
		  const struct cpmu_machine_info *machine, int style)
{
	if (style == 'j') {
		print_json(listing);
	} else if (style == OPTION_NAMES) {
		for (size_t i = 0; i < listing->count; i++)
			puts(listing->items[i].name);
	} else if (listing->count) {
		printf("custom_pmu on %s %s: %u counters of %u bits\n",
		       machine->backend, machine->model, machine->counters,
		       machine->counter_width);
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

	while ((option = getopt_long(argc, argv, "hjv", long_options, NULL)) !=
	       -1) {
		if (option == '?')
			die_of_usage("list");
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		if (option != 'v' || !style)
			style = option;
	}
	machine = cpmu_describe(&error);
	if (!machine)
		die("%s", error.text);

	listing.patterns = argv + optind;
	for (size_t i = 0; i < machine->nr_events; i++)
		offer(&listing, machine->events[i]);
	for (const struct metric *metric = metrics; metric->name; metric++)
		offer_metric(&listing, machine, metric);
	print(&listing, machine, style);
	if (!listing.count)
		complain("this CPU has no event or metric that matches '%s'",
			 *listing.patterns);

	free(listing.items);
	cpmu_free_description(machine);
	return !listing.count;
}
