/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What libpfm4 calls our AMD events and masks. No number stands here: each side
 * supplies its own. A name has two rows where libpfm4's tables differ.
 */
#ifndef TESTS_UNIT_AMD_LIBPFM_NAMES_H
#define TESTS_UNIT_AMD_LIBPFM_NAMES_H

#include "driver/events/amd/encode.h"

struct translation {
	const char *ours, *theirs;
};

#define L2_STATUS "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS"

static const struct translation event_names[] = {
	{ "fpu_pipe_assignment", "FPU_PIPE_ASSIGNMENT" },
	{ "fp_sched_empty", "FP_SCHEDULER_EMPTY" },
	{ "fp_retx87_fp_ops", "RETIRED_X87_FLOATING_POINT_OPERATIONS" },
	{ "fp_ret_sse_avx_ops", "RETIRED_SSE_AVX_OPERATIONS" },
	{ "fp_ret_sse_avx_ops", "RETIRED_SSE_AVX_FLOPS" },
	{ "fp_num_mov_elim_scal_op",
	  "NUMBER_OF_MOVE_ELIMINATION_AND_SCALAR_OP_OPTIMIZATION" },
	{ "fp_retired_ser_ops", "RETIRED_SERIALIZING_OPS" },
	{ "fp_disp_faults", "FP_DISPATCH_FAULTS" },
	{ "sse_avx_stalls", "FP_DISPATCH_FAULTS:XMM_FILL_FAULT:"
			    "YMM_FILL_FAULT:YMM_SPILL_FAULT" },
	{ "ls_bad_status2", "BAD_STATUS_2" },
	{ "ls_locks", "LOCKS" },
	{ "ls_locks", "RETIRED_LOCK_INSTRUCTIONS" },
	{ "ls_ret_cl_flush", "RETIRED_CLFLUSH_INSTRUCTIONS" },
	{ "ls_ret_cpuid", "RETIRED_CPUID_INSTRUCTIONS" },
	{ "ls_dispatch", "LS_DISPATCH" },
	{ "all_dc_accesses", "LS_DISPATCH" },
	{ "ls_smi_rx", "SMI_RECEIVED" },
	{ "ls_int_taken", "INTERRUPT_TAKEN" },
	{ "ls_stlf", "STORE_TO_LOAD_FORWARD" },
	{ "ls_st_commit_cancel2", "STORE_COMMIT_CANCELS_2" },
	{ "ls_dc_accesses", "DATA_CACHE_ACCESSES" },
	{ "ls_mab_alloc", "MAB_ALLOCATION_BY_PIPE" },
	{ "ls_refills_from_sys", "DATA_CACHE_REFILLS_FROM_SYSTEM" },
	{ "ls_l1_d_tlb_miss", "L1_DTLB_MISS" },
	{ "l1_dtlb_misses", "L1_DTLB_MISS" },
	{ "l2_dtlb_misses",
	  "L1_DTLB_MISS:TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:"
	  "TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_1G_L2_MISS" },
	{ "ls_tablewalker", "TABLEWALKER_ALLOCATION" },
	{ "ls_misal_accesses", "MISALIGNED_LOADS" },
	{ "ls_pref_instr_disp", "PREFETCH_INSTRUCTIONS_DISPATCHED" },
	{ "ls_inef_sw_pref", "INEFFECTIVE_SOFTWARE_PREFETCH" },
	{ "ls_sw_pf_dc_fill", "SOFTWARE_PREFETCH_DATA_CACHE_FILLS" },
	{ "ls_hw_pf_dc_fill", "HARDWARE_PREFETCH_DATA_CACHE_FILLS" },
	{ "l2_request_g1", "REQUESTS_TO_L2_GROUP1" },
	{ "l2_cache_accesses_from_ic_misses",
	  "REQUESTS_TO_L2_GROUP1:CACHEABLE_IC_READ" },
	{ "l2_cache_accesses_from_dc_misses",
	  "REQUESTS_TO_L2_GROUP1:RD_BLK_L:RD_BLK_X:CHANGE_TO_X" },
	{ "l2_request_g2", "REQUESTS_TO_L2_GROUP2" },
	{ "l2_latency", "L2_LATENCY" },
	{ "l2_wcb_req", "LS_TO_L2_WBC_REQUESTS" },
	{ "l2_cache_req_stat", L2_STATUS },
	{ "l2_cache_misses_from_ic_miss", L2_STATUS ":IC_FILL_MISS" },
	{ "l2_cache_hits_from_ic_misses",
	  L2_STATUS ":IC_FILL_HIT_S:IC_FILL_HIT_X" },
	{ "l2_cache_misses_from_dc_misses", L2_STATUS ":LS_RD_BLK_C" },
	{ "l2_cache_hits_from_dc_misses",
	  L2_STATUS ":LS_RD_BLK_X:LS_RD_BLK_L_HIT_S:LS_RD_BLK_L_HIT_X" },
	{ "l2_fill_pending", "CYCLES_WITH_FILL_PENDING_FROM_L2" },
	{ "l2_cache_hits_from_l2_hwpf", "L2_PREFETCH_HIT_L2" },
	{ "l2_pf_hit_l2", "L2_PREFETCH_HIT_L2" },
	{ "l2_pf_miss_l2_hit_l3", "L2_PREFETCH_HIT_L3" },
	{ "l2_pf_miss_l2_l3", "L2_PREFETCH_MISS_L3" },
	{ "ls_not_halted_cyc", "CYCLES_NOT_IN_HALT" },
	{ "ls_tlb_flush", "TLB_FLUSHES" },
	{ "all_tlbs_flushed", "TLB_FLUSHES" },
	{ "ic_fw32", "32_BYTE_INSTRUCTION_CACHE_FETCH" },
	{ "ic_fw32_miss", "32_BYTE_INSTRUCTION_CACHE_MISSES" },
	{ "ic_cache_fill_l2", "INSTRUCTION_CACHE_REFILLS_FROM_L2" },
	{ "ic_cache_fill_sys", "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM" },
	{ "bp_l1_tlb_miss_l2_hit", "L1_ITLB_MISS_L2_ITLB_HIT" },
	{ "bp_l1_tlb_miss_l2_miss", "L1_ITLB_MISS_L2_ITLB_MISS" },
	{ "bp_l1_tlb_miss_l2_tlb_miss", "L1_ITLB_MISS_L2_ITLB_MISS" },
	{ "l2_itlb_misses", "L1_ITLB_MISS_L2_ITLB_MISS" },
	{ "bp_snp_re_sync",
	  "PIPELINE_RESTART_DUE_TO_INSTRUCTION_STREAM_PROBE" },
	{ "ic_fetch_stall", "INSTRUCTION_PIPE_STALL" },
	{ "bp_l1_btb_correct", "L1_BTB_CORRECTION" },
	{ "bp_l2_btb_correct", "L2_BTB_CORRECTION" },
	{ "ic_cache_inval", "INSTRUCTION_CACHE_LINES_INVALIDATED" },
	{ "bp_dyn_ind_pred", "DYNAMIC_INDIRECT_PREDICTIONS" },
	{ "bp_de_redirect", "DECODER_OVERRIDES_PREDICTION" },
	{ "bp_de_redirect", "DECODER_OVERRIDE_BRANCH_PRED" },
	{ "bp_l1_tlb_fetch_hit", "ITLB_FETCH_HIT" },
	{ "bp_tlb_rel", "ITLB_RELOADS" },
	{ "de_dis_uop_queue_empty_di0", "UOPS_QUEUE_EMPTY" },
	{ "de_dis_uops_from_decoder", "UOPS_DISPATCHED_FROM_DECODER" },
	{ "uops_dispatched", "UOPS_DISPATCHED_FROM_DECODER" },
	{ "de_dis_dispatch_token_stalls1", "DISPATCH_RESOURCE_STALL_CYCLES_1" },
	{ "de_dis_dispatch_token_stalls0",
	  "DYNAMIC_TOKENS_DISPATCH_STALLS_CYCLES_0" },
	{ "de_dis_dispatch_token_stalls0", "DISPATCH_RESOURCE_STALL_CYCLES_0" },
	{ "ex_ret_instr", "RETIRED_INSTRUCTIONS" },
	{ "ex_ret_cops", "RETIRED_UOPS" },
	{ "uops_retired", "RETIRED_UOPS" },
	{ "ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_brn_misp", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_brn_tkn", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_brn_tkn_misp",
	  "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_brn_far", "RETIRED_FAR_CONTROL_TRANSFERS" },
	{ "ex_ret_brn_resync", "RETIRED_BRANCH_RESYNCS" },
	{ "ex_ret_near_ret", "RETIRED_NEAR_RETURNS" },
	{ "ex_ret_near_ret_mispred", "RETIRED_NEAR_RETURNS_MISPREDICTED" },
	{ "ex_ret_brn_ind_misp",
	  "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED" },
	{ "ex_ret_mmx_fp_instr", "RETIRED_MMX_FP_INSTRUCTIONS" },
	{ "ex_ret_cond", "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" },
	{ "ex_div_busy", "DIV_CYCLES_BUSY_COUNT" },
	{ "ex_div_count", "DIV_OP_COUNT" },
	{ "ex_tagged_ibs_ops", "TAGGED_IBS_OPS" },
	{ "ex_ret_fus_brnch_inst", "RETIRED_FUSED_BRANCH_INSTRUCTIONS" },
	{ "ex_ret_fus_brnch_inst", "RETIRED_FUSED_INSTRUCTIONS" },
	{ "ic_oc_mode_switch", "OC_MODE_SWITCH" },
	{}
};

