/* SPDX-License-Identifier: GPL-2.0-only */
/* Collects the names that a back end would publish in sysfs. */
#ifndef TESTS_UNIT_ALIASES_H
#define TESTS_UNIT_ALIASES_H

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "driver/events/encoding.h"

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ABSENT UINT64_MAX

struct aliases {
	size_t count;
	struct cpmu_alias list[512];
};

/* A cpmu_alias_fn. */
static inline int collect_alias(const struct cpmu_alias *alias, void *data)
{
	struct aliases *aliases = data;

	assert_true(aliases->count < COUNT_OF(aliases->list));
	aliases->list[aliases->count++] = *alias;
	return 0;
}

/* A cpmu_alias_fn that fails when the int at @data has counted down to 0. */
static inline int fail_in_time(const struct cpmu_alias *alias, void *data)
{
	return --*(int *)data ? 0 : -ENOMEM;
}

static inline u64 alias_config(const struct aliases *aliases, const char *name)
{
	for (size_t i = 0; i < aliases->count; i++)
		if (!strcmp(aliases->list[i].name, name))
			return aliases->list[i].config;
	return ABSENT;
}

static inline size_t count_prefixed(const struct aliases *aliases,
				    const char *prefix)
{
	size_t count = 0;

	for (size_t i = 0; i < aliases->count; i++)
		count += !strncmp(aliases->list[i].name, prefix,
				  strlen(prefix));
	return count;
}

/* sysfs warns of a duplicate, and perf reserves some endings for metadata. */
static inline void assert_fit_for_sysfs(const struct aliases *aliases)
{
	static const char legal[] = "abcdefghijklmnopqrstuvwxyz0123456789_.-";
	static const char *const reserved[] = { ".scale", ".unit", ".snapshot",
						".per-pkg" };

	for (size_t i = 0; i < aliases->count; i++) {
		const char *name = aliases->list[i].name;
		const char *ending = strrchr(name, '.');

		assert_string_equal(name + strspn(name, legal), "");
		for (size_t j = 0; ending && j < COUNT_OF(reserved); j++)
			assert_string_not_equal(ending, reserved[j]);
		for (size_t j = 0; j < i; j++)
			assert_string_not_equal(name, aliases->list[j].name);
	}
}

#endif
