// SPDX-License-Identifier: GPL-2.0-only
// with: driver/events/amd/encode.c
/* AMD's generations, and PERF_CTL against the register's layout. */
#include "aliases.h"
#include "driver/events/amd/table.h"

#define USER_BITS 0x0000000fff84ffffULL

static void models_belong_to_their_generation(void **state)
{
	static const struct {
		unsigned int family, first, last;
		const char *name;
	} ranges[] = {
		{ 0x17, 0x00, 0x2f, "zen1" }, { 0x17, 0x50, 0x5f, "zen1" },
		{ 0x17, 0x30, 0x4f, "zen2" }, { 0x17, 0x60, 0xaf, "zen2" },
		{ 0x18, 0x00, 0xff, "zen1" }, { 0x19, 0x00, 0x0f, "zen3" },
		{ 0x19, 0x20, 0x5f, "zen3" }, { 0x19, 0x10, 0x1f, "zen4" },
		{ 0x19, 0x60, 0xaf, "zen4" }, { 0x1a, 0x00, 0x2f, "zen5" },
		{ 0x1a, 0x40, 0x4f, "zen5" }, { 0x1a, 0x60, 0x7f, "zen5" },
		{ 0x1a, 0xd0, 0xd7, "zen5" }, { 0x1a, 0x50, 0x5f, "zen6" },
		{ 0x1a, 0x80, 0xcf, "zen6" }, { 0x1a, 0xd8, 0xef, "zen6" },
		{ 0x1b, 0x00, 0xff, "zen6" },
	};

	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		for (unsigned int model = ranges[i].first;
		     model <= ranges[i].last; model++) {
			enum cpmu_amd_generation generation =
				cpmu_amd_generation(ranges[i].family, model);

			assert_string_equal(cpmu_amd_generation_name(generation),
					    ranges[i].name);
		}
	}
}

static void older_families_are_not_zen(void **state)
{
	for (unsigned int family = 0; family < 0x17; family++)
		assert_int_equal(cpmu_amd_generation(family, 1),
				 CPMU_AMD_NOT_ZEN);
	assert_null(cpmu_amd_generation_name(CPMU_AMD_NOT_ZEN));
}

static void event_numbers_have_twelve_bits(void **state)
{
	assert_int_equal(CPMU_AMD_CONFIG(0x1d0, 0x00), 0x1000000d0);
	assert_int_equal(CPMU_AMD_CONFIG(0x28a, 0x03), 0x20000038a);
	assert_int_equal(CPMU_AMD_CONFIG(0xfff, 0xff), 0xf0000ffff);
}

static void only_the_users_bits_are_accepted(void **state)
{
	for (int bit = 0; bit < 64; bit++)
		assert_int_equal(cpmu_amd_check(1ULL << bit),
				 USER_BITS >> bit & 1 ? 0 : -EINVAL);
}

/* Whatever the unit mask and the qualifiers are. */
static void merge_is_refused_and_flops_need_a_pair(void **state)
{
	static const u64 qualifiers[] = { 0, 0xff00, 0xff84ff00 };

	for (unsigned int event = 0; event <= 0xfff; event++) {
		for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
			u64 config = CPMU_AMD_CONFIG(event, 0) | qualifiers[i];

			assert_int_equal(cpmu_amd_check(config),
					 event == 0xfff ? -EINVAL : 0);
			assert_int_equal(cpmu_amd_kind(config),
					 event == 0x003 ? CPMU_KIND_PAIR :
							  CPMU_KIND_GENERAL);
		}
	}
}

static void selectors_are_as_documented(void **state)
{
	/* event=0x1d0,umask=0x12,cmask=2,edge,inv */
	assert_int_equal(cpmu_amd_selector(0x1028412d0, 0), 0x1029712d0);
	assert_int_equal(cpmu_amd_selector(UINT64_MAX, 0),
			 USER_BITS | 0x130000);
}

/* As the hardware reads the filters: both mode bits together mean neither. */
static bool counts(u64 selector, bool kernel, bool guest)
{
	bool guest_only = selector >> 40 & 1, host_only = selector >> 41 & 1;

	if (guest_only != host_only && guest != guest_only)
		return false;
	return selector >> (kernel ? 17 : 16) & 1;
}

static void filters_count_all_that_is_not_excluded(void **state)
{
	for (unsigned int exclude = 0; exclude < 32; exclude++) {
		u64 selector = cpmu_amd_selector(0xc0, exclude);

		for (int mode = 0; mode < 4; mode++) {
			bool kernel = mode & 1, guest = mode & 2;
			unsigned int level = kernel ? CPMU_EXCLUDE_KERNEL :
						      CPMU_EXCLUDE_USER;
			unsigned int side = guest ? CPMU_EXCLUDE_GUEST :
						    CPMU_EXCLUDE_HOST;

			assert_int_equal(counts(selector, kernel, guest),
					 !(exclude & (level | side)));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(models_belong_to_their_generation),
		cmocka_unit_test(older_families_are_not_zen),
		cmocka_unit_test(event_numbers_have_twelve_bits),
		cmocka_unit_test(only_the_users_bits_are_accepted),
		cmocka_unit_test(merge_is_refused_and_flops_need_a_pair),
		cmocka_unit_test(selectors_are_as_documented),
		cmocka_unit_test(filters_count_all_that_is_not_excluded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