/* The other masks are spelled alike. */
static const struct translation mask_names[] = {
	{ "total", "TOTAL0:TOTAL1:TOTAL2:TOTAL3" },
	{ "dual", "DUAL0:DUAL1:DUAL2:DUAL3" },
	{ "st_commit_cancel_wcb_full", "WCB_FULL" },
	{ "loads", "DATA_PIPE" },
	{ "stores", "ST_PIPE" },
	{ "dc_prefetcher", "HW_PF" },
	{ "ls_mabresp_lcl_l2", "MABRESP_LCL_L2" },
	{ "ls_mabresp_rmt_cache", "LS_MABRESP_LCL_RMT_CACHE" },
	{ "ls_mabresp_rmt_dram", "LS_MABRESP_LCL_RMT_DRAM" },
	{ "tlb_reload_32k_l2_hit", "TLB_RELOAD_COALESCED_PAGE_HIT" },
	{ "tlb_reload_32k_l2_miss", "TLB_RELOAD_COALESCED_PAGE_MISS" },
	{ "dc_type0", "ALLOC_DSIDE0" },
	{ "dc_type1", "ALLOC_DSIDE1" },
	{ "dside", "ALLOC_DSIDE0:ALLOC_DSIDE1" },
	{ "ic_type0", "ALLOC_ISIDE0" },
	{ "ic_type1", "ALLOC_ISIDE1" },
	{ "iside", "ALLOC_ISIDE0:ALLOC_ISIDE1" },
	{ "prefetch", "PREFETCH_T0_T1_T2" },
	{ "prefetch_w", "PREFETCHW" },
	{ "prefetch_nta", "PREFETCHNTA" },
	{ "group2", "OTHER_REQUESTS" },
	{ "prefetch_l2_cmd", "PREFETCH_L2" },
	{ "all_no_prefetch", "RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:"
			     "CACHEABLE_IC_READ:CHANGE_TO_X:OTHER_REQUESTS" },
	{ "all_no_prefetch", "RD_BLK_L:RD_BLK_X:LS_RD_BLK_C_S:"
			     "CACHEABLE_IC_READ:CHANGE_TO_X:GROUP2" },
	{ "ls_rd_sized_nc", "LS_RD_SIZED_N_C" },
	{ "ic_rd_sized_nc", "IC_RD_SIZED_N_C" },
	{ "cl_zero", "C_L_ZERO" },
	{ "ls_rd_blk_cs", "LS_RD_BLK_C_S" },
	{ "ic_access_in_l2", "IC_FILL_MISS:IC_FILL_HIT_S:IC_FILL_HIT_X" },
	{ "ic_dc_miss_in_l2", "IC_FILL_MISS:LS_RD_BLK_C" },
	{ "ic_dc_hit_in_l2",
	  "IC_FILL_HIT_S:IC_FILL_HIT_X:LS_RD_BLK_X:"
	  "LS_RD_BLK_L_HIT_S:LS_RD_BLK_L_HIT_X:LS_RD_BLK_C_S" },
	{ "int_phy_reg_file_token_stall", "INT_PHY_REG_FILE_RSRC_STALL" },
	{ "load_queue_token_stall", "LOAD_QUEUE_RSRC_STALL" },
	{ "store_queue_token_stall", "STORE_QUEUE_RSRC_STALL" },
	{ "int_sched_misc_token_stall", "INT_SCHEDULER_MISC_RSRC_STALL" },
	{ "fp_sch_rsrc_stall", "FP_SCHEDULER_FILE_RSRC_STALL" },
	{ "fp_misc_rsrc_stall", "FP_MISC_FILE_RSRC_STALL" },
	{}
};

