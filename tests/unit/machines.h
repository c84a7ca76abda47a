/* SPDX-License-Identifier: GPL-2.0-only */
/* The machines on which the parser is tested, as sysfs would describe them. */
#ifndef TESTS_UNIT_MACHINES_H
#define TESTS_UNIT_MACHINES_H

#include <string.h>

#include "tools/lib/machine.h"

/* These cores have no stall events and no last-level cache. */
static bool small_core_lists(const char *name)
{
	return !strstr(name, "stall") && !strstr(name, "_ll_");
}

enum machine {
	ZEN1,
	ZEN2,
	ZEN3,
	ZEN4,
	ZEN5,
	ZEN6,
	NEOVERSE,
	A53,
	A72,
	MIXED, /* a Cortex-A53 and a Neoverse N1 */
	NR_MACHINES
};

static const struct cpmu_machine machines[NR_MACHINES] = {
	[ZEN1] = { .zen = CPMU_AMD_ZEN1 },
	[ZEN2] = { .zen = CPMU_AMD_ZEN2 },
	[ZEN3] = { .zen = CPMU_AMD_ZEN3 },
	[ZEN4] = { .zen = CPMU_AMD_ZEN4 },
	[ZEN5] = { .zen = CPMU_AMD_ZEN5 },
	[ZEN6] = { .zen = CPMU_AMD_ZEN6 },
	[NEOVERSE] = { .kinds = { 1, { 0x414fd0c1 } },
		       .branches = CPMU_BRANCHES_ALL,
		       .lists = small_core_lists },
	[A53] = { .kinds = { 1, { 0x410fd034 } },
		  .branches = CPMU_BRANCHES_TAKEN,
		  .lists = small_core_lists },
	[A72] = { .kinds = { 1, { 0x410fd083 } },
		  .branches = CPMU_BRANCHES_NONE,
		  .lists = small_core_lists },
	[MIXED] = { .kinds = { 2, { 0x410fd034, 0x414fd0c1 } },
		    .branches = CPMU_BRANCHES_ALL,
		    .lists = small_core_lists },
};

#endif
