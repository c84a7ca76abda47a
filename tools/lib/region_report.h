/* SPDX-License-Identifier: MIT */
/* The formats of cpmu_profile_report(). They need the C locale. */
#ifndef CPMU_REGION_REPORT_H
#define CPMU_REGION_REPORT_H

#include "cpmu.h"

struct cpmu_report {
	FILE *out;
	const struct cpmu_results *results;
	bool threads;
};

/* A count or a metric, with its numbers spelt out. Those that it lacks are "". */
struct cpmu_figure {
	const char *name, *unit, *reason, *note;
	enum cpmu_status status;
	bool incomplete;
	char value[32], low[32], high[32];
};

/* The events are numbered first, and then the metrics. */
struct cpmu_figure cpmu_figure_of(const struct cpmu_results *results,
				  const struct cpmu_region_counts *counts,
				  size_t number, bool rounded);

/* @total for 0, and then those of its threads that the report has; else NULL. */
const struct cpmu_region *cpmu_report_row(const struct cpmu_report *report,
					  const struct cpmu_region *total,
					  size_t number);

void cpmu_report_table(const struct cpmu_report *report);
void cpmu_report_json(const struct cpmu_report *report);
void cpmu_report_csv(const struct cpmu_report *report);

#endif /* CPMU_REGION_REPORT_H */
