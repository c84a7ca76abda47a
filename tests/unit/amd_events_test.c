// SPDX-License-Identifier: GPL-2.0-only
// with: driver/events/amd/encode.c driver/events/amd/events.c
/* The names of each Zen generation, and the rules of the tables. */
#include <strings.h>

#include "aliases.h"
#include "driver/events/amd/table.h"

struct row {
	const char *name;
	unsigned int event, umask, allowed, flags;
	const char *hwpmc, *description;
};

#define AMD_EVENT(...) { __VA_ARGS__ },

static const struct row zen1[] = {
#include "driver/events/amd/zen1.def"
	{}
};

static const struct row zen2[] = {
#include "driver/events/amd/zen2.def"
	{}
};

static const struct aliases *aliases_of(enum cpmu_amd_generation generation)
{
	static struct aliases aliases;

	aliases.count = 0;
	assert_int_equal(cpmu_amd_walk_names(generation, collect_alias,
					     &aliases),
			 0);
	return &aliases;
}

static void generic_names_suit_each_generation(void **state)
{
	static const struct {
		const char *name;
		u64 zen1, zen2_and_3, later;
	} expected[] = {
		{ "cycles", 0x76, 0x76, 0x76 },
		{ "instructions", 0xc0, 0xc0, 0xc0 },
		{ "branches", 0xc2, 0xc2, 0xc2 },
		{ "branch-misses", 0xc3, 0xc3, 0xc3 },
		{ "cache-references", 0xff60, 0xff60, 0xff60 },
		{ "cache-misses", 0x0964, 0x0964, 0x0964 },
		{ "stalled-cycles-frontend", 0x0287, 0xa9, 0xa9 },
		{ "stalled-cycles-backend", 0x0187, ABSENT, ABSENT },
		{ "ref-cycles", ABSENT, ABSENT, 0x100000120 },
	};

	for (int zen = CPMU_AMD_ZEN1; zen <= CPMU_AMD_LATER; zen++) {
		const struct aliases *aliases = aliases_of(zen);
		size_t present = 0;

		for (size_t i = 0; i < COUNT_OF(expected); i++) {
			u64 config = expected[i].later;

			if (zen == CPMU_AMD_ZEN1)
				config = expected[i].zen1;
			else if (zen < CPMU_AMD_ZEN4)
				config = expected[i].zen2_and_3;
			assert_int_equal(alias_config(aliases,
						      expected[i].name),
					 config);
			present += config != ABSENT;
		}
		assert_int_equal(aliases->count -
					 count_prefixed(aliases, "amd_"),
				 present);
	}
}

static void each_known_generation_has_vendor_names(void **state)
{
	static const size_t counts[] = { 0, 271, 199, 223, 336, 368, 424, 0 };

	for (int zen = CPMU_AMD_ZEN1; zen <= CPMU_AMD_LATER; zen++)
		assert_int_equal(count_prefixed(aliases_of(zen), "amd_"),
				 counts[zen]);
	assert_int_equal(cpmu_amd_generation(0x1b, 0), CPMU_AMD_LATER);
	assert_int_equal(aliases_of(CPMU_AMD_NOT_ZEN)->count, 0);
}

/* Zen 2 and Zen 5 moved the mask bits of these events. */
static void the_generation_chooses_the_table(void **state)
{
	const char *name = "amd_fp_retired_ser_ops.sse_bot_ret";

	assert_int_equal(alias_config(aliases_of(CPMU_AMD_ZEN1), name), 0x0105);
	assert_int_equal(alias_config(aliases_of(CPMU_AMD_ZEN2), name), 0x0805);

	name = "amd_ls_mab_alloc.all_allocations";
	assert_int_equal(alias_config(aliases_of(CPMU_AMD_ZEN4), name), 0x7f41);
	assert_int_equal(alias_config(aliases_of(CPMU_AMD_ZEN5), name), 0x0f41);
}

static void every_name_can_be_published_and_opened(void **state)
{
	for (int zen = CPMU_AMD_ZEN1; zen <= CPMU_AMD_LATER; zen++) {
		const struct aliases *aliases = aliases_of(zen);

		assert_fit_for_sysfs(aliases);
		for (size_t i = 0; i < aliases->count; i++)
			assert_int_equal(cpmu_amd_check(aliases->list[i].config),
					 0);
	}
}

static void an_error_ends_the_walk(void **state)
{
	/* Among the generic names, and among the vendor's. */
	for (int calls = 1; calls <= 20; calls++) {
		int left = calls;

		assert_int_equal(cpmu_amd_walk_names(calls % 2 ? CPMU_AMD_ZEN1 :
								 CPMU_AMD_ZEN4,
						     fail_in_time, &left),
				 -ENOMEM);
		assert_int_equal(left, 0);
	}
}

static bool is_mask(const struct row *row)
{
	return strchr(row->name, '.');
}

static void check_table(const struct row *table)
{
	for (const struct row *row = table; row->name; row++) {
		bool miscounts = row->event == 0x080 || row->event == 0x081;

		assert_in_range(row->event, row == table ? 0 : row[-1].event,
				0xffe);
		assert_in_range(row->allowed, 0, 0xff);
		assert_int_equal(row->umask & ~row->allowed, 0);
		if (row != table && row[-1].event == row->event && is_mask(row))
			assert_int_equal(row->allowed, row[-1].allowed);
		assert_int_equal(!!(row->flags & CPMU_AMD_MISCOUNTS),
				 miscounts);
		assert_in_range(strlen(row->description), 8, 64);
		assert_int_equal(!!strstr(row->description, "two counters"),
				 row->event == CPMU_AMD_FLOPS);
	}
}

static void rows_are_ordered_and_consistent(void **state)
{
	check_table(zen1);
	check_table(zen2);
}

/* cpmu takes hwpmc's names in any letter case. */
static void hwpmc_names_are_unambiguous(void **state)
{
	for (const struct row *row = zen1; row->name; row++) {
		for (const struct row *other = zen1; other < row; other++)
			if (row->hwpmc && other->hwpmc &&
			    is_mask(row) == is_mask(other) &&
			    !strcasecmp(row->hwpmc, other->hwpmc))
				fail_msg("%s appears twice", row->hwpmc);
	}
	for (const struct row *row = zen2; row->name; row++)
		assert_null(row->hwpmc);
}

/* Where Zen 2 changed a code, hwpmc's name for it must be refused there. */
static void moved_events_are_marked_as_zen1_only(void **state)
{
	for (const struct row *row = zen1; row->name; row++) {
		for (const struct row *later = zen2; later->name; later++) {
			if (!is_mask(row) || !row->hwpmc ||
			    strcmp(row->name, later->name) != 0)
				continue;
			if ((row->event != later->event ||
			     row->umask != later->umask) &&
			    !(row->flags & CPMU_AMD_ZEN1_ONLY))
				fail_msg("%s differs on Zen 2", row->name);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_names_suit_each_generation),
		cmocka_unit_test(each_known_generation_has_vendor_names),
		cmocka_unit_test(the_generation_chooses_the_table),
		cmocka_unit_test(every_name_can_be_published_and_opened),
		cmocka_unit_test(an_error_ends_the_walk),
		cmocka_unit_test(rows_are_ordered_and_consistent),
		cmocka_unit_test(hwpmc_names_are_unambiguous),
		cmocka_unit_test(moved_events_are_marked_as_zen1_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
