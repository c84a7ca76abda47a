// SPDX-License-Identifier: GPL-2.0-only
#include "each_cgroup.h"

#include <fts.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* As in perf, one of these makes patterns of all the names. */
#define PATTERN_SIGNS "{}[]()|*+?^$"
#define ROOT "/"

struct member {
	struct stat_options options;
	void *state; /* of counter_source */
};

struct each_cgroup {
	struct report_count *counts;
	size_t count;
	struct member members[];
};

static void *each_open(const struct stat_options *options, const char *events,
		       pid_t child)
{
	size_t count = options->nr_each_cgroup;
	struct each_cgroup *each =
		zeroed(1, sizeof(*each) + count * sizeof(*each->members));

	each->count = count;
	for (size_t i = 0; i < count; i++) {
		struct member *member = &each->members[i];

		member->options = *options;
		member->options.cgroup = options->each_cgroup[i];
		member->state = counter_source.open(&member->options, events,
						    child);
	}
	return each;
}

static void each_start(void *state)
{
	struct each_cgroup *each = state;

	for (size_t i = 0; i < each->count; i++)
		counter_source.start(each->members[i].state);
}

static void each_enable(void *state, bool on)
{
	struct each_cgroup *each = state;

	for (size_t i = 0; i < each->count; i++)
		counter_source.enable(each->members[i].state, on);
}

static size_t each_read(void *state, struct report *report)
{
	struct each_cgroup *each = state;
	size_t nr_events = 0, total = 0;

	for (size_t i = 0; i < each->count; i++) {
		nr_events = counter_source.read(each->members[i].state, report);
		each->counts = resized(each->counts, total + report->nr_counts,
				       sizeof(*each->counts));
		memcpy(each->counts + total, report->counts,
		       report->nr_counts * sizeof(*each->counts));
		total += report->nr_counts;
	}
	report->counts = each->counts;
	report->nr_counts = total;
	return nr_events;
}

static void each_close(void *state)
{
	struct each_cgroup *each = state;

	for (size_t i = 0; i < each->count; i++)
		counter_source.close(each->members[i].state);
	free(each->counts);
	free(each);
}

static const struct stat_source source = {
	.open = each_open,
	.start = each_start,
	.enable = each_enable,
	.read = each_read,
	.close = each_close,
};

static void add_cgroup(struct stat_options *options, const char *name)
{
	name = interned(*name ? name : ROOT);
	for (size_t i = 0; i < options->nr_each_cgroup; i++) {
		if (options->each_cgroup[i] == name)
			return;
	}
	if (options->nr_each_cgroup == MAX_CGROUPS)
		die("--for-each-cgroup takes at most %d cgroups", MAX_CGROUPS);
	append_text(&options->each_cgroup, &options->nr_each_cgroup,
		    (char *)name);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns whether there are any. */
static bool add_matches(struct stat_options *options, const regex_t *pattern)
{
	char *roots[] = { target_cgroup_root(), NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT,
			     by_name);
	const FTSENT *entry;
	bool any = false;

	if (!tree)
		die("cannot read %s: %m", *roots);
	while ((entry = fts_read(tree))) {
		const char *name = entry->fts_level ?
					   entry->fts_path + strlen(*roots) +
						   1 :
					   ROOT;

		if (entry->fts_info == FTS_D &&
		    !regexec(pattern, name, 0, NULL, 0)) {
			add_cgroup(options, name);
			any = true;
		}
	}
	fts_close(tree);
	free(*roots);
	return any;
}

static void add_pattern(struct stat_options *options, const char *text)
{
	regex_t pattern;
	int err = regcomp(&pattern, text, REG_NOSUB);
	char cause[128];

	if (err) {
		regerror(err, &pattern, cause, sizeof(cause));
		die("--for-each-cgroup: in '%s': %s", text, cause);
	}
	if (!add_matches(options, &pattern))
		die("--for-each-cgroup: no cgroup matches the basic regular expression '%s'",
		    text);
	regfree(&pattern);
}

void each_cgroup_select(struct stat_options *options, const char *list)
{
	char *copy = formatted("%s", list), *rest = trimmed(copy);
	bool patterns = strpbrk(list, PATTERN_SIGNS);

	if (!*rest)
		die("--for-each-cgroup takes a list of cgroups");
	for (char *line; (line = strsep(&rest, "\n"));) {
		for (line = trimmed(line); line && *line;) {
			const char *item = trimmed(strsep(&line, ","));

			if (patterns && *item)
				add_pattern(options, item);
			else
				add_cgroup(options, item);
		}
	}
	free(copy);
	options->source = &source;
}
