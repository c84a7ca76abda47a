// SPDX-License-Identifier: MIT
#include "vocabulary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../driver/events/amd/models.h"
#include "../../driver/events/arm/models.h"
#include "message.h"

#define ANY CPMU_ANY_MODEL

#define METRIC(text, units, sets, about, zens, cores, formula, caveat) \
	{ .name = (text),                                              \
	  .expression = (formula),                                     \
	  .scale = 1,                                                  \
	  .unit = (units),                                             \
	  .groups = (sets),                                            \
	  .description = (about),                                      \
	  .note = (caveat),                                            \
	  .amd = (zens),                                               \
	  .arm = (cores) },

/* Expands the arguments first, so that one macro can stand for several. */
#define OWN_METRIC(...) METRIC(__VA_ARGS__)

#define IMPORTED(from, text, formula, factor, units, sets, zens, cores) \
	{ .name = (text),                                               \
	  .expression = (formula),                                      \
	  .scale = (factor),                                            \
	  .unit = (units),                                              \
	  .groups = (sets),                                             \
	  .origin = (from),                                             \
	  .amd = (zens),                                                \
	  .arm = (cores) },

#define AMD_METRIC(name, expression, scale, unit, groups, models)         \
	IMPORTED(CPMU_FROM_VENDOR, name, expression, scale, unit, groups, \
		 models, 0)
#define ARM_METRIC(name, expression, scale, unit, groups, models)             \
	IMPORTED((models) == ANY ? CPMU_FROM_ARCHITECTURE : CPMU_FROM_VENDOR, \
		 name, expression, scale, unit, groups, 0, models)

const struct cpmu_definition cpmu_definitions[] = {
#include "metrics.def"
#include "imported_metrics.def"
	{}
};

/* A formula for one kind of core would be wrong for the time on another. */
static bool all_cores_are(const struct cpmu_machine *machine, uint16_t models)
{
	for (unsigned int i = 0; i < machine->kinds.count; i++) {
		if (!(cpmu_arm_model(machine->kinds.midr[i]) & models))
			return false;
	}
	return machine->kinds.count;
}

static bool has_vendors_metrics(const struct cpmu_machine *machine)
{
	for (const struct cpmu_definition *row = cpmu_definitions; row->name;
	     row++) {
		if (row->origin == CPMU_FROM_VENDOR && row->arm &&
		    all_cores_are(machine, row->arm))
			return true;
	}
	return false;
}

bool cpmu_definition_applies(const struct cpmu_machine *machine,
			     const struct cpmu_definition *definition)
{
	if (machine->zen)
		return definition->amd & 1 << machine->zen;
	if (machine->generic)
		return definition->origin == CPMU_FROM_US &&
		       definition->amd == ANY;
	if (definition->origin == CPMU_FROM_ARCHITECTURE)
		return !has_vendors_metrics(machine);
	return definition->arm == ANY ||
	       (definition->arm && all_cores_are(machine, definition->arm));
}

