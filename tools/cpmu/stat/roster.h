/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads of -p, or of the whole system. Attaching takes time, and a thread that
 * is born meanwhile inherits the events only if its parent has them already.
 */
#ifndef CPMU_ROSTER_H
#define CPMU_ROSTER_H

#include "stat.h"

struct roster {
	const struct stat_options *options;
	const struct cpmu_set *set;
	/* Returns false if the thread has ended. */
	bool (*attach)(void *context, pid_t thread);
	void *context;

	/* These start zeroed. */
	struct id_list counted; /* attached, or known to have inherited */
	bool unsettled; /* the last look found threads that are not */
	bool elusive; /* threads kept ending before we could look at them */
};

/* Attaches each thread that is there, and has not inherited the events. */
void roster_attach(struct roster *roster);

/* Whether a thread runs that lacks some of the events. */
bool roster_misses_threads(struct roster *roster);

void roster_free(struct roster *roster);

#endif /* CPMU_ROSTER_H */
