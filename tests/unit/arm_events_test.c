// SPDX-License-Identifier: GPL-2.0-only
// with: driver/events/arm/encode.c driver/events/arm/events.c
// with: driver/events/arm/kinds.c
/* The names of an Arm machine, whose cores may be of several types. */
#include "aliases.h"
#include "driver/events/arm/table.h"

#define BASICS (1ULL << 0x08 | 1ULL << 0x11)
#define PC_WRITE_RETIRED (1ULL << 0x0c)
#define BR_RETIRED (1ULL << (0x21 - 0x20))

/* These advertise the branch events as the real cores do, and little else. */
static const struct cpmu_arm_core a53 = { 1, { BASICS | PC_WRITE_RETIRED } };
static const struct cpmu_arm_core a72 = { 1, { BASICS } };
static const struct cpmu_arm_core a76 = { 4, { BASICS, BR_RETIRED } };
static const struct cpmu_arm_core both = { 6,
					   { BASICS | PC_WRITE_RETIRED,
					     BR_RETIRED } };

static const struct cpmu_arm_core everything = { 6, { ~0ULL, ~0ULL } };

static struct cpmu_arm_machine machine;
static struct aliases aliases;

static void probe(const struct cpmu_arm_core *first,
		  const struct cpmu_arm_core *second)
{
	machine = (struct cpmu_arm_machine){};
	cpmu_arm_add_core(&machine, first);
	cpmu_arm_add_core(&machine, second);
	aliases.count = 0;
	assert_int_equal(cpmu_arm_walk_names(&machine, collect_alias, &aliases),
			 0);
	assert_fit_for_sysfs(&aliases);
}

/* Whichever core comes online first. */
static void assert_branches(const struct cpmu_arm_core *one,
			    const struct cpmu_arm_core *other,
			    enum cpmu_branches meaning, u64 event)
{
	for (int swap = 0; swap < 2; swap++) {
		probe(swap ? other : one, swap ? one : other);
		assert_int_equal(cpmu_arm_branches(&machine), meaning);
		assert_int_equal(alias_config(&aliases, "branches"), event);
	}
}

static void branches_are_all_where_the_core_can(void **state)
{
	assert_branches(&a76, &a76, CPMU_BRANCHES_ALL, 0x21);
	assert_branches(&both, &both, CPMU_BRANCHES_ALL, 0x21);
}

static void branches_fall_back_to_the_taken_ones(void **state)
{
	assert_branches(&a53, &a53, CPMU_BRANCHES_TAKEN, 0x0c);
}

static void branches_are_absent_without_either_event(void **state)
{
	assert_branches(&a72, &a72, CPMU_BRANCHES_NONE, ABSENT);
}

static void big_and_little_cores_agree_on_branches(void **state)
{
	assert_branches(&a53, &both, CPMU_BRANCHES_TAKEN, 0x0c);
	assert_branches(&a76, &both, CPMU_BRANCHES_ALL, 0x21);
	/* With no event in common, one type's is better than none. */
	assert_branches(&a53, &a72, CPMU_BRANCHES_TAKEN, 0x0c);
	assert_branches(&a53, &a76, CPMU_BRANCHES_ALL, 0x21);
}

/* The core that lacks it refuses it, so time there is not running time. */
static void an_event_of_one_core_type_counts_only_there(void **state)
{
	probe(&a53, &a76);
	assert_int_equal(alias_config(&aliases, "arm_br_retired"), 0x21);
	assert_int_equal(cpmu_arm_check(&machine.some, 0x21), 0);
	assert_int_equal(cpmu_arm_check(&machine.every, 0x21), -EOPNOTSUPP);
	assert_int_equal(cpmu_arm_check(&a76, 0x21), 0);
	assert_int_equal(cpmu_arm_check(&a53, 0x21), -EOPNOTSUPP);
	assert_int_equal(cpmu_arm_check(&machine.every, 0x08), 0);
}

