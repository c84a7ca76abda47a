/* SPDX-License-Identifier: GPL-2.0-only */
/* A finished comparison, and its report as a table, Markdown or JSON. */
#ifndef CPMU_COMPARISON_H
#define CPMU_COMPARISON_H

#include "baseline.h"
#include "options.h"

enum ending {
	ENDED_SETTLED,
	ENDED_BY_RUNS,
	ENDED_BY_TIME,
	ENDED_BY_SIGNAL
};

struct comparison {
	struct compare_options options;
	struct setting setting;
	struct baseline baseline; /* zeroed without one */
	struct study study;
	size_t nr_passes;
	enum ending ending;
	/* Interned sentences. Each failure is a change beyond its limit. */
	char **warnings, **failures;
	size_t nr_warnings, nr_failures;
};

/* Its outliers, as `cpmu stat -r` finds them */
struct report_spread comparison_spread(const struct series *series);

/* Sets the warnings and the failures. */
void comparison_review(struct comparison *comparison, bool input_ran_dry);

/* As a table, or as Markdown */
void comparison_print(FILE *out, const struct comparison *comparison);

/* It is a baseline too. */
void comparison_json(FILE *out, const struct comparison *comparison);

#endif /* CPMU_COMPARISON_H */
