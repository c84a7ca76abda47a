// SPDX-License-Identifier: MIT
#include "sysfs_event.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

#define LINE_SIZE 256
#define MOST_LISTED 24

struct encoder {
	char pmu[NAME_MAX + 1];
	const struct cpmu_spelling *spelling;
	struct cpmu_event *event;
	struct cpmu_error *error;
};

#define fail_in(encoder, code, format, ...)                     \
	cpmu_fail((encoder)->error, code, "in '%.*s': " format, \
		  CPMU_SHOW((encoder)->spelling->whole), ##__VA_ARGS__)

/* Finds @word in @directory, in any letter case. @name has NAME_MAX + 1 bytes. */
static bool find_name(const char *directory, struct cpmu_word word, char *name)
{
	DIR *dir = opendir(directory);
	const struct dirent *entry = NULL;

	while (dir && (entry = readdir(dir))) {
		if (*entry->d_name != '.' && cpmu_word_is(word, entry->d_name))
			break;
	}
	if (entry)
		snprintf(name, NAME_MAX + 1, "%s", entry->d_name);
	if (dir)
		closedir(dir);
	return entry;
}

/* Leaves out .scale, .unit and the like. */
static int is_plain(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static void explain_names(struct cpmu_error *error, const char *directory)
{
	struct dirent **names = NULL;
	int count = scandir(directory, &names, is_plain, alphasort);

	if (count <= 0)
		cpmu_explain(error, "none");
	for (int i = 0; i < count; i++) {
		if (i <= MOST_LISTED)
			cpmu_explain(error, "%s%s", i ? ", " : "",
				     i < MOST_LISTED ? names[i]->d_name :
						       "...");
		free(names[i]);
	}
	free(names);
}

bool cpmu_is_pmu(struct cpmu_word name)
{
	char found[NAME_MAX + 1];

	return find_name(CPMU_DEVICES, name, found);
}

int cpmu_fail_no_pmu(const struct cpmu_spelling *spelling,
		     struct cpmu_error *error)
{
	cpmu_set_error(
		error, CPMU_ERROR_UNKNOWN_EVENT,
		"in '%.*s': '%.*s' is neither an event nor a PMU; the PMUs here are: ",
		CPMU_SHOW(spelling->whole), CPMU_SHOW(spelling->head));
	explain_names(error, CPMU_DEVICES);
	return CPMU_ERROR_UNKNOWN_EVENT;
}

/* The line in PMU/@folder/@word@suffix. False if there is none. */
static bool read_about(const struct encoder *encoder, const char *folder,
		       struct cpmu_word word, const char *suffix, char *line)
{
	char path[PATH_MAX], name[NAME_MAX + 1];

	*line = '\0';
	snprintf(path, sizeof(path), CPMU_DEVICES "%s/%s", encoder->pmu,
		 folder);
	if (!find_name(path, word, name))
		return false;
	cpmu_append(path, sizeof(path), "/%s%s", name, suffix);
	cpmu_read_line(path, line, LINE_SIZE);
	return *line;
}

static int fail_unknown(const struct encoder *encoder, struct cpmu_term term)
{
	const char *what = term.value.text ? "term" : "event";
	int code = term.value.text ? CPMU_ERROR_INVALID :
				     CPMU_ERROR_UNKNOWN_EVENT;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), CPMU_DEVICES "%s/%s", encoder->pmu,
		 term.value.text ? "format" : "events");
	(void)fail_in(encoder, code,
		      "%s has no %s '%.*s'; it has: ", encoder->pmu, what,
		      CPMU_SHOW(term.key));
	explain_names(encoder->error, path);
	return code;
}

static uint64_t *config_named(struct cpmu_event *event, struct cpmu_word name)
{
	if (cpmu_word_is(name, "config"))
		return &event->config;
	if (cpmu_word_is(name, "config1"))
		return &event->config1;
	return cpmu_word_is(name, "config2") ? &event->config2 : NULL;
}

