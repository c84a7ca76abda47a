/* SPDX-License-Identifier: MIT */
/* The provider of the counters, and what it says about them. */
#ifndef CPMU_MACHINE_H
#define CPMU_MACHINE_H

#include "../../driver/events/amd/encode.h"
#include "../../driver/events/arm/kinds.h"
#include "cpmu.h"
#include "files.h"
#include "kernel_pmu.h"

/* The usual reason for CPMU_NOT_SUPPORTED */
#define CPMU_LACKING "this CPU lacks the event"

#define CPMU_NO_COUNTERS \
	"the kernel sees no hardware counters (a virtual machine without a PMU?)"

enum cpmu_provider {
	CPMU_BY_MODULE,
	CPMU_BY_KERNEL, /* its own PMU, which takes our encodings as raw ones */
	CPMU_BY_SOFTWARE, /* there are no counters */
};

struct cpmu_machine {
	enum cpmu_provider provider;
	char pmu[128]; /* its name in reports */
	unsigned int type;
	unsigned int counters, counter_width; /* 0 if it does not tell */
	char model[16];
	enum cpmu_amd_generation zen; /* CPMU_AMD_NOT_ZEN on Arm */
	struct cpmu_arm_kinds kinds; /* none on AMD */
	enum cpmu_branches branches;
	bool generic; /* no table is for this CPU: it is neither Zen nor Arm */
	bool is_virtual; /* a hypervisor provides the counters */
	/* On Arm, whether the module lists @name in events/ */
	bool (*lists)(const char *name);
	/* Or the common events that the kernel's PMU lists for some core */
	bool has[CPMU_COMMON_EVENTS];
};

/*
 * The provider that CPMU_MODULE_PMU or CPMU_KERNEL_PMU in @flags insists on, or
 * else the best that there is.
 */
int cpmu_machine_choose(struct cpmu_machine *machine, unsigned int flags,
			struct cpmu_error *error);

static inline int cpmu_machine_load(struct cpmu_machine *machine,
				    struct cpmu_error *error)
{
	return cpmu_machine_choose(machine, 0, error);
}

/* The flag for calls that have none. cpmu overrides this, for its --pmu. */
unsigned int cpmu_default_pmu_flag(void);

/* Says that something needs the module, which is not the provider. */
int cpmu_fail_no_module(struct cpmu_error *error);

/* The kinds of Arm core and, unless @cpus is NULL, the CPUs of each. */
void cpmu_read_kinds(enum cpmu_provider provider, struct cpmu_arm_kinds *kinds,
		     cpu_set_t *cpus);

#endif /* CPMU_MACHINE_H */
