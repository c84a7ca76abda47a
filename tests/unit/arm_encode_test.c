// SPDX-License-Identifier: GPL-2.0-only
// with: driver/events/arm/encode.c driver/events/arm/kinds.c
/* Arm's ID registers and PMEVTYPER, against the registers' layouts. */
#include "aliases.h"
#include "driver/events/arm/table.h"

static void versions_have_their_names_and_widths(void **state)
{
	static const struct {
		unsigned int version, width;
		const char *name;
	} versions[] = {
		{ 0x1, 32, "pmuv3" },	{ 0x4, 32, "pmuv3p1" },
		{ 0x5, 32, "pmuv3p4" }, { 0x6, 64, "pmuv3p5" },
		{ 0x7, 64, "pmuv3p7" }, { 0x8, 64, "pmuv3p8" },
		{ 0x9, 64, "pmuv3p9" }, { 0xe, 64, "pmuv3p9" },
	};

	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		struct cpmu_arm_core core = { .version = versions[i].version };

		assert_string_equal(cpmu_arm_version_name(&core),
				    versions[i].name);
		assert_int_equal(cpmu_arm_width(&core), versions[i].width);
	}
}

static void no_pmu_and_a_vendors_own_count_nothing(void **state)
{
	for (unsigned int version = 0; version <= 0xf; version += 0xf) {
		struct cpmu_arm_core core = { version, { ~0ULL, ~0ULL } };

		assert_null(cpmu_arm_version_name(&core));
		assert_int_equal(cpmu_arm_check(&core, 0x11), -EOPNOTSUPP);
	}
}

static void chain_and_reserved_bits_are_refused(void **state)
{
	struct cpmu_arm_core core = { 6, { ~0ULL, ~0ULL } };

	assert_int_equal(cpmu_arm_check(&core, 0x1e), -EINVAL);
	for (int bit = 0; bit < 64; bit++)
		assert_int_equal(cpmu_arm_check(&core, 1ULL << bit),
				 bit < 16 ? 0 : -EINVAL);
}

static void plain_v3_has_ten_bit_numbers(void **state)
{
	struct cpmu_arm_core core = { .version = 1 };

	assert_int_equal(cpmu_arm_check(&core, 0x3ff), 0);
	assert_int_equal(cpmu_arm_check(&core, 0x400), -EOPNOTSUPP);
	/* It would be taken for CHAIN. */
	assert_int_equal(cpmu_arm_check(&core, 0x41e), -EOPNOTSUPP);
	core.version = 4;
	assert_int_equal(cpmu_arm_check(&core, 0x400), 0);
}

static void each_pmceid_bit_stands_for_one_event(void **state)
{
	static const u64 first_event[] = { 0x0000, 0x4000, 0x0020, 0x4020 };

	for (int bit = 0; bit < 128; bit++) {
		struct cpmu_arm_core core = { 6, { ~0ULL, ~0ULL } };
		u64 missing = first_event[bit / 32] + bit % 32;

		core.pmceid[bit / 64] &= ~(1ULL << bit % 64);
		for (u64 event = 0; event <= 0xffff; event++) {
			int expected = event == missing ? -EOPNOTSUPP : 0;

			if (event != 0x1e &&
			    cpmu_arm_check(&core, event) != expected)
				fail_msg("PMCEID bit %d, event %#x", bit,
					 (unsigned int)event);
		}
	}
}

#define P (1ULL << 31) /* skip EL1 */
#define U (1ULL << 30) /* skip EL0 */
#define NSH (1ULL << 27) /* count EL2 */

static void filters_follow_the_kernels_exception_level(void **state)
{
	static const struct {
		unsigned int exclude;
		u64 at_el1, at_el2;
	} filters[] = {
		{ 0, NSH, NSH },
		{ CPMU_EXCLUDE_USER, U | NSH, U | NSH },
		{ CPMU_EXCLUDE_KERNEL, P | NSH, P },
		{ CPMU_EXCLUDE_HV, 0, NSH },
		{ CPMU_EXCLUDE_HOST, 0, U },
		{ CPMU_EXCLUDE_GUEST, NSH, P | NSH },
		/* perf's :u, :k and :h, with its default of exclude_guest */
		{ CPMU_EXCLUDE_KERNEL | CPMU_EXCLUDE_HV | CPMU_EXCLUDE_GUEST, P,
		  P },
		{ CPMU_EXCLUDE_USER | CPMU_EXCLUDE_HV | CPMU_EXCLUDE_GUEST, U,
		  U | P | NSH },
		{ CPMU_EXCLUDE_USER | CPMU_EXCLUDE_KERNEL | CPMU_EXCLUDE_GUEST,
		  U | P | NSH, U | P },
	};

	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		unsigned int exclude = filters[i].exclude;

		assert_int_equal(cpmu_arm_selector(0x4021, exclude, false),
				 0x4021 | filters[i].at_el1);
		assert_int_equal(cpmu_arm_selector(0x4021, exclude, true),
				 0x4021 | filters[i].at_el2);
	}
	assert_int_equal(cpmu_arm_selector(UINT64_MAX, CPMU_EXCLUDE_HV, false),
			 0xffff);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(versions_have_their_names_and_widths),
		cmocka_unit_test(no_pmu_and_a_vendors_own_count_nothing),
		cmocka_unit_test(chain_and_reserved_bits_are_refused),
		cmocka_unit_test(plain_v3_has_ten_bit_numbers),
		cmocka_unit_test(each_pmceid_bit_stands_for_one_event),
		cmocka_unit_test(filters_follow_the_kernels_exception_level),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
