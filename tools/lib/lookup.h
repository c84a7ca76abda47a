/* SPDX-License-Identifier: MIT */
/* From a name as typed to an entry of the catalog. */
#ifndef CPMU_LOOKUP_H
#define CPMU_LOOKUP_H

#include "catalog.h"
#include "word.h"

/*
 * Sets either @entry or, for a name that only other CPUs have, the reason
 * @lacking. Fails for a name that no CPU has, and offers the nearest.
 */
int cpmu_lookup(const struct cpmu_machine *machine, struct cpmu_word name,
		const struct cpmu_entry **entry, const char **lacking,
		struct cpmu_error *error);

/* How the event that an alias means here differs from its @name, or NULL. */
const char *cpmu_lookup_note(const struct cpmu_machine *machine,
			     struct cpmu_word name);

/* Why a common event of Arm's is missing from PMCEID. */
const char *cpmu_why_unadvertised(const struct cpmu_machine *machine);

/*
 * The unit mask that @masks, such as "A+B" or "0x3", selects on the AMD event
 * of @config. Fails with the valid ones if one does not belong to the event.
 */
int cpmu_lookup_masks(const struct cpmu_machine *machine, uint64_t config,
		      struct cpmu_word masks, struct cpmu_error *error);

#endif /* CPMU_LOOKUP_H */