static void the_machine_keeps_its_oldest_and_newest_version(void **state)
{
	for (int swap = 0; swap < 2; swap++) {
		probe(swap ? &a53 : &both, swap ? &both : &a53);
		assert_int_equal(cpmu_arm_width(&machine.every), 32);
		assert_int_equal(cpmu_arm_width(&machine.some), 64);
	}
}

static void a_core_without_pmuv3_has_no_say(void **state)
{
	const struct cpmu_arm_core vendor = { 0xf, { ~0ULL, ~0ULL } };

	assert_branches(&vendor, &a53, CPMU_BRANCHES_TAKEN, 0x0c);
	assert_string_equal(cpmu_arm_version_name(&machine.some), "pmuv3");
	probe(&vendor, &vendor);
	assert_int_equal(aliases.count, 0);
}

static void only_advertised_events_have_names(void **state)
{
	probe(&a72, &a72);
	assert_int_equal(aliases.count, 4);
	assert_int_equal(alias_config(&aliases, "cycles"), 0x11);
	assert_int_equal(alias_config(&aliases, "instructions"), 0x08);
	assert_int_equal(alias_config(&aliases, "arm_cpu_cycles"), 0x11);
	assert_int_equal(alias_config(&aliases, "arm_inst_retired"), 0x08);
}

static void generic_names_are_those_of_perf(void **state)
{
	static const struct cpmu_alias expected[] = {
		{ "cycles", 0x11 },
		{ "instructions", 0x08 },
		{ "branches", 0x21 },
		{ "branch-misses", 0x10 },
		{ "cache-references", 0x04 },
		{ "cache-misses", 0x03 },
		{ "bus-cycles", 0x1d },
		{ "stalled-cycles-frontend", 0x23 },
		{ "stalled-cycles-backend", 0x24 },
	};

	probe(&everything, &everything);
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(alias_config(&aliases, expected[i].name),
				 expected[i].config);
	assert_int_equal(aliases.count - count_prefixed(&aliases, "arm_"),
			 COUNT_OF(expected));
}

static void every_common_event_but_chain_has_one_name(void **state)
{
	probe(&everything, &everything);
	assert_int_equal(count_prefixed(&aliases, "arm_"), 91);
	assert_int_equal(alias_config(&aliases, "arm_chain"), ABSENT);
	for (size_t i = aliases.count - 90; i < aliases.count; i++)
		assert_true(aliases.list[i - 1].config <
			    aliases.list[i].config);

	/* A name that PMCEID cannot advertise would be on every machine. */
	probe(&(struct cpmu_arm_core){ 6 }, &(struct cpmu_arm_core){ 6 });
	assert_int_equal(aliases.count, 0);
}

static struct cpmu_arm_core core_with(u32 midr)
{
	return (struct cpmu_arm_core){ .version = 6, .midr = midr };
}

static void probe_midrs(u32 one, u32 other)
{
	struct cpmu_arm_core first = core_with(one), second = core_with(other);

	probe(&first, &second);
}

