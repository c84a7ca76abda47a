/* SPDX-License-Identifier: GPL-2.0-only */
/* Selects metrics on an imagined machine, and evaluates them from given counts. */
#ifndef TESTS_UNIT_SELECTING_H
#define TESTS_UNIT_SELECTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "machines.h"
#include "tools/cpmu/util.h"
#include "tools/lib/evaluate.h"
#include "values.h"

#include <cmocka.h>

#define SECONDS 2

static struct cpmu_selection selection;
static struct cpmu_error error;
static struct cpmu_outcome outcomes[CPMU_MAX_METRICS];
static struct cpmu_value counts[CPMU_MAX_EVENTS]; /* one for each event */

static inline bool lists_everything(const char *name)
{
	return true;
}

static inline const struct cpmu_machine *arm_core(uint32_t midr)
{
	static struct cpmu_machine machine;

	machine = (struct cpmu_machine){ .kinds = { 1, { midr } },
					 .branches = CPMU_BRANCHES_ALL,
					 .lists = lists_everything };
	return &machine;
}

/* Each event then counts 0 in one group, or is not supported. */
static inline int try_select(const struct cpmu_vocabulary *vocabulary,
			     const char *list)
{
	int ret;

	cpmu_selection_free(&selection);
	ret = cpmu_select(&selection, vocabulary, list, &error);
	for (size_t i = 0; !ret && i < selection.nr_events; i++) {
		counts[i] = selection.events[i]->absent ?
				    absent(CPMU_NOT_SUPPORTED) :
				    exact(0);
		counts[i].note = selection.events[i]->note;
	}
	return ret;
}

static inline void select_on(const struct cpmu_machine *machine,
			     const char *list)
{
	if (try_select(&(struct cpmu_vocabulary){ .machine = machine }, list))
		fail_msg("%s", error.text);
}

static inline struct cpmu_value *count_of(const char *event)
{
	for (size_t i = 0; i < selection.nr_events; i++) {
		if (!strcmp(selection.events[i]->text, event))
			return &counts[i];
	}
	fail_msg("%s is no input", event);
	abort();
}

/* Returns the first metric. */
static inline const struct cpmu_metric *evaluate(void)
{
	static struct cpmu_value elapsed[CPMU_MAX_METRICS];
	static const struct cpmu_value *uses[CPMU_MAX_METRICS * CPMU_MAX_INPUTS];

	for (size_t i = 0; i < selection.nr_uses; i++)
		uses[i] = &counts[selection.uses[i]];
	for (size_t i = 0; i < selection.nr_metrics; i++)
		elapsed[i] = cpmu_elapsed(SECONDS * NS_PER_SECOND, NULL);
	cpmu_evaluate_all(&selection, &(struct cpmu_evidence){ uses, elapsed },
			  outcomes);
	return &outcomes->metric;
}

static inline const struct cpmu_metric *metric_of(const char *name)
{
	for (size_t i = 0; i < selection.nr_metrics; i++) {
		if (!strcmp(selection.metrics[i].name, name))
			return &outcomes[i].metric;
	}
	fail_msg("%s is not selected", name);
	abort();
}

#define assert_near(value, expected)                             \
	do {                                                     \
		double found = (value);                          \
		if (!(fabs(found - (expected)) < 1e-6))          \
			fail_msg("%g is not " #expected, found); \
	} while (0)

#define assert_contains(text, part)                                     \
	do {                                                            \
		const char *found = (text);                             \
		if (!found || !strstr(found, part))                     \
			fail_msg("no '%s' in '%s'", part, found ?: ""); \
	} while (0)

#endif