static char folded(char c)
{
	if (c == '_')
		return '-';
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

static bool starts_with(const char *text, struct cpmu_word word)
{
	for (size_t i = 0; i < word.length; i++) {
		if (folded(text[i]) != folded(word.text[i]))
			return false;
	}
	return true;
}

bool cpmu_is_metric_name(struct cpmu_word word, const char *name)
{
	return starts_with(name, word) && !name[word.length];
}

bool cpmu_definition_is_in(const struct cpmu_definition *definition,
			   struct cpmu_word group)
{
	struct cpmu_word rest = cpmu_word(definition->groups);

	while (rest.length && group.length) {
		struct cpmu_word one = cpmu_word_split(&rest, ';');

		if (one.length == group.length && starts_with(one.text, group))
			return true;
	}
	return false;
}

static const struct cpmu_definition *
successor(const struct cpmu_vocabulary *vocabulary,
	  const struct cpmu_definition *last)
{
	if (!last && vocabulary->nr_metrics)
		return &vocabulary->metrics[vocabulary->nr_metrics - 1];
	if (!last || last == vocabulary->metrics)
		return cpmu_definitions;
	if (last->origin >= CPMU_FROM_FILE)
		return last - 1;
	return last[1].name ? last + 1 : NULL;
}

static bool is_offered(const struct cpmu_vocabulary *vocabulary,
		       const struct cpmu_definition *definition)
{
	return definition->origin >= CPMU_FROM_FILE ||
	       cpmu_definition_applies(vocabulary->machine, definition);
}

const struct cpmu_definition *
cpmu_next_definition(const struct cpmu_vocabulary *vocabulary,
		     const struct cpmu_definition *last)
{
	size_t added = 0;

	if (last && last->origin >= CPMU_FROM_FILE) {
		added = last - vocabulary->metrics + 1;
	} else {
		for (last = last ? last + 1 : cpmu_definitions; last->name;
		     last++) {
			if (is_offered(vocabulary, last))
				return last;
		}
	}
	return added < vocabulary->nr_metrics ? &vocabulary->metrics[added] :
						NULL;
}

const struct cpmu_definition *
cpmu_find_definition(const struct cpmu_vocabulary *vocabulary,
		     const struct cpmu_definition *last, struct cpmu_word name)
{
	do
		last = successor(vocabulary, last);
	while (last && !(cpmu_is_metric_name(name, last->name) &&
			 is_offered(vocabulary, last)));
	return last;
}

bool cpmu_is_replaced(const struct cpmu_vocabulary *vocabulary,
		      const struct cpmu_definition *definition)
{
	const struct cpmu_definition *first =
		cpmu_find_definition(vocabulary, NULL,
				     cpmu_word(definition->name));

	return first != definition && first->origin >= CPMU_FROM_FILE;
}

const struct cpmu_added_event *
cpmu_find_added_event(const struct cpmu_vocabulary *vocabulary,
		      struct cpmu_word name)
{
	for (size_t i = vocabulary->nr_events; i--;) {
		if (cpmu_word_is(name, vocabulary->events[i].name))
			return &vocabulary->events[i];
	}
	return NULL;
}

/* What follows the name: "/TERMS/MODIFIERS" or ":MODIFIERS", or nothing. */
static const char *after_event(const char *rest, struct cpmu_word *terms,
			       struct cpmu_word *modifiers)
{
	*terms = cpmu_word("");
	if (*rest == '/' && strchr(rest + 1, '/')) {
		*terms = (struct cpmu_word){ rest + 1, strcspn(rest + 1, "/") };
		rest += terms->length + 2;
	}
	*modifiers = (struct cpmu_word){ rest, strcspn(rest, ",{}/ \t\r\n") };
	return rest + modifiers->length;
}

/* The name stays as it was typed, unless a term gives another. */
static void spell_event(FILE *out, const struct cpmu_added_event *added,
			struct cpmu_word whole, struct cpmu_word terms,
			struct cpmu_word modifiers)
{
	fprintf(out, "r%" PRIx64 "/%.*s", added->config, (int)terms.length,
		terms.text);
	if (!memmem(terms.text, terms.length, "name=", strlen("name=")))
		fprintf(out, "%sname='%.*s'", terms.length ? "," : "",
			(int)whole.length, whole.text);
	fprintf(out, "/%.*s", (int)modifiers.length, modifiers.text);
}

char *cpmu_spell_events(const struct cpmu_vocabulary *vocabulary,
			const char *list, struct cpmu_error *error)
{
	const struct cpmu_added_event *added = NULL;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	while (out && *list && !(added && added->absent)) {
		struct cpmu_word name = { list, strcspn(list, ",{}/: \t\r\n") };
		struct cpmu_word whole = name, terms, modifiers;

		list = name.length ? after_event(list + name.length, &terms,
						 &modifiers) :
				     list + 1;
		whole.length = list - whole.text;
		added = name.length ? cpmu_find_added_event(vocabulary, name) :
				      NULL;
		if (added)
			spell_event(out, added, whole, terms, modifiers);
		else
			fwrite(whole.text, 1, whole.length, out);
	}
	if (!out || fclose(out))
		(void)cpmu_fail_memory(error);
	else if (added && added->absent)
		cpmu_set_error(error, CPMU_ERROR_UNKNOWN_EVENT,
			       "cannot count '%.120s': %s", added->name,
			       added->absent);
	else
		return text;
	free(text);
	return NULL;
}
