/* SPDX-License-Identifier: GPL-2.0-only */
/* `cpmu stat --passes`: one report from several executions of the command. */
#ifndef CPMU_PASSES_H
#define CPMU_PASSES_H

#include "plan.h"

struct passes {
	const struct plan *plan;
	struct report report;
	size_t nr_done;
};

void passes_begin(struct passes *passes, const struct plan *plan);

/* Takes in the next pass, whose report has @nr_events in each scope. */
void passes_add(struct passes *passes, const struct report *report,
		size_t nr_events, bool interrupted);

/* There has been a pass. The result lasts until passes_free(). */
struct report passes_report(const struct passes *passes);
void passes_free(struct passes *passes);

/* Finds how far the passes of @report differ, and warns of what is amiss. */
void passes_compare(const struct plan *plan, struct report *report);

#endif /* CPMU_PASSES_H */
