/* SPDX-License-Identifier: MIT */
#ifndef CPMU_MEASURE_H
#define CPMU_MEASURE_H

#include "cpmu.h"

/* As cpmu_measure(). @pmu is CPMU_MODULE_PMU, CPMU_KERNEL_PMU or 0. */
struct cpmu_set *cpmu_measure_on(unsigned int pmu, const char *events,
				 void (*routine)(void *), void *argument,
				 unsigned int calls, struct cpmu_error *error);

#endif /* CPMU_MEASURE_H */
