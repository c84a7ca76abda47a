// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* AMD Zen: the names that each generation gets in sysfs. */
#include "table.h"

struct generic_name {
	struct cpmu_alias alias;
	enum cpmu_amd_generation first, last;
};

#define AMD_GENERIC(name, first, last, event, umask, description) \
	{ { name, CPMU_AMD_CONFIG(event, umask) }, first, last },

#define AMD_EVENT(name, event, umask, allowed, flags, hwpmc, description) \
	{ CPMU_AMD_PREFIX name, CPMU_AMD_CONFIG(event, umask) },

static const struct generic_name generic_names[] = {
#include "generic.def"
	{}
};

static const struct cpmu_alias zen1_names[] = {
#include "zen1.def"
	{}
};

static const struct cpmu_alias zen2_names[] = {
#include "zen2.def"
	{}
};

/* Later generations gave many of these numbers another meaning. */
static const struct cpmu_alias *
vendor_names(enum cpmu_amd_generation generation)
{
	switch (generation) {
	case CPMU_AMD_ZEN1:
		return zen1_names;
	case CPMU_AMD_ZEN2:
		return zen2_names;
	default:
		return NULL;
	}
}

int cpmu_amd_walk_names(enum cpmu_amd_generation generation, cpmu_alias_fn fn,
			void *data)
{
	const struct cpmu_alias *vendor = vendor_names(generation);
	const struct generic_name *generic;
	int ret = 0;

	for (generic = generic_names; generic->alias.name && !ret; generic++) {
		if (generation >= generic->first && generation <= generic->last)
			ret = fn(&generic->alias, data);
	}
	for (; vendor && vendor->name && !ret; vendor++)
		ret = fn(vendor, data);
	return ret;
}
