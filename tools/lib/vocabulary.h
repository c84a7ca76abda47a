/* SPDX-License-Identifier: MIT */
/* The definitions of metrics: ours, the vendors', and those that a user adds. */
#ifndef CPMU_VOCABULARY_H
#define CPMU_VOCABULARY_H

#include "machine.h"
#include "word.h"

enum cpmu_origin {
	CPMU_FROM_US, /* metrics.def */
	CPMU_FROM_VENDOR, /* imported_metrics.def */
	CPMU_FROM_ARCHITECTURE, /* the same, for Arm cores that have no others */
	CPMU_FROM_FILE,
	CPMU_FROM_LIST, /* NAME=EXPRESSION */
	CPMU_FROM_TREE, /* topdown.def */
};

#define CPMU_ANY_MODEL UINT16_MAX

struct cpmu_definition {
	const char *name, *expression;
	double scale;
	const char *unit;
	const char *groups; /* joined by ';' */
	const char *description, *note; /* or NULL */
	const char *file;
	enum cpmu_origin origin;
	uint16_t amd, arm; /* the models that have it, as in models.h */
};

/* An event from a file */
struct cpmu_added_event {
	const char *name, *description;
	uint64_t config;
	const char *absent; /* why it cannot be counted, or NULL */
};

/* What names mean on one machine. Among the added, the later one wins. */
struct cpmu_vocabulary {
	const struct cpmu_machine *machine;
	struct cpmu_definition *metrics;
	size_t nr_metrics;
	struct cpmu_added_event *events;
	size_t nr_events;
};

/* It ends with a NULL name. Neighbours of one name are tried in turn. */
extern const struct cpmu_definition cpmu_definitions[];

bool cpmu_definition_applies(const struct cpmu_machine *machine,
			     const struct cpmu_definition *definition);

/* In any letter case, and with _ for -. */
bool cpmu_is_metric_name(struct cpmu_word word, const char *name);

bool cpmu_definition_is_in(const struct cpmu_definition *definition,
			   struct cpmu_word group);

/* The machine's definitions in turn, from NULL to NULL: the added ones last. */
const struct cpmu_definition *
cpmu_next_definition(const struct cpmu_vocabulary *vocabulary,
		     const struct cpmu_definition *last);

/* What @name means or, unless that is NULL, what it means if not @last. */
const struct cpmu_definition *
cpmu_find_definition(const struct cpmu_vocabulary *vocabulary,
		     const struct cpmu_definition *last, struct cpmu_word name);

/* Whether a user's definition has taken its name. */
bool cpmu_is_replaced(const struct cpmu_vocabulary *vocabulary,
		      const struct cpmu_definition *definition);

const struct cpmu_added_event *
cpmu_find_added_event(const struct cpmu_vocabulary *vocabulary,
		      struct cpmu_word name);

/* Rewrites a list of events with numbers for the added ones. Free the result. */
char *cpmu_spell_events(const struct cpmu_vocabulary *vocabulary,
			const char *list, struct cpmu_error *error);

#endif /* CPMU_VOCABULARY_H */
