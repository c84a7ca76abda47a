/* SPDX-License-Identifier: GPL-2.0-only */
/* Running the commands of a comparison, through `cpmu stat`. */
#ifndef CPMU_ROUNDS_H
#define CPMU_ROUNDS_H

#include "../stat/input.h"
#include "../stat/plan.h"
#include "comparison.h"

/*
 * Warms up, and runs rounds until the study has its verdicts, unless a signal
 * comes before there is a whole one. Returns 0, or after a signal the status to
 * exit with. Exits if a command fails.
 */
int rounds_run(struct comparison *comparison, const struct plan *plan,
	       struct input *input);

#endif /* CPMU_ROUNDS_H */
