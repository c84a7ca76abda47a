// SPDX-License-Identifier: GPL-2.0-only
// with: driver/events/amd/encode.c driver/events/amd/events.c -lpfm
/* Our tables of Zen 1 to 4 against libpfm4's, which were made apart. */
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>

#include "aliases.h"
#include "amd_libpfm_names.h"
#include "driver/events/amd/table.h"

#define EVENT_BITS CPMU_AMD_CONFIG(0xfff, 0)
#define EVENT_AND_MASK_BITS CPMU_AMD_CONFIG(0xfff, 0xff)

static const char *their_pmu_name;

/* libpfm4's config for "EVENT[:MASK]...", or ABSENT. */
static u64 their_config(const char *event, const char *masks)
{
	u64 selector;
	pfm_pmu_encode_arg_t arg = { .codes = &selector,
				     .count = 1,
				     .size = sizeof(arg) };
	char text[256];

	snprintf(text, sizeof(text), "%s::%s%s%s", their_pmu_name, event,
		 masks ? ":" : "", masks ?: "");
	if (pfm_get_os_event_encoding(text, PFM_PLM3, PFM_OS_NONE, &arg))
		return ABSENT;
	return selector & EVENT_AND_MASK_BITS;
}

static pfm_event_info_t their_info(int index)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	assert_int_equal(pfm_get_event_info(index, PFM_OS_NONE, &info), 0);
	return info;
}

/* In its place in config, or 0 if the attribute is no mask. */
static u64 their_mask(int index, int attribute)
{
	pfm_event_attr_info_t attr = { .size = sizeof(attr) };

	assert_int_equal(pfm_get_event_attr_info(index, attribute, PFM_OS_NONE,
						 &attr),
			 0);
	return attr.type == PFM_ATTR_UMASK ? attr.code << 8 : 0;
}

static u64 with_all_masks(int index)
{
	pfm_event_info_t info = their_info(index);
	u64 config = CPMU_AMD_CONFIG(info.code, 0);

	for (int i = 0; i < info.nattrs; i++)
		config |= their_mask(index, i);
	return config;
}

/* ABSENT if this PMU lacks @event, and the bare number if it lacks @mask. */
static u64 encode_as_theirs(const char *event, const char *mask)
{
	char text[256];
	u64 config;
	int index;

	if (strchr(event, ':'))
		return their_config(event, NULL);
	snprintf(text, sizeof(text), "%s::%s", their_pmu_name, event);
	index = pfm_find_event(text);
	if (index < 0)
		return ABSENT;
	if (!mask || !strcmp(mask, "all"))
		return with_all_masks(index);

	config = their_config(event, mask);
	for (const struct translation *name = mask_names; name->ours; name++)
		if (config == ABSENT && !strcmp(name->ours, mask))
			config = their_config(event, name->theirs);
	return config == ABSENT ? with_all_masks(index) & EVENT_BITS : config;
}

static u64 translate(const char *our_name)
{
	char event[128], *mask = event;
	u64 config = ABSENT;

	snprintf(event, sizeof(event), "%s", our_name);
	strsep(&mask, ".");
	for (const struct translation *name = event_names; name->ours; name++)
		if (config == ABSENT && !strcmp(name->ours, event))
			config = encode_as_theirs(name->theirs, mask);
	return config;
}

/* The index of their event with this number, or -1. */
static int their_event(pfm_pmu_t pmu, u64 config)
{
	pfm_pmu_info_t info = { .size = sizeof(info) };

	assert_int_equal(pfm_get_pmu_info(pmu, &info), 0);
	for (int i = info.first_event; i >= 0; i = pfm_get_event_next(i))
		if (CPMU_AMD_CONFIG(their_info(i).code, 0) ==
		    (config & EVENT_BITS))
			return i;
	return -1;
}

/* perf names many sums of masks. libpfm4 must have this one under no name. */
static bool only_the_mask_is_absent(pfm_pmu_t pmu, u64 ours, u64 theirs)
{
	int index = their_event(pmu, ours);

	if (ours == theirs || theirs != (ours & EVENT_BITS))
		return false;
	for (int i = 0; i < their_info(index).nattrs; i++)
		if ((theirs | their_mask(index, i)) == ours)
			return false;
	return true;
}

static bool is_exception(enum cpmu_amd_generation generation, const char *name)
{
	for (const struct exception *entry = exceptions; entry->name; entry++)
		if (entry->generation == generation &&
		    !strcmp(entry->name, name))
			return true;
	return false;
}

static void compare(enum cpmu_amd_generation generation, pfm_pmu_t pmu,
		    const char *pmu_name)
{
	int agreed = 0, excepted = 0, absent = 0, wrong = 0;
	struct aliases aliases = {};

	their_pmu_name = pmu_name;
	assert_int_equal(setenv("LIBPFM_FORCE_PMU", pmu_name, 1), 0);
	assert_int_equal(pfm_initialize(), PFM_SUCCESS);
	cpmu_amd_walk_names(generation, collect_alias, &aliases);

	for (size_t i = aliases.count - count_prefixed(&aliases, "amd_");
	     i < aliases.count; i++) {
		const char *name = aliases.list[i].name + strlen("amd_");
		u64 ours = aliases.list[i].config, theirs = translate(name);
		bool excused = is_exception(generation, name);

		if ((theirs == ABSENT && their_event(pmu, ours) < 0) ||
		    (!excused && generation >= CPMU_AMD_ZEN3 &&
		     only_the_mask_is_absent(pmu, ours, theirs))) {
			absent++;
		} else if (ours == theirs && !excused) {
			agreed++;
		} else if (ours != theirs && excused &&
			   !((ours ^ theirs) & EVENT_BITS)) {
			excepted++;
		} else {
			print_error("%s: ours %#lx, theirs %#lx%s\n", name,
				    ours, theirs,
				    excused ? ", an exception" : "");
			wrong++;
		}
	}
	pfm_terminate();
	print_message("# %s: %d agree, %d exceptions, %d not in libpfm4\n",
		      pmu_name, agreed, excepted, absent);
	assert_int_equal(wrong, 0);
	assert_true(agreed > absent);
}

static void zen1_agrees_with_libpfm4(void **state)
{
	compare(CPMU_AMD_ZEN1, PFM_PMU_AMD64_FAM17H_ZEN1, "amd64_fam17h_zen1");
}

static void zen2_agrees_with_libpfm4(void **state)
{
	compare(CPMU_AMD_ZEN2, PFM_PMU_AMD64_FAM17H_ZEN2, "amd64_fam17h_zen2");
}

static void zen3_agrees_with_libpfm4(void **state)
{
	compare(CPMU_AMD_ZEN3, PFM_PMU_AMD64_FAM19H_ZEN3, "amd64_fam19h_zen3");
}

static void zen4_agrees_with_libpfm4(void **state)
{
	compare(CPMU_AMD_ZEN4, PFM_PMU_AMD64_FAM19H_ZEN4, "amd64_fam19h_zen4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(zen1_agrees_with_libpfm4),
		cmocka_unit_test(zen2_agrees_with_libpfm4),
		cmocka_unit_test(zen3_agrees_with_libpfm4),
		cmocka_unit_test(zen4_agrees_with_libpfm4),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
