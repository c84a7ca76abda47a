/* SPDX-License-Identifier: MIT */
/* A thread's events as one pinned group, read from user mode or by one read(). */
#ifndef CPMU_PINNED_H
#define CPMU_PINNED_H

#include "reader.h"
#include "user_read.h"

struct cpmu_pinned {
	/* It has no leader while it cannot serve. Its last word sums CPMU_LAPSE_*. */
	struct cpmu_view view;
	size_t count;
	const char *why; /* it does not read from user mode, or NULL */

	struct cpmu_group group;
	size_t nr_twins; /* with the group itself */
	/* For each twin, one for each slot. It is NULL if it is not mapped. */
	struct perf_event_mmap_page **pages;
	bool has_counts_in_pages;
	bool on_every_kind; /* its twins leave no core out */
	uint64_t time_away; /* at the last read() */
};

/* It must not move, and is to be closed even after a failure. */
int cpmu_pinned_open(struct cpmu_pinned *pinned, const struct cpmu_plan *plan,
		     struct cpmu_error *error);

/* The child of a fork() has no mappings. */
void cpmu_pinned_close(struct cpmu_pinned *pinned, bool mapped);

/* Reads by system call, and renews the view. @result is why that did not serve. */
void cpmu_pinned_read(struct cpmu_pinned *pinned, enum cpmu_view_result result,
		      uint64_t *counts);

#endif /* CPMU_PINNED_H */
