/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A machine's kinds of core. Beyond the common events, a number may mean one
 * thing on a big core and another on a little one, so a config can say on which
 * kinds it counts.
 */
#ifndef CPMU_ARM_KINDS_H
#define CPMU_ARM_KINDS_H

#include "../types.h"

#define CPMU_ARM_MAX_KINDS 8
#define CPMU_ARM_KINDS_SHIFT 16

/* In MIDR_EL1, all but the variant and the revision */
#define CPMU_ARM_MIDR_PART 0xff0ffff0

struct cpmu_arm_kinds {
	unsigned int count;
	u32 midr[CPMU_ARM_MAX_KINDS];
};

/* Whether PMCEID could advertise the event. */
static inline bool cpmu_arm_is_common(u64 event)
{
	return !(event & ~0x403fULL);
}

/* The core's bit in models.h, or 0. */
unsigned int cpmu_arm_model(u32 midr);

/* The bit of config that stands for the core's kind, or 0. */
u64 cpmu_arm_kind_bit(const struct cpmu_arm_kinds *kinds, u32 midr);

/* The config that counts @event on @models alone, or 0 if no core is of them. */
u64 cpmu_arm_config_on(const struct cpmu_arm_kinds *kinds, unsigned int models,
		       u64 event);

/* Whether @config has no kinds, or only such as make sense on this machine. */
bool cpmu_arm_kinds_valid(const struct cpmu_arm_kinds *kinds, u64 config);

#endif /* CPMU_ARM_KINDS_H */
