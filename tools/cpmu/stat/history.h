/* SPDX-License-Identifier: GPL-2.0-only */
/* The reports of repeated runs, and their median. */
#ifndef CPMU_HISTORY_H
#define CPMU_HISTORY_H

#include "../report/report.h"

/* It starts zeroed. */
struct history {
	struct past_run *past;
	unsigned int runs;
};

/* Keeps a copy of @report, which has the same rows as those before it. */
void history_add(struct history *history, const struct report *report);

/*
 * There has been a run. The result has no metrics yet, and the caller frees its
 * counts and passes.
 */
struct report history_median(const struct history *history);

/* Gives the metrics that were derived from the medians their runs' spread. */
void history_spread_metrics(const struct history *history,
			    struct report *report);

void history_free(struct history *history);

#endif /* CPMU_HISTORY_H */
