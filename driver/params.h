/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's parameters, as they stand now. */
#ifndef CPMU_PARAMS_H
#define CPMU_PARAMS_H

#include <linux/cpumask.h>

unsigned int cpmu_param_max_counters(void);
void cpmu_param_lease_cpus(struct cpumask *cpus);
unsigned int cpmu_param_tick_budget(void);
u64 cpmu_param_seed(void);

#endif /* CPMU_PARAMS_H */
