/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* AMD Zen: which events a generation has, and how a counter selects them. */
#ifndef CPMU_AMD_ENCODE_H
#define CPMU_AMD_ENCODE_H

#include "../encoding.h"

#define CPMU_AMD_WIDTH 48

/* Values of config */
#define CPMU_AMD_FLOPS 0x003
#define CPMU_AMD_CYCLES 0x076
#define CPMU_AMD_INSTRUCTIONS 0x0c0

/* The bits of PERF_CTL that are not in config */
#define CPMU_AMD_CTL_USR 0x10000ULL
#define CPMU_AMD_CTL_OS 0x20000ULL
#define CPMU_AMD_CTL_INT 0x100000ULL
#define CPMU_AMD_CTL_EN 0x400000ULL
#define CPMU_AMD_CTL_GUEST_ONLY 0x10000000000ULL
#define CPMU_AMD_CTL_HOST_ONLY 0x20000000000ULL

enum cpmu_amd_generation {
	CPMU_AMD_NOT_ZEN,
	CPMU_AMD_ZEN1,
	CPMU_AMD_ZEN2,
	CPMU_AMD_ZEN3,
	CPMU_AMD_ZEN4,
	CPMU_AMD_ZEN5,
	CPMU_AMD_ZEN6,
	CPMU_AMD_LATER, /* a family that no table knows; it goes by "zen6" */
};

/* For a CPU made by AMD or by Hygon. */
enum cpmu_amd_generation cpmu_amd_generation(unsigned int family,
					     unsigned int model);

/* "zen1", "zen2", ..., or NULL for CPMU_AMD_NOT_ZEN. */
const char *cpmu_amd_generation_name(enum cpmu_amd_generation generation);

/* Returns -EINVAL for reserved bits and Merge. */
int cpmu_amd_check(u64 config);

enum cpmu_kind cpmu_amd_kind(u64 config);

/* PERF_CTL, with INT set and EN clear. */
u64 cpmu_amd_selector(u64 config, unsigned int exclude);

/* Walks the generation's generic and vendor names. */
int cpmu_amd_walk_names(enum cpmu_amd_generation generation, cpmu_alias_fn fn,
			void *data);

#endif /* CPMU_AMD_ENCODE_H */