static void the_midr_chooses_a_cores_own_events(void **state)
{
	static const struct {
		u32 midr;
		size_t count;
	} cores[] = {
		{ 0x410fd034, 30 }, { 0x412fd050, 63 },	 { 0x411fd070, 59 },
		{ 0x410fd083, 59 }, { 0x414fd0b1, 65 },	 { 0x413fd0c1, 64 },
		{ 0x410fd493, 82 }, { 0x410fd8e0, 119 }, { 0x411fd401, 74 },
		{ 0x410fd4f1, 82 }, { 0x410fd841, 178 }, { 0xc00fac30, 153 },
		{ 0x510fd0c0, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(cores); i++) {
		probe_midrs(cores[i].midr, cores[i].midr);
		assert_int_equal(aliases.count, cores[i].count);
		for (size_t j = 0; j < aliases.count; j++)
			assert_int_equal(cpmu_arm_check(&machine.some,
							aliases.list[j].config),
					 0);
		/* probe() also sees to it that no name comes twice. */
		for (size_t j = 0; j < i; j++)
			probe_midrs(cores[i].midr, cores[j].midr);
	}
}

/* Event 0xc0 has a meaning on both, and not the same. */
static void a_name_counts_only_on_its_kinds(void **state)
{
	struct cpmu_arm_core first = core_with(0x410fd034);
	struct cpmu_arm_core second = core_with(0x412fd050);
	struct cpmu_arm_core late = core_with(0x414fd0b1);

	probe(&first, &second);
	assert_int_equal(alias_config(&aliases, "arm_exc_irq"), 0x86);
	assert_int_equal(alias_config(&aliases, "arm_ext_mem_req"), 0x100c0);
	assert_int_equal(alias_config(&aliases,
				      "arm_l3d_cache_refill_prefetch"),
			 0x200c0);
	assert_int_equal(cpmu_arm_check_on(&machine, NULL, 0x200c0), 0);
	assert_int_equal(cpmu_arm_check_on(&machine, &second, 0x200c0), 0);
	assert_int_equal(cpmu_arm_check_on(&machine, &first, 0x200c0),
			 -EOPNOTSUPP);
	assert_int_equal(cpmu_arm_check_on(&machine, &late, 0x300c0),
			 -EOPNOTSUPP);
	assert_int_equal(cpmu_arm_check_on(&machine, &first, 0xc0), 0);
	assert_int_equal(cpmu_arm_selector(0x200c0, 0, false),
			 cpmu_arm_selector(0xc0, 0, false));

	assert_int_equal(cpmu_arm_check_on(&machine, NULL, 0x400c0), -EINVAL);
	assert_int_equal(cpmu_arm_check_on(&machine, NULL, 0x10011), -EINVAL);
	probe(&first, &first);
	assert_int_equal(cpmu_arm_check_on(&machine, NULL, 0x100c0), -EINVAL);
}

static void a_ninth_kind_gets_no_name_of_the_others(void **state)
{
	struct cpmu_arm_core core;

	machine = (struct cpmu_arm_machine){};
	for (u32 i = 0; i <= CPMU_ARM_MAX_KINDS; i++) {
		core = core_with(i < CPMU_ARM_MAX_KINDS ? 0x410fd030 + i :
							  0x410fd050);
		cpmu_arm_add_core(&machine, &core);
	}
	aliases.count = 0;
	cpmu_arm_walk_names(&machine, collect_alias, &aliases);
	assert_int_equal(cpmu_arm_check_on(&machine, &core,
					   alias_config(&aliases,
							"arm_ext_mem_req")),
			 -EOPNOTSUPP);
}

static void an_error_ends_the_walk(void **state)
{
	struct cpmu_arm_core known = core_with(0x410fd034);

	probe(&everything, &known);
	for (size_t calls = 1; calls <= aliases.count; calls++) {
		int left = calls;

		assert_int_equal(cpmu_arm_walk_names(&machine, fail_in_time,
						     &left),
				 -ENOMEM);
		assert_int_equal(left, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(branches_are_all_where_the_core_can),
		cmocka_unit_test(branches_fall_back_to_the_taken_ones),
		cmocka_unit_test(branches_are_absent_without_either_event),
		cmocka_unit_test(big_and_little_cores_agree_on_branches),
		cmocka_unit_test(an_event_of_one_core_type_counts_only_there),
		cmocka_unit_test(
			the_machine_keeps_its_oldest_and_newest_version),
		cmocka_unit_test(a_core_without_pmuv3_has_no_say),
		cmocka_unit_test(only_advertised_events_have_names),
		cmocka_unit_test(generic_names_are_those_of_perf),
		cmocka_unit_test(every_common_event_but_chain_has_one_name),
		cmocka_unit_test(the_midr_chooses_a_cores_own_events),
		cmocka_unit_test(a_name_counts_only_on_its_kinds),
		cmocka_unit_test(a_ninth_kind_gets_no_name_of_the_others),
		cmocka_unit_test(an_error_ends_the_walk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
