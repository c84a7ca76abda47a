/* SPDX-License-Identifier: MIT */
/* Puts the inputs of metrics into groups that fit on the counters. */
#ifndef CPMU_INPUTS_H
#define CPMU_INPUTS_H

#include "batch_room.h"
#include "selection.h"

/* @others, unless NULL, and then each of the selection's events. Free the list. */
char *cpmu_list_inputs(const struct cpmu_selection *selection,
		       const char *others, struct cpmu_error *error);

/* Sets one of @uses for each of the selection's. Its events begin at @first. */
void cpmu_bundle_inputs(const struct cpmu_selection *selection, size_t first,
			struct cpmu_use *uses);

struct cpmu_grouping {
	char *events; /* to be freed */
	size_t count;
	size_t *places; /* for each use, among those; to be freed */
};

/*
 * A metric's inputs share a group if they fit in one beside @taken counters.
 * @others, which may be NULL, are the events that will be counted with them.
 */
int cpmu_group_inputs(struct cpmu_grouping *grouping,
		      const struct cpmu_selection *selection,
		      const char *others, unsigned int taken,
		      struct cpmu_error *error);

#endif /* CPMU_INPUTS_H */
