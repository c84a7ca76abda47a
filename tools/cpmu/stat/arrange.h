/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which events are counted together. Each call completes a plan that has only
 * its metrics. @events are those of -e, or NULL. Failures are fatal.
 */
#ifndef CPMU_ARRANGE_H
#define CPMU_ARRANGE_H

#include "plan.h"

/* One pass, in which the metrics' inputs form groups that fit. */
void arrange_groups(struct plan *plan, const char *events);

/* Passes that each fit on the counters, and in the source of @options. */
void arrange_passes(struct plan *plan, const char *events,
		    const struct stat_options *options);

#endif /* CPMU_ARRANGE_H */
