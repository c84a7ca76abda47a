/* SPDX-License-Identifier: GPL-2.0-only */
/* From the reports of stat's runs to a subject's series, and their changes. */
#ifndef CPMU_RECORD_H
#define CPMU_RECORD_H

#include "../stat/plan.h"
#include "options.h"
#include "study.h"

/* Adds a run. The first decides what series there are. */
void record_run(struct subject *subject, const struct plan *plan,
		const struct report *report);

/* Forgets the runs after the first @runs. */
void record_keep(struct subject *subject, size_t runs);

/*
 * Once it and its reference have series, sets up the changes between them. Dies
 * if an option names something that is not measured.
 */
void record_match(struct subject *subject, bool paired,
		  const struct compare_options *options);

#endif /* CPMU_RECORD_H */
