/* SPDX-License-Identifier: GPL-2.0-only */
/* `cpmu stat --regions`: the command counts, and we read its ledger afterwards. */
#ifndef CPMU_STAT_REGIONS_H
#define CPMU_STAT_REGIONS_H

#include "stat.h"

/* Checks @options, and gives them a source and events. Failures are fatal. */
void regions_select(struct stat_options *options);

#endif /* CPMU_STAT_REGIONS_H */
