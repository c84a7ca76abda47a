// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Arm PMUv3: what the ID registers say, and the PMEVTYPER register. */
#include "../../../include/uapi/custom_pmu.h"
#include "table.h"

/* ID_AA64DFR0_EL1.PMUVer */
#define PMU_NONE 0x0
#define PMU_V3P1 0x4
#define PMU_V3P4 0x5
#define PMU_V3P5 0x6
#define PMU_V3P7 0x7
#define PMU_V3P8 0x8
#define PMU_VENDOR 0xf

#define LAST_V3_EVENT 0x3ff

/* The parts of a common event's number */
#define PMCEID_BIT 0x001f
#define PMCEID_REGISTER 0x0020
#define PMCEID_HIGH_HALF 0x4000

/* PMEVTYPER */
#define COUNT_EL2 0x8000000ULL
#define SKIP_EL0 0x40000000ULL
#define SKIP_EL1 0x80000000ULL

static bool has_pmuv3(const struct cpmu_arm_core *core)
{
	return core->version != PMU_NONE && core->version < PMU_VENDOR;
}

void cpmu_arm_add_core(struct cpmu_arm_machine *machine,
		       const struct cpmu_arm_core *core)
{
	struct cpmu_arm_core *some = &machine->some, *every = &machine->every;
	struct cpmu_arm_kinds *kinds = &machine->kinds;
	int i;

	/* A core without PMUv3 counts nothing for us, and has no say. */
	if (!has_pmuv3(core))
		return;
	if (kinds->count < CPMU_ARM_MAX_KINDS &&
	    !cpmu_arm_kind_bit(kinds, core->midr))
		kinds->midr[kinds->count++] = core->midr;
	if (!has_pmuv3(some)) {
		*some = *core;
		*every = *core;
		return;
	}

	if (core->version > some->version)
		some->version = core->version;
	if (core->version < every->version)
		every->version = core->version;
	for (i = 0; i < 2; i++) {
		some->pmceid[i] |= core->pmceid[i];
		every->pmceid[i] &= core->pmceid[i];
	}
}

const char *cpmu_arm_version_name(const struct cpmu_arm_core *core)
{
	if (!has_pmuv3(core))
		return NULL;
	if (core->version < PMU_V3P1)
		return "pmuv3";

	switch (core->version) {
	case PMU_V3P1:
		return "pmuv3p1";
	case PMU_V3P4:
		return "pmuv3p4";
	case PMU_V3P5:
		return "pmuv3p5";
	case PMU_V3P7:
		return "pmuv3p7";
	case PMU_V3P8:
		return "pmuv3p8";
	default: /* Each version includes the ones before it. */
		return "pmuv3p9";
	}
}

unsigned int cpmu_arm_width(const struct cpmu_arm_core *core)
{
	return core->version >= PMU_V3P5 ? 64 : 32;
}

static bool pmceid_denies(const struct cpmu_arm_core *core, u64 event)
{
	unsigned int bit = event & PMCEID_BIT;

	if (!cpmu_arm_is_common(event))
		return false;
	if (event & PMCEID_HIGH_HALF)
		bit += 32;
	return !(core->pmceid[!!(event & PMCEID_REGISTER)] >> bit & 1);
}

int cpmu_arm_check(const struct cpmu_arm_core *core, u64 config)
{
	if (config & ~CUSTOM_PMU_ARM_EVENT || config == CPMU_ARM_CHAIN)
		return -EINVAL;
	if (!has_pmuv3(core))
		return -EOPNOTSUPP;
	/* The core would drop the high bits, and count another event. */
	if (core->version < PMU_V3P1 && config > LAST_V3_EVENT)
		return -EOPNOTSUPP;
	return pmceid_denies(core, config) ? -EOPNOTSUPP : 0;
}

int cpmu_arm_check_on(const struct cpmu_arm_machine *machine,
		      const struct cpmu_arm_core *core, u64 config)
{
	u64 chosen = config & CUSTOM_PMU_ARM_KINDS;
	int err;

	if (!cpmu_arm_kinds_valid(&machine->kinds, config))
		return -EINVAL;
	err = cpmu_arm_check(core ? core : &machine->some, config & ~chosen);
	if (!err && core && chosen &&
	    !(chosen & cpmu_arm_kind_bit(&machine->kinds, core->midr)))
		return -EOPNOTSUPP;
	return err;
}

/*
 * These filters are all that the register can say. Host and guest share EL0,
 * and without VHE also EL1: there KVM tells them apart at each entry and exit.
 */
u64 cpmu_arm_selector(u64 config, unsigned int exclude, bool vhe)
{
	unsigned int el0 = CPMU_EXCLUDE_USER, el1 = CPMU_EXCLUDE_KERNEL;
	unsigned int el2 = CPMU_EXCLUDE_HOST;
	u64 selector = config & CUSTOM_PMU_ARM_EVENT;

	if (vhe) {
		/* EL2 is the host's kernel, and only guests run at EL1. */
		el0 |= CPMU_EXCLUDE_HOST;
		el1 |= CPMU_EXCLUDE_GUEST;
		el2 |= CPMU_EXCLUDE_KERNEL;
	} else {
		el2 |= CPMU_EXCLUDE_HV;
	}

	if (exclude & el0)
		selector |= SKIP_EL0;
	if (exclude & el1)
		selector |= SKIP_EL1;
	if (!(exclude & el2))
		selector |= COUNT_EL2;
	return selector;
}
