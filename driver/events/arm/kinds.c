// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "../../../include/uapi/custom_pmu.h"
#include "models.h"

static const struct part {
	u32 midr;
	unsigned int model;
} parts[] = { { 0x410fd030, A53 },     { 0x410fd050, A55 },
	      { 0x410fd070, A72 }, /* Cortex-A57 */
	      { 0x410fd080, A72 },     { 0x410fd0b0, A76 },
	      { 0x410fd0c0, N1 },      { 0x410fd400, V1 },
	      { 0x410fd490, N2 },      { 0x410fd4f0, N2 }, /* Neoverse V2 */
	      { 0x410fd830, V3 }, /* Neoverse V3AE, the only one in perf's map */
	      { 0x410fd840, V3 },      { 0x410fd8e0, N3 },
	      { 0xc00fac30, AMPERE1 }, {} };

unsigned int cpmu_arm_model(u32 midr)
{
	const struct part *part = parts;

	while (part->model && part->midr != (midr & CPMU_ARM_MIDR_PART))
		part++;
	return part->model;
}

u64 cpmu_arm_kind_bit(const struct cpmu_arm_kinds *kinds, u32 midr)
{
	unsigned int i;

	for (i = 0; i < kinds->count; i++) {
		if (kinds->midr[i] == midr)
			return BIT_ULL(CPMU_ARM_KINDS_SHIFT + i);
	}
	return 0;
}

u64 cpmu_arm_config_on(const struct cpmu_arm_kinds *kinds, unsigned int models,
		       u64 event)
{
	unsigned int i, having = 0;
	u64 config = event;

	for (i = 0; i < kinds->count; i++) {
		if (cpmu_arm_model(kinds->midr[i]) & models) {
			config |= BIT_ULL(CPMU_ARM_KINDS_SHIFT + i);
			having++;
		}
	}
	if (!having)
		return 0;
	/* A full list may have left a kind out. */
	if (having == kinds->count && having < CPMU_ARM_MAX_KINDS)
		return event;
	return config;
}

bool cpmu_arm_kinds_valid(const struct cpmu_arm_kinds *kinds, u64 config)
{
	u64 chosen = (config & CUSTOM_PMU_ARM_KINDS) >> CPMU_ARM_KINDS_SHIFT;

	return !chosen || (kinds->count > 1 && !(chosen >> kinds->count) &&
			   !cpmu_arm_is_common(config & CUSTOM_PMU_ARM_EVENT));
}
