// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* AMD Zen: generations, and the PERF_CTL register. */
#include "../../../include/uapi/custom_pmu.h"
#include "table.h"

#define EVENT_BITS (CUSTOM_PMU_AMD_EVENT_LOW | CUSTOM_PMU_AMD_EVENT_HIGH)
#define CONFIG_BITS                                                \
	(EVENT_BITS | CUSTOM_PMU_AMD_UMASK | CUSTOM_PMU_AMD_EDGE | \
	 CUSTOM_PMU_AMD_INV | CUSTOM_PMU_AMD_CMASK)
#define MERGE CPMU_AMD_CONFIG(0xfff, 0)

static bool between(unsigned int model, unsigned int first, unsigned int last)
{
	return model >= first && model <= last;
}

/* A model that is not known yet goes with the later half of its family. */
enum cpmu_amd_generation cpmu_amd_generation(unsigned int family,
					     unsigned int model)
{
	switch (family) {
	case 0x17:
		if (model <= 0x2f || between(model, 0x50, 0x5f))
			return CPMU_AMD_ZEN1;
		return CPMU_AMD_ZEN2;
	case 0x18: /* Hygon */
		return CPMU_AMD_ZEN1;
	case 0x19:
		if (model <= 0x0f || between(model, 0x20, 0x5f))
			return CPMU_AMD_ZEN3;
		return CPMU_AMD_ZEN4;
	case 0x1a:
		if (model <= 0x2f || between(model, 0x40, 0x4f) ||
		    between(model, 0x60, 0x7f) || between(model, 0xd0, 0xd7))
			return CPMU_AMD_ZEN5;
		return CPMU_AMD_ZEN6;
	default:
		return family < 0x17 ? CPMU_AMD_NOT_ZEN : CPMU_AMD_LATER;
	}
}

const char *cpmu_amd_generation_name(enum cpmu_amd_generation generation)
{
	static const char *const names[] = {
		[CPMU_AMD_ZEN1] = "zen1",  [CPMU_AMD_ZEN2] = "zen2",
		[CPMU_AMD_ZEN3] = "zen3",  [CPMU_AMD_ZEN4] = "zen4",
		[CPMU_AMD_ZEN5] = "zen5",  [CPMU_AMD_ZEN6] = "zen6",
		[CPMU_AMD_LATER] = "zen6",
	};

	return names[generation];
}

int cpmu_amd_check(u64 config)
{
	if (config & ~CONFIG_BITS || (config & EVENT_BITS) == MERGE)
		return -EINVAL;
	return 0;
}

/* One counter adds at most 15 in a cycle, and the FLOPs event reaches 64. */
enum cpmu_kind cpmu_amd_kind(u64 config)
{
	if ((config & EVENT_BITS) == CPMU_AMD_FLOPS)
		return CPMU_KIND_PAIR;
	return CPMU_KIND_GENERAL;
}

/* x86 has no hypervisor level, so CPMU_EXCLUDE_HV has nothing to exclude. */
u64 cpmu_amd_selector(u64 config, unsigned int exclude)
{
	u64 selector = (config & CONFIG_BITS) | CPMU_AMD_CTL_INT;

	/* HostOnly with GuestOnly would count in both modes, not in neither. */
	if (exclude & CPMU_EXCLUDE_HOST && exclude & CPMU_EXCLUDE_GUEST)
		return selector;

	if (!(exclude & CPMU_EXCLUDE_USER))
		selector |= CPMU_AMD_CTL_USR;
	if (!(exclude & CPMU_EXCLUDE_KERNEL))
		selector |= CPMU_AMD_CTL_OS;
	if (exclude & CPMU_EXCLUDE_HOST)
		selector |= CPMU_AMD_CTL_GUEST_ONLY;
	if (exclude & CPMU_EXCLUDE_GUEST)
		selector |= CPMU_AMD_CTL_HOST_ONLY;
	return selector;
}
