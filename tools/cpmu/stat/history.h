/* SPDX-License-Identifier: GPL-2.0-only */
/* The reports of repeated runs, and their median. */
#ifndef CPMU_HISTORY_H
#define CPMU_HISTORY_H

#include "../report/report.h"

/* It starts zeroed. */
struct history {
	struct report *reports;
	unsigned int runs;
};

/* Keeps a copy of @report, which has the same rows as those before it. */
void history_add(struct history *history, const struct report *report);

/* The caller frees the counts of the result. There has been a run. */
struct report history_median(const struct history *history);

void history_free(struct history *history);

#endif /* CPMU_HISTORY_H */
