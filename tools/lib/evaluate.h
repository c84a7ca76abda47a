/* SPDX-License-Identifier: MIT */
/* From counts to the values of metrics, and to what the top-down shares say. */
#ifndef CPMU_EVALUATE_H
#define CPMU_EVALUATE_H

#include "selection.h"

/* How the reason of an incomplete count or metric begins */
#define CPMU_INCOMPLETE "incomplete: "

/* A metric's value, and the texts that it points to */
struct cpmu_outcome {
	struct cpmu_metric metric;
	char reason[640], note[512];
};

struct cpmu_evidence {
	const struct cpmu_value *const *counts; /* one for each use */
	const struct cpmu_value *elapsed; /* in ns, one for each metric */
};

/* The elapsed time, unless there is a reason why it is @unknown. */
struct cpmu_value cpmu_elapsed(uint64_t ns, const char *unknown);

/* Sets an outcome for each metric. */
void cpmu_evaluate_all(const struct cpmu_selection *selection,
		       const struct cpmu_evidence *evidence,
		       struct cpmu_outcome *outcomes);

#endif /* CPMU_EVALUATE_H */
