// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Arm PMUv3: the names that a machine gets in sysfs. */
#include "models.h"
#include "table.h"

struct imported_name {
	const char *name;
	u16 event, models;
};

#define ARM_GENERIC(name, event, description) { name, event },
#define ARM_EVENT(name, event, description) { CPMU_ARM_PREFIX name, event },
#define ARM_IMPORTED(name, event, models) \
	{ CPMU_ARM_PREFIX name, event, models },

static const struct cpmu_alias generic_names[] = {
#include "generic.def"
	{}
};

static const struct cpmu_alias vendor_names[] = {
#include "common.def"
	{}
};

static const struct imported_name imported_names[] = {
#include "imported.def"
	{}
};

static enum cpmu_branches core_branches(const struct cpmu_arm_core *core)
{
	if (!cpmu_arm_check(core, CPMU_ARM_BR_RETIRED))
		return CPMU_BRANCHES_ALL;
	if (!cpmu_arm_check(core, CPMU_ARM_PC_WRITE_RETIRED))
		return CPMU_BRANCHES_TAKEN;
	return CPMU_BRANCHES_NONE;
}

enum cpmu_branches cpmu_arm_branches(const struct cpmu_arm_machine *machine)
{
	enum cpmu_branches branches = core_branches(&machine->every);

	if (branches == CPMU_BRANCHES_NONE)
		return core_branches(&machine->some);
	return branches;
}

/* Of the two rows for "branches", at most one applies. */
static bool generic_applies(const struct cpmu_arm_machine *machine, u64 event)
{
	switch (event) {
	case CPMU_ARM_BR_RETIRED:
		return cpmu_arm_branches(machine) == CPMU_BRANCHES_ALL;
	case CPMU_ARM_PC_WRITE_RETIRED:
		return cpmu_arm_branches(machine) == CPMU_BRANCHES_TAKEN;
	default:
		return !cpmu_arm_check(&machine->some, event);
	}
}

/* Where two kinds of core have one name for two numbers, the lower keeps it. */
static int walk_imported(const struct cpmu_arm_machine *machine,
			 cpmu_alias_fn fn, void *data)
{
	const struct imported_name *row;
	struct cpmu_alias alias = { "" };
	int ret = 0;

	for (row = imported_names; row->name && !ret; row++) {
		u64 config = cpmu_arm_config_on(&machine->kinds, row->models,
						row->event);

		if (!config || !strcmp(row->name, alias.name))
			continue;
		alias = (struct cpmu_alias){ row->name, config };
		ret = fn(&alias, data);
	}
	return ret;
}

int cpmu_arm_walk_names(const struct cpmu_arm_machine *machine,
			cpmu_alias_fn fn, void *data)
{
	const struct cpmu_alias *alias;
	int ret = 0;

	for (alias = generic_names; alias->name && !ret; alias++) {
		if (generic_applies(machine, alias->config))
			ret = fn(alias, data);
	}
	for (alias = vendor_names; alias->name && !ret; alias++) {
		if (!cpmu_arm_check(&machine->some, alias->config))
			ret = fn(alias, data);
	}
	return ret ? ret : walk_imported(machine, fn, data);
}
