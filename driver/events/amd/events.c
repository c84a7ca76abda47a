// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* AMD Zen: the names that each generation gets in sysfs. */
#include "models.h"
#include "table.h"

struct generic_name {
	struct cpmu_alias alias;
	enum cpmu_amd_generation first, last;
};

struct imported_name {
	const char *name;
	u16 event;
	u8 umask, models;
};

#define AMD_GENERIC(name, first, last, event, umask, description) \
	{ { name, CPMU_AMD_CONFIG(event, umask) }, first, last },

#define AMD_EVENT(name, event, umask, allowed, flags, hwpmc, description) \
	{ CPMU_AMD_PREFIX name, CPMU_AMD_CONFIG(event, umask) },

#define AMD_IMPORTED(name, event, umask, models) \
	{ CPMU_AMD_PREFIX name, event, umask, models },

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

static const struct imported_name imported_names[] = {
#include "imported.def"
	{}
};

static const struct cpmu_alias *
family_17h_names(enum cpmu_amd_generation generation)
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
	const struct cpmu_alias *vendor = family_17h_names(generation);
	const struct generic_name *generic;
	const struct imported_name *row;
	int ret = 0;

	for (generic = generic_names; generic->alias.name && !ret; generic++) {
		if (generation >= generic->first && generation <= generic->last)
			ret = fn(&generic->alias, data);
	}
	for (; vendor && vendor->name && !ret; vendor++)
		ret = fn(vendor, data);
	for (row = imported_names; row->name && !ret; row++) {
		struct cpmu_alias alias = {
			row->name, CPMU_AMD_CONFIG(row->event, row->umask)
		};

		if (row->models & BIT_ULL(generation))
			ret = fn(&alias, data);
	}
	return ret;
}
