// SPDX-License-Identifier: GPL-2.0-only
// guest: arm64 icount
// module: none
// with: -lpfm
/* Our Arm table against libpfm4, which has Arm tables only in its Arm build. */
#include <perfmon/pfmlib.h>

#include "lib/guest.h"

#define ARM_EVENT(name, event, description) { name, event },

static const struct row {
	const char *name;
	uint64_t event;
} rows[] = {
#include "driver/events/arm/common.def"
};

/* The same numbers under other names. No number differs. */
static const struct synonym {
	const char *ours, *theirs;
} synonyms[] = {
	{ "l1i_cache", "L1I_CACHE_ACCESS" },
	{ "l2d_cache", "L2D_CACHE_ACCESS" },
	{ "bus_cycles", "BUS_MASTER_CYCLE" },
	{ "l2d_tlb", "L2D_TLB_REQ" },
	{ "mem_access_checked_rd", "MEM_ACCESS_RD_CHECKED" },
	{ "mem_access_checked_wr", "MEM_ACCESS_WR_CHECKED" },
};

static bool same_name(const char *ours, const char *theirs)
{
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcmp(ours, synonyms[i].ours) &&
		    !strcmp(theirs, synonyms[i].theirs))
			return true;
	return !strcasecmp(ours, theirs);
}

static void compare(pfm_pmu_t pmu, const char *pmu_name)
{
	pfm_pmu_info_t info = { .size = sizeof(info) };
	int agreed = 0, wrong = 0;

	must(setenv("LIBPFM_FORCE_PMU", pmu_name, 1));
	check_eq(pfm_initialize(), PFM_SUCCESS);
	check_eq(pfm_get_pmu_info(pmu, &info), PFM_SUCCESS);

	for (int i = info.first_event; i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t theirs = { .size = sizeof(theirs) };

		check_eq(pfm_get_event_info(i, PFM_OS_NONE, &theirs), 0);
		for (const struct row *ours = rows;
		     ours < rows + ARRAY_SIZE(rows); ours++) {
			bool named_alike = same_name(ours->name, theirs.name);

			if (named_alike == (ours->event == theirs.code)) {
				agreed += named_alike;
				continue;
			}
			note("%s is %#lx, and libpfm4's %s is %#lx", ours->name,
			     ours->event, theirs.name, theirs.code);
			wrong++;
		}
	}
	note("%s: %d agree", pmu_name, agreed);
	check_eq(wrong, 0);
	check(agreed > 40);
}

TEST(neoverse_n1_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_N1, "arm_n1");
}

TEST(neoverse_n2_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_N2, "arm_n2");
}
