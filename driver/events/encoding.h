/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The terms in which every back end's encoder describes an event. */
#ifndef CPMU_EVENTS_ENCODING_H
#define CPMU_EVENTS_ENCODING_H

#include "types.h"

/* The kinds of counter. */
enum cpmu_kind {
	CPMU_KIND_GENERAL,
	CPMU_KIND_CYCLES, /* Arm's cycle counter */
	CPMU_KIND_PAIR, /* AMD's even/odd Merge pair */
	CPMU_NR_KINDS,
};

/* Where an event does not count: perf_event_attr's exclude bits. */
enum cpmu_exclude {
	CPMU_EXCLUDE_USER = 1 << 0,
	CPMU_EXCLUDE_KERNEL = 1 << 1,
	CPMU_EXCLUDE_HV = 1 << 2,
	CPMU_EXCLUDE_HOST = 1 << 3,
	CPMU_EXCLUDE_GUEST = 1 << 4,
};

/* What the generic name "branches" counts. */
enum cpmu_branches {
	CPMU_BRANCHES_NONE,
	CPMU_BRANCHES_TAKEN,
	CPMU_BRANCHES_ALL,
};

/* A file in sysfs events/. A vendor name carries its prefix. */
struct cpmu_alias {
	const char *name;
	u64 config;
};

/* Called for each alias. A nonzero result ends the walk and is passed on. */
typedef int (*cpmu_alias_fn)(const struct cpmu_alias *alias, void *data);

#endif /* CPMU_EVENTS_ENCODING_H */
