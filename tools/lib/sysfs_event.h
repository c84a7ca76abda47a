/* SPDX-License-Identifier: MIT */
/* Events that no table of ours encodes, as their PMU describes them in sysfs. */
#ifndef CPMU_SYSFS_EVENT_H
#define CPMU_SYSFS_EVENT_H

#include "event.h"

bool cpmu_is_pmu(struct cpmu_word name);

/* Says that the head of @spelling is no PMU, and which there are. */
int cpmu_fail_no_pmu(const struct cpmu_spelling *spelling,
		     struct cpmu_error *error);

/*
 * Encodes the terms of @spelling for @pmu. A name that it does not list gives
 * CPMU_ERROR_UNKNOWN_EVENT.
 */
int cpmu_sysfs_event(struct cpmu_word pmu, const struct cpmu_spelling *spelling,
		     struct cpmu_event *event, struct cpmu_error *error);

#endif /* CPMU_SYSFS_EVENT_H */
