/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPMU_PMU_H
#define CPMU_PMU_H

#include <linux/perf_event.h>

int cpmu_pmu_register(const struct attribute_group **attr_groups);
void cpmu_pmu_unregister(void);

#endif /* CPMU_PMU_H */
