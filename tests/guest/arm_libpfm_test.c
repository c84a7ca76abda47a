// SPDX-License-Identifier: GPL-2.0-only
// guest: arm64 icount
// module: none
// with: -lpfm
/* Our Arm tables against libpfm4, which has Arm tables only in its Arm build. */
#include <perfmon/pfmlib.h>

#include "driver/events/arm/models.h"
#include "lib/guest.h"

#define ARM_EVENT(name, event, description) { name, event, 0 },
#define ARM_IMPORTED(name, event, models) { name, event, models },

static const struct row {
	const char *name;
	uint64_t event;
	unsigned int models; /* 0 for a common event */
} rows[] = {
#include "driver/events/arm/common.def"
#include "driver/events/arm/imported.def"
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
	{ "mem_access_rd", "MEM_READ_ACCESS" },
	{ "mem_access_wr", "MEM_WRITE_ACCESS" },
	{ "unaligned_ldst_spec", "UNALIGNED_LDST_ACCESS" },
	{ "br_return_spec", "BR_RET_SPEC" },
	{ "l3d_cache_rd", "L3_CACHE_RD" },
	{ "l2d_tlb", "L2_TLB_REQ" },
	/* In its Cortex tables */
	{ "l1d_cache", "L1D_CACHE_ACCESS" },
	{ "br_mis_pred", "BRANCH_MISPRED" },
	{ "br_pred", "BRANCH_PRED" },
	{ "mem_access", "DATA_MEM_ACCESS" },
	{ "memory_error", "LOCAL_MEMORY_ERROR" },
	{ "inst_spec", "INST_SPEC_EXEC" },
	{ "l1d_cache_rd", "L1D_READ_ACCESS" },
	{ "l1d_cache_wr", "L1D_WRITE_ACCESS" },
	{ "l1d_cache_refill_rd", "L1D_READ_REFILL" },
	{ "l1d_cache_refill_wr", "L1D_WRITE_REFILL" },
	{ "l1d_cache_wb_victim", "L1D_WB_VICTIM" },
	{ "l1d_cache_wb_clean", "L1D_WB_CLEAN_COHERENCY" },
	{ "l1d_cache_inval", "L1D_INVALIDATE" },
	{ "l1d_tlb_refill_rd", "L1D_TLB_READ_REFILL" },
	{ "l1d_tlb_refill_wr", "L1D_TLB_WRITE_REFILL" },
	{ "l2d_cache_rd", "L2D_READ_ACCESS" },
	{ "l2d_cache_wr", "L2D_WRITE_ACCESS" },
	{ "l2d_cache_refill_rd", "L2D_READ_REFILL" },
	{ "l2d_cache_refill_wr", "L2D_WRITE_REFILL" },
	{ "l2d_cache_wb_victim", "L2D_WB_VICTIM" },
	{ "l2d_cache_wb_clean", "L2D_WB_CLEAN_COHERENCY" },
	{ "l2d_cache_inval", "L2D_INVALIDATE" },
	{ "bus_access_rd", "BUS_READ_ACCESS" },
	{ "bus_access_wr", "BUS_WRITE_ACCESS" },
	{ "bus_access_shared", "BUS_NORMAL_ACCESS" },
	{ "bus_access_not_shared", "BUS_NOT_NORMAL_ACCESS" },
	{ "bus_access_normal", "BUS_NORMAL_ACCESS_2" },
	{ "bus_access_periph", "BUS_PERIPH_ACCESS" },
	{ "mem_access_rd", "DATA_MEM_READ_ACCESS" },
	{ "mem_access_wr", "DATA_MEM_WRITE_ACCESS" },
	{ "unaligned_ld_spec", "UNALIGNED_READ_ACCESS" },
	{ "unaligned_st_spec", "UNALIGNED_WRITE_ACCESS" },
	{ "unaligned_ldst_spec", "UNALIGNED_ACCESS" },
	{ "ldrex_spec", "INST_SPEC_EXEC_LDREX" },
	{ "strex_pass_spec", "INST_SPEC_EXEC_STREX_PASS" },
	{ "strex_fail_spec", "INST_SPEC_EXEC_STREX_FAIL" },
	{ "ld_spec", "INST_SPEC_EXEC_LOAD" },
	{ "st_spec", "INST_SPEC_EXEC_STORE" },
	{ "ldst_spec", "INST_SPEC_EXEC_LOAD_STORE" },
	{ "dp_spec", "INST_SPEC_EXEC_INTEGER_INST" },
	{ "ase_spec", "INST_SPEC_EXEC_SIMD" },
	{ "vfp_spec", "INST_SPEC_EXEC_VFP" },
	{ "pc_write_spec", "INST_SPEC_EXEC_SOFT_PC" },
	{ "br_immed_spec", "BRANCH_SPEC_EXEC_IMM_BRANCH" },
	{ "br_return_spec", "BRANCH_SPEC_EXEC_RET" },
	{ "br_indirect_spec", "BRANCH_SPEC_EXEC_IND" },
	{ "isb_spec", "BARRIER_SPEC_EXEC_ISB" },
	{ "dsb_spec", "BARRIER_SPEC_EXEC_DSB" },
	{ "dmb_spec", "BARRIER_SPEC_EXEC_DMB" },
};

static bool same_name(const char *ours, const char *theirs)
{
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcmp(ours, synonyms[i].ours) &&
		    !strcmp(theirs, synonyms[i].theirs))
			return true;
	if (!strncmp(ours, "exc_", 4) && !strncmp(theirs, "EXCEPTION_", 10))
		return !strcasecmp(ours + 4, theirs + 10);
	return !strcasecmp(ours, theirs);
}

static void compare(pfm_pmu_t pmu, const char *pmu_name, unsigned int model)
{
	pfm_pmu_info_t info = { .size = sizeof(info) };
	bool agrees[ARRAY_SIZE(rows)] = {};
	int common = 0, own = 0, wrong = 0;

	must(setenv("LIBPFM_FORCE_PMU", pmu_name, 1));
	check_eq(pfm_initialize(), PFM_SUCCESS);
	check_eq(pfm_get_pmu_info(pmu, &info), PFM_SUCCESS);

	for (int i = info.first_event; i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t theirs = { .size = sizeof(theirs) };

		check_eq(pfm_get_event_info(i, PFM_OS_NONE, &theirs), 0);
		for (const struct row *ours = rows;
		     ours < rows + ARRAY_SIZE(rows); ours++) {
			bool named_alike = same_name(ours->name, theirs.name);

			if (ours->models && !(ours->models & model))
				continue;
			if (named_alike == (ours->event == theirs.code)) {
				agrees[ours - rows] |= named_alike;
				continue;
			}
			note("%s is %#lx, and libpfm4's %s is %#lx", ours->name,
			     ours->event, theirs.name, theirs.code);
			wrong++;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		*(rows[i].models ? &own : &common) += agrees[i];
	note("%s: %d common and %d own events agree", pmu_name, common, own);
	check_eq(wrong, 0);
	check(common > 20 && own > 0);
}

TEST(neoverse_n1_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_N1, "arm_n1", N1);
}

TEST(neoverse_n2_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_N2, "arm_n2", N2);
}

TEST(neoverse_v1_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_V1, "arm_v1", V1);
}

TEST(neoverse_v2_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_V2, "arm_v2", N2);
}

TEST(cortex_a53_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_CORTEX_A53, "arm_ac53", A53);
}

TEST(cortex_a57_agrees_with_libpfm4)
{
	compare(PFM_PMU_ARM_CORTEX_A57, "arm_ac57", A72);
}
