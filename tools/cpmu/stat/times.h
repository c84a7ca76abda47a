/* SPDX-License-Identifier: GPL-2.0-only */
/* The events duration_time, user_time and system_time, which no PMU counts. */
#ifndef CPMU_TIMES_H
#define CPMU_TIMES_H

#include "run.h"
#include "stat.h"

struct times {
	const struct stat_options *options;
	const struct run *run;
	struct times_target *targets; /* none unless they are needed */
	size_t nr_targets;
	bool in_ticks; /* some of them were read from /proc */
};

/* Before @run starts. */
void times_begin(struct times *times, const struct stat_options *options,
		 const char *events, const struct run *run);

/* Reads the clocks. What they have gained since the last call may be @counted. */
void times_sample(struct times *times, bool counted);

/* Gives the rows of @report that are times what was counted since the last call. */
void times_fill(struct times *times, struct report *report);

void times_free(struct times *times);

#endif /* CPMU_TIMES_H */
