/* SPDX-License-Identifier: GPL-2.0-only */
/* The report of `cpmu stat`, as a table, CSV or JSON. */
#ifndef CPMU_REPORT_H
#define CPMU_REPORT_H

#include <stdio.h>

#include "../../lib/cpmu.h"

enum report_format {
	REPORT_TABLE,
	REPORT_CSV,
	REPORT_JSON,
};

/* What a row is about. All zero means the whole target. */
struct report_scope {
	bool has_cpu;
	int cpu;
	pid_t thread;
	const char *comm; /* with thread */
	const char *cgroup;
	const char *function;
	uint64_t calls; /* of the function, that returned */
	uint64_t unreturned; /* calls that never did */
};

/* How a count varied over repeated runs. */
struct report_spread {
	unsigned int runs; /* that gave a count; 0 without -r */
	uint64_t min, max;
	uint64_t deviation; /* the median distance from the median */
};

struct report_count {
	struct report_scope scope;
	struct cpmu_value value;
	struct report_spread spread;
};

struct report_metric {
	struct report_scope scope;
	const char *name;
	const char *unit;
	enum cpmu_status status;
	bool has_value, has_interval;
	double value, low, high;
	char reason[640]; /* why a value or an interval is absent, or "" */
	const char *note;
};

/* One whole measurement, or one interval of it. */
struct report {
	const char *subject; /* for the table's heading: "gzip FILE" */
	uint64_t elapsed_ns;
	uint64_t time_ns; /* with -I, from the start to the interval's end */
	unsigned int runs; /* with -r */
	struct report_count *counts;
	size_t nr_counts;
	struct report_metric *metrics;
	size_t nr_metrics;
};

struct report_output {
	enum report_format format;
	const char *separator; /* of CSV */
	const char *path; /* NULL for stderr */
	/* The rest starts zeroed. */
	FILE *file;
	bool started; /* the heading is out */
	void *notes; /* a tsearch() tree of those that the table has shown */
};

/* These die if the file cannot be written. */
void report_open(struct report_output *output);
void report_print(struct report_output *output, const struct report *report);
void report_close(struct report_output *output);

/* The mean for one call of the row's function. False if there is none. */
bool report_per_call(const struct report_count *count, double *mean);

/* The formats, for report_print() */
void report_table(struct report_output *output, const struct report *report);
void report_csv(const struct report_output *output,
		const struct report *report);
void report_json(const struct report_output *output,
		 const struct report *report);

#endif /* CPMU_REPORT_H */
