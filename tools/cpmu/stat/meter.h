/* SPDX-License-Identifier: GPL-2.0-only */
/* `cpmu stat --function`: runs function.bpf.c. Every failure here is fatal. */
#ifndef CPMU_METER_H
#define CPMU_METER_H

#include "stat.h"

/* Checks @options, which name functions, and gives them a source and events. */
void meter_select(struct stat_options *options);

#endif /* CPMU_METER_H */
