/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts of each status, as the library would give them. */
#ifndef TESTS_UNIT_VALUES_H
#define TESTS_UNIT_VALUES_H

#include "tools/lib/cpmu.h"

static inline struct cpmu_value exact(uint64_t count)
{
	return (struct cpmu_value){ .name = "input",
				    .status = CPMU_EXACT,
				    .has_count = true,
				    .count = count,
				    .raw = count };
}

static inline struct cpmu_value between(uint64_t low, uint64_t high)
{
	struct cpmu_value value = exact(low + (high - low) / 2);

	value.status = CPMU_ESTIMATED;
	value.has_interval = true;
	value.raw = low;
	value.low = low;
	value.high = high;
	value.sketch.down = (double)(value.count - low);
	value.sketch.up = (double)(high - value.count);
	return value;
}

static inline struct cpmu_value absent(enum cpmu_status status)
{
	return (struct cpmu_value){ .name = "input",
				    .status = status,
				    .reason = "why" };
}

static inline struct cpmu_value incomplete(uint64_t count)
{
	struct cpmu_value value = exact(count);

	value.name = "part";
	value.status = CPMU_ESTIMATED;
	value.incomplete = true;
	value.reason = "incomplete: why";
	return value;
}

static inline struct cpmu_value unjudged(uint64_t count)
{
	struct cpmu_value value = exact(count);

	value.status = CPMU_ESTIMATED;
	value.reason = "too few";
	return value;
}

#endif
