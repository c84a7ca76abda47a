/* SPDX-License-Identifier: MIT */
/* The kernel's own drivers for the CPU's counters: one for each kind of core. */
#ifndef CPMU_KERNEL_PMU_H
#define CPMU_KERNEL_PMU_H

#include <stdint.h>

#include "cpus.h"

#define CPMU_DEVICES "/sys/bus/event_source/devices/"

#define CPMU_MAX_CORE_KINDS 8

/* Arm's events 0x00 to 0x3f and 0x4000 to 0x403f. No core tells of others. */
#define CPMU_COMMON_EVENTS 128

struct cpmu_core_kind {
	char pmu[32];
	unsigned int type;
	cpu_set_t cpus;
	bool has[CPMU_COMMON_EVENTS]; /* after cpmu_kind_read_events() */
};

/* Fills in up to CPMU_MAX_CORE_KINDS @kinds, and returns how many. */
size_t cpmu_kernel_pmus(struct cpmu_core_kind *kinds);

/* For Arm's PMUv3 */
void cpmu_kind_read_events(struct cpmu_core_kind *kind);

/* The event's place among Arm's common ones, or -1. */
static inline int cpmu_common_place(uint64_t config)
{
	if (config & ~0x403fULL)
		return -1;
	return (int)(config & 0x3f) + (config & 0x4000 ? 0x40 : 0);
}

#endif /* CPMU_KERNEL_PMU_H */
