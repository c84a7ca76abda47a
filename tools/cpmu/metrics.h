/* SPDX-License-Identifier: GPL-2.0-only */
/* Ratios of counts: the table of them, and their values. */
#ifndef CPMU_METRICS_H
#define CPMU_METRICS_H

#include "report/report.h"

struct metric {
	const char *name, *unit;
	double scale;
	const char *numerator, *denominator;
	const char *description;
};

/* It ends with a NULL name. */
extern const struct metric metrics[];

/* Takes any letter case, and _ for -. NULL if there is none. */
const struct metric *metric_find(const char *name);

bool metric_has_input(const struct metric *metric, const char *event);

bool metric_supported(const struct metric *metric,
		      const struct cpmu_machine_info *machine);

/* Sets all of @result but its scope and name. */
void metric_compute(const struct metric *metric,
		    const struct cpmu_value *numerator,
		    const struct cpmu_value *denominator,
		    struct report_metric *result);

#endif /* CPMU_METRICS_H */
