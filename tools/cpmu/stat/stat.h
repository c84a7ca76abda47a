/* SPDX-License-Identifier: GPL-2.0-only */
/* What the command line of `cpmu stat` asks for, and where counts come from. */
#ifndef CPMU_STAT_H
#define CPMU_STAT_H

#include "../report/report.h"
#include "../target.h"
#include "places.h"

struct control;
struct stat_source;

struct stat_options {
	const struct stat_source *source;
	char *events; /* -e, joined by commas, or NULL */
	char *metrics; /* -M, likewise */
	char **metrics_files;
	size_t nr_metrics_files;
	unsigned int detail; /* how often -d was given */
	unsigned int mode; /* CPMU_USER or CPMU_KERNEL for all events, or 0 */
	char *cgroups; /* -G, joined by commas */
	char **each_cgroup; /* of --for-each-cgroup; the names are interned */
	size_t nr_each_cgroup;
	const char *cgroup; /* the one of those that a source is to count in */
	char **functions; /* --function, in the order given */
	size_t nr_functions;
	bool children;
	bool regions;
	bool spares_probes; /* there is no -e, so count in user mode */
	char **command; /* or NULL */
	void (*before_exec)(void); /* as in struct run */
	struct id_list processes; /* -p */
	struct id_list threads; /* -t */
	struct id_list cpus; /* -C, or all for -a */
	bool all_cpus; /* also those that come online later */
	bool per_cpu; /* -A */
	enum place_kind places;
	bool per_thread;
	bool no_inherit;
	bool passes;
	bool strict;
	bool repeat;
	unsigned int runs; /* with repeat; 0 is until interrupted */
	uint64_t interval_ns;
	unsigned int interval_count; /* 0 for any number */
	uint64_t timeout_ns; /* or 0 */
	int delay_ms; /* -1 is until told to enable */
	struct control *control; /* or NULL */
	char *pre, *post; /* for the shell, or NULL */
	bool verbose;
	struct report_output output;
	char *subject; /* the target in words, for struct report */
};

/* Dies if the options are wrong or contradict each other. */
void stat_parse_options(struct stat_options *options, int argc, char **argv);
void stat_free_options(struct stat_options *options);

/* Whether the target is the command, and not just counted while that runs. */
static inline bool stat_counts_command(const struct stat_options *options)
{
	return !options->cpus.count && !options->processes.count &&
	       !options->threads.count;
}

struct input;
struct plan;

typedef void stat_taker(const struct report *report, void *context);

/*
 * For other subcommands: runs the command once, in all its passes, and lends the
 * report to @take. If a signal has come, returns the status to exit with; else 0.
 */
int stat_run(const struct stat_options *options, const struct plan *plan,
	     struct input *input, stat_taker *take, void *context);

/* Where the counts of one run come from. Its calls die if they fail. */
struct stat_source {
	/* @child is the command, held before its exec, or 0. */
	void *(*open)(const struct stat_options *options, const char *events,
		      pid_t child);
	/* These two may be NULL. stop() comes before the last read(). */
	void (*start)(void *state);
	void (*stop)(void *state);
	/* For -D, with which start() leaves the events disabled, and --control */
	void (*enable)(void *state, bool on);
	/*
	 * Sets the counts of @report to what was gained since the last call: for
	 * each scope in turn, one for each event, in order. They are the
	 * source's own, and last until its next call. Returns how many events
	 * there are.
	 */
	size_t (*read)(void *state, struct report *report);
	void (*close)(void *state);
	size_t most_events; /* that it takes at once; 0 for any number */
};

/* Counts on threads, CPUs and cgroups. */
extern const struct stat_source counter_source;

#endif /* CPMU_STAT_H */
