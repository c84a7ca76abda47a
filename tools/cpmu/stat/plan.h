/* SPDX-License-Identifier: GPL-2.0-only */
/* The events to count for -e and -M, and where each metric finds its inputs. */
#ifndef CPMU_PLAN_H
#define CPMU_PLAN_H

#include "../metrics.h"

struct planned_metric {
	const struct metric *metric;
	const char *name; /* with its modifiers */
	size_t numerator, denominator; /* among the inputs */
};

struct plan {
	char *events; /* those of -e, and then the metrics' inputs */
	size_t nr_inputs;
	unsigned int counters_taken; /* see room_taken() */
	struct planned_metric *metrics;
	size_t nr_metrics;
};

/* With neither list, it plans the defaults. Dies for an unknown metric. */
void plan_make(struct plan *plan, const char *events, const char *metric_names);
void plan_free(struct plan *plan);

/* Sets the metrics of @report, for the caller to free, from its counts. */
void plan_derive(const struct plan *plan, size_t nr_events,
		 struct report *report);

#endif /* CPMU_PLAN_H */
