/* SPDX-License-Identifier: MIT */
/* The top-down tree, as deep as this CPU's events allow. */
#ifndef CPMU_TOPDOWN_H
#define CPMU_TOPDOWN_H

#include "selection.h"

/* Its name in a list of metrics, and how those of its shares begin */
#define CPMU_TOPDOWN "topdown"

#define CPMU_MAX_LEVELS 4

/* Adds the shares, each followed by its parts. */
int cpmu_topdown_select(struct cpmu_selection *selection,
			struct cpmu_word modifiers, struct cpmu_error *error);

#endif /* CPMU_TOPDOWN_H */
