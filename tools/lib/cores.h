/* SPDX-License-Identifier: MIT */
/* Big and little cores, as the kernel's PMU for each kind describes them. */
#ifndef CPMU_CORES_H
#define CPMU_CORES_H

#include "machine.h"

struct cpmu_cores {
	size_t nr_kinds; /* 0 if all are alike */
	struct cpmu_core_kind kinds[CPMU_MAX_CORE_KINDS];
	/* The driver's kinds, if they differ. One PMU may serve several. */
	struct cpmu_arm_kinds by_midr;
	cpu_set_t cpus_by_midr[CPMU_ARM_MAX_KINDS];
};

void cpmu_cores_load(struct cpmu_cores *cores,
		     const struct cpmu_machine *machine);

/* The CPUs that lack a hardware event which others have. */
cpu_set_t cpmu_cores_lacking(const struct cpmu_cores *cores, uint64_t config);

/* Adds "CPUs 0-3 lack the event" to @text, or as much of that as is known. */
void cpmu_describe_lack(const cpu_set_t *cpus, uint64_t config, char *text,
			size_t size);

#endif /* CPMU_CORES_H */
