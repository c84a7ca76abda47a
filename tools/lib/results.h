/* SPDX-License-Identifier: MIT */
/* From the records of regions to their counts, metrics and statuses. */
#ifndef CPMU_RESULTS_H
#define CPMU_RESULTS_H

#include "ledger.h"
#include "selection.h"

/* Why a region has no duration_time */
#define CPMU_REGION_UNTIMED "it is not kept for a region"

struct cpmu_sources {
	struct cpmu_plan *plan; /* NULL if the markers do nothing */
	const struct cpmu_selection *selection; /* or NULL */
	const size_t *places; /* for each of its uses, among the plan's events */
	struct cpmu_record **records; /* their threads may be changing them */
	size_t nr_records;
	uint64_t lost; /* calls that are in none */
};

const struct cpmu_results *cpmu_results_make(const struct cpmu_sources *sources,
					     struct cpmu_error *error);

#endif /* CPMU_RESULTS_H */
