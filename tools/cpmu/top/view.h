/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways in which `cpmu top` shows an interval. */
#ifndef CPMU_TOP_VIEW_H
#define CPMU_TOP_VIEW_H

#include "../../lib/cpmu.h"
#include "sheet.h"

#define MAX_WARNINGS 3

struct view {
	struct sheet sheet;
	const struct snapshot *snapshot; /* NULL during the first interval */
	const char *pmu;
	const struct cpmu_set *set; /* for what libcpmu says of the events */
	char *warnings[MAX_WARNINGS]; /* what the rows leave out */
	size_t nr_warnings;
};

/* "2 processes in 1.00 s", to be freed */
char *view_summary(const struct view *view);

/* These write to stdout. */
void view_print_text(const struct view *view);
void view_print_json(const struct view *view);

#endif /* CPMU_TOP_VIEW_H */
