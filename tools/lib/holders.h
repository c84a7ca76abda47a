/* SPDX-License-Identifier: MIT */
/* Who holds the programmable counters, from the driver's files in sysfs. */
#ifndef CPMU_HOLDERS_H
#define CPMU_HOLDERS_H

#include "cpus.h"
#include "machine.h"

#define CPMU_PARAMETERS "/sys/module/custom_pmu/parameters/"

#define CPMU_STARVES "the hypervisor starves"

/* The files, read once for many questions */
struct cpmu_census {
	char leases[CPMU_SYSFS_SIZE], holders[CPMU_SYSFS_SIZE];
	cpu_set_t allowed; /* by lease_cpus */
	cpu_set_t online;
	bool watchdog; /* it is on, and takes a programmable counter */
};

/* In counters. include/uapi/custom_pmu.h explains them. */
struct cpmu_holders {
	unsigned int held, capacity;
	unsigned int watchdog, others, pinned, displaced, starved;
	unsigned int least_capacity; /* of the CPUs that have any */
};

bool cpmu_watchdog_has_counter(const struct cpmu_machine *machine);

/* It is up to date while an event is open, or was just refused. */
void cpmu_census_take(struct cpmu_census *census,
		      const struct cpmu_machine *machine);

/* On @cpu; for -1, the most that each has on any CPU. */
struct cpmu_holders cpmu_holders_on(const struct cpmu_census *census, int cpu);

/* Adds ": " and the holders to @text, which says that an event got no counter. */
void cpmu_holders_describe(const struct cpmu_census *census, int cpu,
			   char *text, size_t size);

#endif /* CPMU_HOLDERS_H */