#define WIDER "we set all eight mask bits, as perf does; libpfm4 lists fewer"
#define BIT_5 "we leave out mask bit 5, as perf does in all_tlbs_flushed"
#define LOCKS_MERGED "libpfm4 has one mask for all three cacheable kinds"
#define ONE_STALL "libpfm4 lists only alu_token_stall on Zen 2"

/* Where we differ from libpfm4 4.13, and why. The event numbers still agree. */
static const struct exception {
	enum cpmu_amd_generation generation;
	const char *name, *reason;
} exceptions[] = {
	{ CPMU_AMD_ZEN1, "l2_cache_hits_from_l2_hwpf", WIDER },
	{ CPMU_AMD_ZEN1, "l2_pf_hit_l2", WIDER },
	{ CPMU_AMD_ZEN1, "l2_pf_miss_l2_hit_l3", WIDER },
	{ CPMU_AMD_ZEN1, "l2_pf_miss_l2_l3", WIDER },
	{ CPMU_AMD_ZEN1, "bp_l1_tlb_miss_l2_miss",
	  "no mask, as in perf and hwpmc; l2_itlb_misses has libpfm4's" },
	{ CPMU_AMD_ZEN2, "fp_ret_sse_avx_ops.all", WIDER },
	{ CPMU_AMD_ZEN2, "ls_pref_instr_disp", WIDER },
	{ CPMU_AMD_ZEN2, "l2_cache_hits_from_l2_hwpf", WIDER },
	{ CPMU_AMD_ZEN2, "l2_pf_hit_l2", WIDER },
	{ CPMU_AMD_ZEN2, "l2_pf_miss_l2_hit_l3", WIDER },
	{ CPMU_AMD_ZEN2, "l2_pf_miss_l2_l3", WIDER },
	{ CPMU_AMD_ZEN2, "bp_l1_tlb_miss_l2_tlb_miss", WIDER },
	{ CPMU_AMD_ZEN2, "bp_l1_tlb_fetch_hit", WIDER },
	{ CPMU_AMD_ZEN2, "de_dis_uops_from_decoder", WIDER },
	{ CPMU_AMD_ZEN2, "ls_locks.non_spec_lock", LOCKS_MERGED },
	{ CPMU_AMD_ZEN2, "ls_locks.spec_lock_lo_spec", LOCKS_MERGED },
	{ CPMU_AMD_ZEN2, "ls_locks.spec_lock_hi_spec", LOCKS_MERGED },
	{ CPMU_AMD_ZEN2, "ls_tlb_flush", BIT_5 },
	{ CPMU_AMD_ZEN2, "all_tlbs_flushed", BIT_5 },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.alsq1_token_stall",
	  ONE_STALL },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.alsq2_token_stall",
	  ONE_STALL },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.alsq3_0_token_stall",
	  ONE_STALL },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.agsq_token_stall",
	  ONE_STALL },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.retire_token_stall",
	  ONE_STALL },
	{ CPMU_AMD_ZEN2, "de_dis_dispatch_token_stalls0.sc_agu_dispatch_stall",
	  ONE_STALL },
	{}
};

#endif
