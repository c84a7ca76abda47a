// SPDX-License-Identifier: GPL-2.0-only
#include "series.h"

#include <stdlib.h>
#include <string.h>

#include "../util.h"
#include "ranks.h"

void series_add(struct series *series, double value)
{
	/* Doubling leaves few holes in the heap, which each command is forked from. */
	if (!(series->count & (series->count - 1)))
		series->values = resized(series->values, 2 * series->count,
					 sizeof(value));
	series->values[series->count++] = value;
}

bool series_median(const struct series *series, double *median)
{
	double *values;

	*median = series->median;
	if (series->summarised || series->reason || !series->count)
		return series->summarised;
	values = series_values(series, false);
	*median = ranks_median(values, series->count);
	free(values);
	return true;
}

/* Of the value that has @rank others below it */
static double bound(const struct series *series, size_t rank, bool highest)
{
	size_t last = series->count - 1;
	/* A metric's is derived from the events' medians, and halves nothing. */
	bool halves = series->kind != SERIES_METRIC;

	if (!rank || rank == last)
		return rank ? series->max : series->min;
	if (highest)
		return halves && 2 * rank <= last ? series->median :
						    series->max;
	return halves && 2 * rank >= last ? series->median : series->min;
}

double *series_values(const struct series *series, bool highest)
{
	double *values = zeroed(series->count, sizeof(*values));

	for (size_t i = 0; i < series->count; i++)
		values[i] = series->summarised ? bound(series, i, highest) :
						 series->values[i];
	return values;
}

bool series_is(const struct series *series, const char *name)
{
	size_t length = strlen(name);
	const char *rest;

	if (strncasecmp(series->name, name, length) != 0)
		return false;
	rest = series->name + length;
	return !*rest ||
	       (*rest == ':' && !rest[1 + strspn(rest + 1, "ukhGHD")]);
}
