/* SPDX-License-Identifier: GPL-2.0-only */
/* What the command line of `cpmu stat` asks for. */
#ifndef CPMU_STAT_H
#define CPMU_STAT_H

#include "report.h"
#include "target.h"

struct stat_options {
	char *events; /* -e, joined by commas, or NULL */
	char *metrics; /* -M, likewise */
	char *cgroups; /* -G, likewise */
	char **command; /* or NULL */
	struct id_list processes; /* -p */
	struct id_list threads; /* -t */
	struct id_list cpus; /* -C, or all for -a */
	bool per_cpu; /* -A */
	bool per_thread;
	bool no_inherit;
	bool repeat;
	unsigned int runs; /* with repeat; 0 is until interrupted */
	uint64_t interval_ns;
	struct report_output output;
	char *subject; /* the target in words, for struct report */
};

/* Dies if the options are wrong or contradict each other. */
void stat_parse_options(struct stat_options *options, int argc, char **argv);
void stat_free_options(struct stat_options *options);

#endif /* CPMU_STAT_H */
