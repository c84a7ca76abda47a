/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own PMU driver, from which we lease, and who else uses it. */
#ifndef CPMU_LENDER_H
#define CPMU_LENDER_H

#include "lease.h"

/* The kernel's context and PMU on one CPU, found on first use. */
struct cpmu_lender {
	struct perf_event_context *ctx;
	struct pmu *pmu;
	const int *pause_count;
	bool stuck;
};

/* What pinned per-CPU events occupy on @cpu, but for those with our @handler. */
int cpmu_lender_survey(struct cpmu_lender *lender, int cpu,
		       perf_overflow_handler_t handler,
		       struct cpmu_footprint *others);

/*
 * The programmable counters that the running task's events of the kernel's driver
 * need: all that are pinned, and the largest of the other groups.
 */
unsigned int cpmu_lender_task_need(const struct cpmu_lease *lease);

/* Makes sure that @task's perf context does not point at our struct pmu. */
int cpmu_lender_prepare_task(struct task_struct *task);

#endif /* CPMU_LENDER_H */
