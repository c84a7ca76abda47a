/* SPDX-License-Identifier: MIT */
/*
 * The metrics that a list asks for, and the events that they need. A line end
 * serves as a comma.
 *
 *   list   item {"," item}
 *   item   (metric | group | "all" | "topdown") [":" modifiers]
 *          | name [":" modifiers] "=" expression
 */
#ifndef CPMU_SELECTION_H
#define CPMU_SELECTION_H

#include "formula.h"

/* A metric's place in a top-down tree */
struct cpmu_share {
	const char *label; /* the last part of its name */
	const char *description;
	int level; /* 1 for a share of the whole; 0 for any other metric */
	size_t root; /* the first metric of its tree */
	size_t parent; /* below level 1 */
	bool of_cycles; /* the CPU cannot account for its slots */
	char next[128]; /* the groups that would explain it, or "" */
};

struct cpmu_selected {
	char *name; /* with its modifiers */
	struct cpmu_formula formula;
	size_t first_use; /* it has one for each input */
	struct cpmu_share share;
};

struct cpmu_selection {
	struct cpmu_vocabulary vocabulary; /* with the list's own definitions */
	char *text; /* which those point into */
	struct cpmu_selected *metrics;
	size_t nr_metrics;
	const struct cpmu_input **events; /* each once */
	size_t nr_events;
	size_t *uses; /* the number of an event */
	size_t nr_uses;
};

/* What @vocabulary points to must outlast the selection. Free that either way. */
int cpmu_select(struct cpmu_selection *selection,
		const struct cpmu_vocabulary *vocabulary, const char *list,
		struct cpmu_error *error);
void cpmu_selection_free(struct cpmu_selection *selection);

/* For metrics that are all there is to count: fails if none uses an event. */
int cpmu_selection_need_events(const struct cpmu_selection *selection,
			       struct cpmu_error *error);

/* Takes over @formula, after a failure too. Returns the metric's number. */
int cpmu_selection_add(struct cpmu_selection *selection, const char *prefix,
		       struct cpmu_formula *formula, struct cpmu_word modifiers,
		       struct cpmu_error *error);

bool cpmu_is_supported(const struct cpmu_vocabulary *vocabulary,
		       const struct cpmu_definition *definition);

/* Whether the CPU supports a metric of @group. */
bool cpmu_has_group(const struct cpmu_vocabulary *vocabulary,
		    struct cpmu_word group);

#endif /* CPMU_SELECTION_H */
