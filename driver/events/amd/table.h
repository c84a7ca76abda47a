/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The columns of the AMD event tables. To read a table, define its macro and
 * include the file. A column that the macro drops costs nothing.
 *
 * zen1.def and zen2.def, in the order of the event numbers:
 *
 *   AMD_EVENT(name, event, umask, allowed, flags, hwpmc, description)
 *
 *   name     without CPMU_AMD_PREFIX. "a.b" is a unit mask of the event "a".
 *   umask    what the name selects
 *   allowed  every unit mask bit that the table knows for this event
 *   flags    enum cpmu_amd_flag
 *   hwpmc    FreeBSD hwpmc's name, or NULL: a mask's if the name has a dot,
 *            else an event's. EX_TAGGED_IBSOPS is both. hwpmc knows only
 *            Zen 1, so the column is NULL throughout zen2.def.
 *
 * imported.def, perf's names from Zen 3 on, with a row for each code of a name:
 *
 *   AMD_IMPORTED(name, event, umask, models)
 *
 *   models   the generations of models.h in which the name has this code
 *
 * generic.def, where a name has at most one row for each generation:
 *
 *   AMD_GENERIC(name, first, last, event, umask, description)
 *
 *   first, last  enum cpmu_amd_generation, inclusive
 */
#ifndef CPMU_AMD_TABLE_H
#define CPMU_AMD_TABLE_H

#include "encode.h"

#define CPMU_AMD_PREFIX "amd_"

/* config, with bits 11:8 of the event number in bits 35:32 */
#define CPMU_AMD_CONFIG(event, umask) \
	((0xffULL & (event)) | (0xf00ULL & (event)) << 24 | (u64)(umask) << 8)

enum cpmu_amd_flag {
	/* Only hwpmc lists it for Family 17h. */
	CPMU_AMD_UNCONFIRMED = 1 << 0,
	/* The hardware is known to count it wrongly. */
	CPMU_AMD_MISCOUNTS = 1 << 1,
	/* On Zen 2 these codes mean something else, or are not listed. */
	CPMU_AMD_ZEN1_ONLY = 1 << 2,
};

#endif /* CPMU_AMD_TABLE_H */
