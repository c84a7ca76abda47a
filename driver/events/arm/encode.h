/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Arm PMUv3: which events a core has, and how a counter selects them. */
#ifndef CPMU_ARM_ENCODE_H
#define CPMU_ARM_ENCODE_H

#include "../encoding.h"
#include "kinds.h"

#define CPMU_ARM_SW_INCR 0x00
#define CPMU_ARM_INST_RETIRED 0x08
#define CPMU_ARM_CPU_CYCLES 0x11

/* What one core's ID registers say. */
struct cpmu_arm_core {
	unsigned int version; /* ID_AA64DFR0_EL1.PMUVer */
	u64 pmceid[2];
	u32 midr;
};

/* A machine's cores may differ. It starts zeroed. */
struct cpmu_arm_machine {
	struct cpmu_arm_core some; /* newest version, events of any core */
	struct cpmu_arm_core every; /* oldest version, events of all cores */
	struct cpmu_arm_kinds kinds;
};

void cpmu_arm_add_core(struct cpmu_arm_machine *machine,
		       const struct cpmu_arm_core *core);

/* "pmuv3", "pmuv3p1", ..., or NULL if the core has no PMUv3. */
const char *cpmu_arm_version_name(const struct cpmu_arm_core *core);

/* Bits in a programmable counter. */
unsigned int cpmu_arm_width(const struct cpmu_arm_core *core);

/*
 * Returns -EINVAL for reserved bits and CHAIN, and -EOPNOTSUPP for a number
 * that is too wide for the core or that PMCEID could advertise and does not.
 */
int cpmu_arm_check(const struct cpmu_arm_core *core, u64 config);

/* Likewise, for a config that may choose kinds. A NULL @core is any of them. */
int cpmu_arm_check_on(const struct cpmu_arm_machine *machine,
		      const struct cpmu_arm_core *core, u64 config);

/* PMEVTYPER. @vhe says that the kernel runs at EL2. */
u64 cpmu_arm_selector(u64 config, unsigned int exclude, bool vhe);

/* Prefers an event that every core has to one that only some have. */
enum cpmu_branches cpmu_arm_branches(const struct cpmu_arm_machine *machine);

/* Walks the generic and the vendor names that some core has. */
int cpmu_arm_walk_names(const struct cpmu_arm_machine *machine,
			cpmu_alias_fn fn, void *data);

#endif /* CPMU_ARM_ENCODE_H */
