/* SPDX-License-Identifier: GPL-2.0-only */
/* What each run of a command gave for one event, metric or resource. */
#ifndef CPMU_SERIES_H
#define CPMU_SERIES_H

#include <stdbool.h>
#include <stddef.h>

#define SERIES_MAX_RUNS 10000

/* Far from where sums of values would overflow */
#define SERIES_MAX_VALUE 1e100

#define SERIES_ELAPSED "elapsed"
#define SERIES_MEMORY "peak-memory"

enum series_kind {
	SERIES_EVENT,
	SERIES_METRIC,
	SERIES_RESOURCE
};

/* Its texts are interned. */
struct series {
	const char *name, *unit, *note;
	enum series_kind kind;
	bool estimated; /* in some run */
	bool at_most; /* some run's value only bounds the truth from above */
	const char *reason; /* why it cannot be compared, or NULL */
	size_t failed_run; /* which gave that reason, counted from 0 */
	double *values; /* one for each run, unless there is a reason */
	size_t count;

	/* A report of `cpmu stat` keeps these in place of the values. */
	bool summarised;
	double min, median, max; /* with no count, only the median */
};

void series_add(struct series *series, double value);

/* False if it has none. */
bool series_median(const struct series *series, double *median);

/*
 * The values, to be freed. Of a summary, the highest or else the lowest that they
 * can have been.
 */
double *series_values(const struct series *series, bool highest);

/* Whether @name is that of @series, with or without its modifiers. */
bool series_is(const struct series *series, const char *name);

#endif /* CPMU_SERIES_H */