/* A format is such as "config:0-7,32-35", whose bits are written as CPUs are. */
static uint64_t *find_bits(const struct encoder *encoder, struct cpmu_word key,
			   uint64_t *bits)
{
	struct cpmu_word format, config;
	char line[LINE_SIZE];
	cpu_set_t numbers;

	*bits = UINT64_MAX;
	if (!read_about(encoder, "format", key, "", line))
		return config_named(encoder->event, key);
	format = cpmu_word(line);
	config = cpmu_word_split(&format, ':');
	numbers = cpmu_cpus_parse(format.text);
	*bits = 0;
	for (int bit = 0; bit < 64; bit++)
		*bits |= (uint64_t)cpmu_cpus_have(&numbers, bit) << bit;
	return *bits ? config_named(encoder->event, config) : NULL;
}

static int set_term(const struct encoder *encoder, struct cpmu_term term)
{
	uint64_t bits, value = 1;
	uint64_t *config = find_bits(encoder, term.key, &bits);

	if (!config)
		return fail_unknown(encoder, term);
	if ((term.value.text && !cpmu_word_number(term.value, 10, &value)) ||
	    !cpmu_deposit(config, bits, value))
		return fail_in(encoder, CPMU_ERROR_INVALID,
			       "'%.*s' takes a number of %d bits, not '%.*s'",
			       CPMU_SHOW(term.key), __builtin_popcountll(bits),
			       CPMU_SHOW(term.value));
	return 0;
}

static bool is_given(const struct cpmu_spelling *spelling, struct cpmu_word key)
{
	char name[LINE_SIZE];

	snprintf(name, sizeof(name), "%.*s", (int)key.length, key.text);
	for (size_t i = 0; i < spelling->nr_terms; i++) {
		if (cpmu_word_is(spelling->terms[i].key, name))
			return true;
	}
	return false;
}

/* The user's own terms win over those that a name stands for. */
static int set_listed_terms(const struct encoder *encoder, const char *line)
{
	struct cpmu_word rest = cpmu_word(line);
	int ret = 0;

	while (rest.length && !ret) {
		struct cpmu_term term = { .value = cpmu_word_split(&rest,
								   ',') };

		term.key = cpmu_word_split(&term.value, '=');
		if (!term.value.length)
			term.value.text = NULL;
		if (!is_given(encoder->spelling, term.key))
			ret = set_term(encoder, term);
	}
	return ret;
}

static void note_scale(const struct encoder *encoder, struct cpmu_word name)
{
	char scale[LINE_SIZE], unit[LINE_SIZE];
	struct cpmu_event *event = encoder->event;

	read_about(encoder, "events", name, ".unit", unit);
	if (read_about(encoder, "events", name, ".scale", scale) || *unit)
		snprintf(event->scale_note, sizeof(event->scale_note),
			 "each count is %.40s%s%.24s", *scale ? scale : "1",
			 *unit ? " " : "", unit);
}

static int take_term(const struct encoder *encoder, struct cpmu_term term,
		     int *names)
{
	char line[LINE_SIZE];

	if (term.value.length && cpmu_word_is(term.key, "name")) {
		encoder->event->label = term.value;
		return 0;
	}
	if (term.value.text ||
	    !read_about(encoder, "events", term.key, "", line))
		return set_term(encoder, term);
	if (++*names > 1)
		return fail_in(encoder, CPMU_ERROR_INVALID,
			       "more than one event is named");
	note_scale(encoder, term.key);
	return set_listed_terms(encoder, line);
}

int cpmu_sysfs_event(struct cpmu_word pmu, const struct cpmu_spelling *spelling,
		     struct cpmu_event *event, struct cpmu_error *error)
{
	struct encoder encoder = { .spelling = spelling,
				   .event = event,
				   .error = error };
	char path[PATH_MAX];
	int ret = 0, names = 0;

	if (!find_name(CPMU_DEVICES, pmu, encoder.pmu))
		return cpmu_fail_no_pmu(spelling, error);
	if (!spelling->nr_terms)
		return fail_in(&encoder, CPMU_ERROR_INVALID,
			       "no name and no event=");
	for (size_t i = 0; i < spelling->nr_terms && !ret; i++)
		ret = take_term(&encoder, spelling->terms[i], &names);

	snprintf(path, sizeof(path), CPMU_DEVICES "%s/type", encoder.pmu);
	event->type = cpmu_read_number(path, -1);
	snprintf(path, sizeof(path), CPMU_DEVICES "%s/cpumask", encoder.pmu);
	if (event->software)
		event->cpus = cpmu_cpus_read(path);
	return ret;
}
