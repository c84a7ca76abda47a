/* SPDX-License-Identifier: MIT */
/* What sysfs and sysctl say about the PMU. */
#ifndef CPMU_MACHINE_H
#define CPMU_MACHINE_H

#include "../../driver/events/amd/encode.h"
#include "../../driver/events/arm/kinds.h"
#include "cpmu.h"
#include "cpus.h"

/* The usual reason for CPMU_NOT_SUPPORTED */
#define CPMU_LACKING "this CPU lacks the event"

/* The most that a file of sysfs holds with small pages, and a NUL */
#define CPMU_SYSFS_SIZE 4097

struct cpmu_machine {
	unsigned int type;
	unsigned int counters, counter_width;
	char model[16];
	enum cpmu_amd_generation zen; /* CPMU_AMD_NOT_ZEN on Arm */
	struct cpmu_arm_kinds kinds; /* none on AMD */
	enum cpmu_branches branches;
	bool is_virtual; /* a hypervisor provides the counters */
	/* Whether the driver lists @name in events/ */
	bool (*lists)(const char *name);
};

int cpmu_machine_load(struct cpmu_machine *machine, struct cpmu_error *error);

/* The kinds of Arm core and, unless @cpus is NULL, the CPUs of each. */
void cpmu_read_kinds(struct cpmu_arm_kinds *kinds, cpu_set_t *cpus);

/* The start of a file, or "". */
void cpmu_read_file(const char *path, char *text, size_t size);

/* The number in a file, or @otherwise. */
long cpmu_read_number(const char *path, long otherwise);

#endif /* CPMU_MACHINE_H */
