/* SPDX-License-Identifier: GPL-2.0-only */
/* The report of `cpmu stat`, as a table, CSV or JSON. */
#ifndef CPMU_REPORT_H
#define CPMU_REPORT_H

#include <stdio.h>

#include "../../lib/cpmu.h"
#include "../../lib/event.h"
#include "../util.h"

/* How the reason of an incomplete count or metric begins */
#define REPORT_INCOMPLETE "incomplete: "

#define REPORT_NOT_ENTERED "the region was not entered in its pass"

enum report_format {
	REPORT_TABLE,
	REPORT_CSV,
	REPORT_JSON,
};

/* What a row is about. All zero means the whole target. */
struct report_scope {
	bool has_cpu;
	int cpu;
	const char *place; /* a core or a socket, as perf names it; interned */
	size_t nr_cpus; /* that were counted there */
	pid_t thread;
	const char *comm; /* with thread */
	const char *cgroup;
	const char *function;
	uint64_t calls; /* of the function, that returned */
	uint64_t unreturned; /* calls that never did */
	const char *region; /* interned; it has calls as a function does */
	bool exclusive; /* without the regions in it */
	bool encloses; /* there are such */
	uint64_t unmatched; /* ends */
};

/* How a number varied over repeated runs. A long double holds any count. */
struct report_spread {
	unsigned int runs; /* that gave the number; 0 without -r */
	unsigned int incomplete; /* those of them in which it was */
	unsigned int outliers;
	unsigned int farthest_run; /* of the outliers, counted from 1 */
	long double min, max;
	long double deviation; /* the median distance from the median */
	long double farthest; /* that outlier's share above or below the median */
};

struct report_count {
	struct report_scope scope;
	struct cpmu_value value;
	enum cpmu_time time; /* if it is one of those, and not a count */
	unsigned int pass; /* with --passes, counted from 1 */
	bool quiet; /* the table leaves it out */
	struct report_spread spread;
};

/* What struct cpmu_metric and struct cpmu_share say of a top-down share */
struct report_share {
	int level; /* 0 for any other metric */
	bool first; /* of its tree */
	bool of_cycles, largest;
	const char *label, *description;
	const char *alike; /* the very name of another row */
	const char *next;
};

struct report_metric {
	struct report_spread spread;
	struct report_scope scope;
	const char *name;
	const char *unit;
	enum cpmu_status status;
	bool has_value, has_interval;
	bool incomplete; /* an input is */
	double value, low, high;
	char reason[640]; /* why a value or an interval is absent, or "" */
	const char *note;
	struct report_share share;
};

/* What the command used, with the children that it waited for */
struct report_usage {
	bool known; /* there was a command, and we saw it end */
	bool peak_is_bound; /* it may be that of our fork, and the truth less */
	uint64_t user_ns, system_ns, life_ns;
	uint64_t peak_bytes; /* resident, in the largest of the processes */
};

/* One execution of the command under --passes */
struct report_pass {
	bool ran, has_instructions;
	int status;
	uint64_t elapsed_ns, instructions;
	struct report_usage usage;
};

struct report_passes {
	struct report_pass *each;
	size_t count; /* 0 without --passes */
	const char *yardstick; /* the event that counts their instructions */
	bool compared; /* two or more counted it */
	uint64_t fewest, most; /* if so; not 0 */
	const char *reason; /* why not all were compared, or NULL */
};

/* Under --regions; else all NULL */
struct report_regions {
	const char *pmu;
	const char *reads, *reason; /* as in struct cpmu_results */
	const char *warning;
};

/* Failed runs or regions, failed passes, unlike passes and exhausted input */
#define REPORT_MAX_WARNINGS 4

/* One whole measurement, or one interval of it. */
struct report {
	const char *subject; /* for the table's heading: "gzip FILE" */
	uint64_t elapsed_ns;
	uint64_t time_ns; /* with -I, from the start to the interval's end */
	int status; /* the command's */
	struct report_usage usage; /* of several passes or runs, the medians */
	bool partial; /* the events may have been disabled for some of that */
	unsigned int runs, failed_runs; /* with -r */
	struct report_spread elapsed_spread;
	struct report_passes passes;
	struct report_regions regions;
	const char *warnings[REPORT_MAX_WARNINGS]; /* about all the rows */
	size_t nr_warnings;
	struct report_count *counts;
	size_t nr_counts;
	struct report_metric *metrics;
	size_t nr_metrics;
};

struct report_output {
	enum report_format format;
	const char *separator; /* of CSV */
	const char *path; /* or NULL */
	int fd; /* without a path; 0 for stderr */
	bool append;
	bool metrics_only;
	bool plain_numbers; /* no commas in the table's */
	const char *mode; /* of all the events: "user", "kernel" or NULL */
	const char *
		scope; /* the option by which it is not the whole command, or NULL */
	const char *pmu; /* that counts */
	/* The rest starts zeroed. */
	FILE *file;
	bool has_old; /* it held something when it was opened */
	bool started; /* the heading is out */
	void *notes; /* a tsearch() tree of those that the table has shown */
};

/*
 * These die if the file cannot be written. report_reserve() opens it too, but leaves
 * what it holds until the first report, and removes a new file that never gets one.
 */
void report_open(struct report_output *output);
void report_reserve(struct report_output *output);
void report_print(struct report_output *output, const struct report *report);
void report_close(struct report_output *output);

void report_warn(struct report *report, const char *format, ...) PRINTF_LIKE(2);

/* A copy of @count whose texts outlast its source. */
struct report_count report_keep(const struct report_count *count);

static inline const char *report_part(const struct report_scope *scope)
{
	return scope->exclusive ? "exclusive" : "inclusive";
}

/* The mean for one call of the row's function. False if there is none. */
bool report_per_call(const struct report_count *count, double *mean);

/* By what share the longest of the compared passes exceeds the shortest. */
double report_difference(const struct report_passes *passes);

/* Takes the commas out of @number, which may be NULL, if @output wants none. */
void report_ungroup(const struct report_output *output, char *number);

/* The formats, for report_print() */
void report_table(struct report_output *output, const struct report *report);
void report_metric_lines(const struct report_output *output,
			 const struct report *report);
void report_trees(FILE *out, const struct report *report);
void report_csv(const struct report_output *output,
		const struct report *report);
void report_json(const struct report_output *output,
		 const struct report *report);

#endif /* CPMU_REPORT_H */
