// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c
// with: driver/events/arm/kinds.c
/* libcpmu's event strings. */
#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "machines.h"
#include "tools/lib/catalog.h"
#include "tools/lib/parse.h"

#include <cmocka.h>

/* The result lasts until the next call. */
static const struct cpmu_event *parse(enum machine machine, const char *text,
				      size_t count)
{
	static struct cpmu_event_list list;
	struct cpmu_error error;

	cpmu_event_list_free(&list);
	if (cpmu_parse(&machines[machine], text, &list, &error))
		fail_msg("'%s': %s", text, error.text);
	assert_int_equal(list.count, count);
	return list.events;
}

static void expect_config(enum machine machine, const char *text,
			  uint64_t config)
{
	const struct cpmu_event *event = parse(machine, text, 1);

	if (event->absent || event->software || event->config != config)
		fail_msg("'%s' is 0x%lx (%s), not 0x%lx", text, event->config,
			 event->absent ? event->absent : "present", config);
}

static void expect_in(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("no '%s' in '%s'", part, text ? text : "nothing");
}

static void expect_error(enum machine machine, const char *text, int code,
			 const char *message)
{
	struct cpmu_event_list list;
	struct cpmu_error error = {};

	if (cpmu_parse(&machines[machine], text, &list, &error) != code)
		fail_msg("'%.60s' gave %d (%s), not %d", text, error.code,
			 error.text, code);
	assert_int_equal(error.code, code);
	assert_int_equal(list.count, 0);
	expect_in(error.text, message);
	assert_int_equal(cpmu_parse(&machines[machine], text, &list, NULL),
			 code);
}

static void expect_invalid(enum machine machine, const char *text,
			   const char *message)
{
	expect_error(machine, text, CPMU_ERROR_INVALID, message);
}

static void test_names_and_raw_events(void **state)
{
	expect_config(ZEN1, "branches", 0xc2);
	expect_config(ZEN1, "amd_ex_ret_brn", 0xc2);
	expect_config(ZEN1, "ex_ret_brn", 0xc2);
	expect_config(ZEN2, "custom_pmu/amd_ls_dispatch.ld_dispatch/", 0x129);
	expect_config(ZEN1, "stalled-cycles-frontend", 0x287);
	expect_config(ZEN2, "idle-cycles-frontend", 0xa9);
	expect_config(ZEN3,
		      "custom_pmu/event=0x1d0,umask=0x3,cmask=2,edge,inv/",
		      0x1028403d0);
	expect_config(ZEN3, "custom_pmu/config=0x1000000d0/", 0x1000000d0);
	expect_config(ZEN3, "custom_pmu/cycles,cmask=010,inv=0/", 0x0a000076);
	expect_config(ZEN3, "rC2", 0xc2);
	expect_config(NEOVERSE, "custom_pmu/event=33/", 0x21);
	expect_config(NEOVERSE, "br_retired", 0x21);
	expect_config(NEOVERSE, "L1-dcache-load-misses", 0x03);
	assert_true(parse(A72, "cs", 1)->software);
}

static void test_branches_on_each_arm_core(void **state)
{
	expect_config(NEOVERSE, "branches", 0x21);
	assert_null(parse(NEOVERSE, "branches", 1)->note);
	expect_config(A53, "branches", 0x0c);
	expect_in(parse(A53, "branch-instructions", 1)->note, "taken");
	expect_in(parse(A72, "branches", 1)->absent, "lacks");
}

static void test_known_elsewhere_is_not_supported(void **state)
{
	expect_in(parse(A53, "amd_ex_ret_brn/cmask=1/", 1)->absent, "AMD");
	expect_in(parse(ZEN1, "br_retired", 1)->absent, "Arm");
	expect_in(parse(ZEN4, "ic_fw32", 1)->absent, "generation");
	expect_in(parse(ZEN2, "FP_SCHED_EMPTY", 1)->absent, "generation");
	assert_non_null(parse(ZEN4, "dc-access", 1)->absent);
	assert_int_equal(parse(ZEN2, "stalled-cycles-backend", 1)->absent_status,
			 CPMU_NOT_SUPPORTED);
}

static void test_groups_and_modifiers(void **state)
{
	const struct cpmu_event *events =
		parse(ZEN1, "cycles:kD,{branches:k,rc0}:u,custom_pmu/r76/Hh",
		      4);

	assert_int_equal(events[0].modifiers, CPMU_KERNEL | CPMU_PINNED);
	assert_int_equal(events[1].modifiers, CPMU_KERNEL | CPMU_USER);
	assert_int_equal(events[2].modifiers, CPMU_USER);
	assert_int_equal(events[3].modifiers, CPMU_HOST | CPMU_HYPERVISOR);
	for (size_t i = 0; i < 4; i++)
		assert_int_equal(events[i].group, (i + 1) / 2);
	assert_string_equal(events[1].name, "branches:ku");
	assert_string_equal(events[2].name, "rc0:u");
	assert_string_equal(events[3].name, "custom_pmu/r76/Hh");
	assert_string_equal(parse(A53, "{cycles/name='a, \"b\"/'/}:u", 1)->name,
			    "a, \"b\"/");
}

static void test_as_people_type_it(void **state)
{
	static const char *const forms[] = {
		"cycles:u,{branches,custom_pmu/event=0xc0,edge/}",
		"CYCLES:U,{Branches,CUSTOM_PMU/EVENT=0XC0,Edge/}",
		" cycles : u , { branches , custom_pmu/ event = 0xc0 , edge / } ",
		"cycles:u\r\n{branches\r\ncustom_pmu/event=0xc0,edge/\r\n}\r\n",
		"\ufeffcycles:u,\u00a0{branches,\n\trc0/edge/}\n",
	};

	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		const struct cpmu_event *events = parse(ZEN2, forms[i], 3);

		assert_int_equal(events[0].config, 0x76);
		assert_int_equal(events[0].modifiers, CPMU_USER);
		assert_int_equal(events[1].config, 0xc2);
		assert_int_equal(events[2].config, 0x400c0);
		assert_int_equal(events[1].group, events[2].group);
	}
}

static void expect_in_upper_case(enum machine machine, const char *name,
				 uint64_t config)
{
	char *upper = strdup(name);

	for (char *c = upper; *c; c++)
		*c = (char)toupper(*c);
	expect_config(machine, upper, config);
	free(upper);
}

static void test_every_listed_name_means_its_row(void **state)
{
	int checked = 0;

	for (int machine = 0; machine < NR_MACHINES; machine++) {
		const struct cpmu_entry *entry;
		uint64_t config;

		for (entry = cpmu_entries; entry->name; entry++) {
			if (entry->source == CPMU_SOURCE_SOFTWARE ||
			    !cpmu_entry_native(&machines[machine], entry))
				continue;
			config = cpmu_entry_config(&machines[machine], entry);
			expect_config(machine, entry->name, config);
			expect_in_upper_case(machine,
					     cpmu_entry_short_name(entry),
					     config);
			checked++;
		}
	}
	assert_in_range(checked, 2000, 4000);
}

static void test_every_hwpmc_name_means_its_row(void **state)
{
	const struct cpmu_entry *entry, *event = cpmu_entries;
	int masks = 0;

	for (entry = cpmu_entries; entry->name; entry++) {
		char text[200];

		if (entry->source != CPMU_SOURCE_AMD || !entry->other_name)
			continue;
		if (!strchr(entry->name, '.')) {
			event = entry;
			expect_in_upper_case(ZEN1, entry->other_name,
					     entry->config);
			continue;
		}
		snprintf(text, sizeof(text), "%s/mask=%s/", event->other_name,
			 entry->other_name);
		expect_in_upper_case(ZEN1, text, entry->config);
		masks++;
	}
	assert_in_range(masks, 100, 400);
}

static void test_aliases_say_how_they_differ(void **state)
{
	for (int machine = 0; machine < NR_MACHINES; machine++)
		expect_in(parse(machine, "L1-dcache-loads", 1)->note, "stores");
	expect_in(parse(ZEN5, "iTLB-loads", 1)->note, "only misses");
	assert_null(parse(NEOVERSE, "iTLB-loads", 1)->note);
	assert_null(parse(NEOVERSE, "l1d_cache", 1)->note);
}

/* 1 + 2 would be 3, the multiplications. */
static void test_choices_cannot_be_added(void **state)
{
	expect_invalid(ZEN4,
		       "fp_ops_retired_by_type.all/mask=scalar_add+scalar_sub/",
		       "cannot be added");
	expect_config(ZEN4,
		      "fp_ops_retired_by_type.all/mask=scalar_add+vector_sub/",
		      0x210a);
	expect_config(ZEN5, "fp_ret_sse_avx_ops.all/mask=mult_flops+div_flops/",
		      0x603);
	expect_config(ZEN4, "cache-references/umask=0x18/", 0x1860);
}

static void test_kinds_of_core(void **state)
{
	expect_config(MIXED, "ext_mem_req", 0x100c0);
	expect_config(MIXED, "custom_pmu/event=0xc0,kinds=0x1/", 0x100c0);
	expect_config(MIXED, "bus_access_rd", 0x60);
	expect_invalid(MIXED, "custom_pmu/event=0xc0,kinds=4/", "kinds=");
	expect_invalid(MIXED, "cycles/kinds=1/", "kinds=");
	expect_invalid(A53, "ext_mem_req/kinds=1/", "kinds=");
	expect_invalid(ZEN4, "cycles/kinds=1/", "only Arm's");
}

static void test_hwpmc_qualifiers_and_aliases(void **state)
{
	const char *both =
		"ls_dispatch/mask=LS_DISPATCH_LD + ls_dispatch_str,usr/";

	expect_config(ZEN1, both, 0x329);
	expect_config(ZEN2, both, 0x329);
	assert_int_equal(parse(ZEN2, both, 1)->modifiers, CPMU_USER);
	assert_int_equal(parse(ZEN1, "dc-access/os,usr/", 1)->modifiers,
			 CPMU_USER | CPMU_KERNEL);
	expect_config(ZEN1, "unhalted-cycles/count=3,edge,inv/", 0x3840076);
	expect_config(ZEN1, "LS_DISPATCH/mask=0x5/", 0x529);
	expect_config(ZEN2, "ls_dispatch/mask=store_dispatch/", 0x229);
	expect_config(ZEN1, "branch-mispredicts", 0xc5);
	expect_config(ZEN1, "dc-access", 0x40);
	expect_config(ZEN2, "ic-misses", 0x81);
}

static void test_foreign_mask_lists_the_valid_ones(void **state)
{
	expect_invalid(
		ZEN1, "LS_DISPATCH/mask=LS_LOCKS_BUSLOCKS/",
		"LS_DISPATCH_LD (0x01), LS_DISPATCH_STR (0x02), LS_DISPATCH_LDSTR (0x04)");
	expect_invalid(ZEN1, "ls_dispatch/umask=0x8/", "LS_DISPATCH_LD");
	expect_invalid(ZEN1, "cycles/mask=1/", "no known masks");
	expect_invalid(ZEN2, "FP_RET_SSEAVX_OPS/mask=FP_RET_SSEAVX_DPMULOPS/",
		       "mult_flops");
	expect_config(ZEN1, "custom_pmu/event=0x29,umask=0x8/", 0x829);
}

static void test_miscounting_events_warn(void **state)
{
	expect_in(parse(ZEN1, "ic-misses", 1)->note, "miscount");
	expect_in(parse(ZEN2, "custom_pmu/event=0x80/", 1)->note, "miscount");
	assert_null(parse(ZEN3, "r80", 1)->note);
	assert_null(parse(ZEN1, "L1-icache-load-misses", 1)->note);
	expect_in(parse(ZEN3, "ls_mab_alloc.loads", 1)->note, "unconfirmed");
	assert_null(parse(ZEN2, "ls_mab_alloc.loads", 1)->note);
	expect_in(parse(ZEN3, "ls_alloc_mab_count", 1)->note, "by four");
	expect_in(parse(ZEN6, "fp_ret_sse_avx_ops.packed_half_flops", 1)->note,
		  "unconfirmed");
	expect_in(parse(ZEN1, "ls_tw_initlevel", 1)->note, "unconfirmed");
}

static void test_typos_get_the_nearest_names(void **state)
{
	static const char *const typos[][2] = {
		{ "cylces", "did you mean 'cycles'" },
		{ "cycles,INSTRUCTION", "did you mean 'instructions'" },
		{ "branch_misses:u", "did you mean 'branch-misses'" },
		{ "custom_pmu/amd_ex_ret_brm/",
		  "did you mean 'amd_ex_ret_brn'" },
		{ "tablewalker", "did you mean 'ls_tablewalker'" },
		{ "zzzzzz", "see 'cpmu list'" },
	};

	for (size_t i = 0; i < sizeof(typos) / sizeof(*typos); i++)
		expect_error(ZEN1, typos[i][0], CPMU_ERROR_UNKNOWN_EVENT,
			     typos[i][1]);
}

static void test_the_kernels_spellings(void **state)
{
	expect_config(ZEN2, "cpu/event=0x76,cmask=1/", 0x1000076);
	expect_config(ZEN2, "r5300c0", 0xc0);
	expect_config(A53, "armv8_pmuv3_0/inst_retired/", 0x8);
}

static void test_mistakes_are_named(void **state)
{
	static const char *const mistakes[][2] = {
		{ " \n", "empty" },
		{ "{cycles},{", "expected an event at the end" },
		{ "cycles,,branches", "expected an event before ',branches'" },
		{ "cycles branches", "expected ',' before 'branches'" },
		{ "{cycles", "expected ',' or '}'" },
		{ "{{cycles}}", "expected an event" },
		{ "cycles:", "expected a modifier" },
		{ "cycles:pp", "bad modifiers 'pp'" },
		{ "cycles/name='x/", "closing quote" },
		{ "custom_pmu/event=1", "expected ',' or '/'" },
		{ "custom_pmu//", "no name and no event=" },
		{ "custom_pmu/event=0x1000/", "from 0 to 0xfff" },
		{ "custom_pmu/event=c0/", "not 'c0'" },
		{ "custom_pmu/event=18446744073709551617/", "from 0 to 0xfff" },
		{ "custom_pmu/event=1,event=2/", "twice" },
		{ "custom_pmu/event=1,companion=1/", "unknown term" },
		{ "custom_pmu/event=0xfff/", "Merge" },
		{ "r80076", "reserved" },
		{ "cycles/event=1/", "both a name and a number" },
		{ "cycles/cmask/", "needs a value" },
		{ "page-faults/edge/", "only AMD's" },
		{ "LS_DISPATCH,usr", "between slashes" },
	};

	for (size_t i = 0; i < sizeof(mistakes) / sizeof(*mistakes); i++)
		expect_invalid(ZEN1, mistakes[i][0], mistakes[i][1]);
	expect_invalid(A53, "r1e", "CHAIN");
	expect_invalid(A53, "r10000", "0xffff");
	expect_invalid(A53, "cycles/umask=1/", "only AMD's");
}

static void test_limits(void **state)
{
	char *text = calloc(CPMU_MAX_BYTES + 2, 1), *end = stpcpy(text, "cs");

	for (int i = 1; i < CPMU_MAX_EVENTS; i++)
		end = stpcpy(end, ",cs");
	parse(ZEN1, text, CPMU_MAX_EVENTS);
	stpcpy(end, ",cs");
	expect_invalid(ZEN1, text, "more than 1024 events");

	memset(text + 2, ' ', CPMU_MAX_BYTES - 2);
	parse(ZEN1, text, 1);
	text[CPMU_MAX_BYTES] = ' ';
	expect_invalid(ZEN1, text, "longer than 65536 bytes");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_and_raw_events),
		cmocka_unit_test(test_branches_on_each_arm_core),
		cmocka_unit_test(test_known_elsewhere_is_not_supported),
		cmocka_unit_test(test_groups_and_modifiers),
		cmocka_unit_test(test_as_people_type_it),
		cmocka_unit_test(test_every_listed_name_means_its_row),
		cmocka_unit_test(test_every_hwpmc_name_means_its_row),
		cmocka_unit_test(test_aliases_say_how_they_differ),
		cmocka_unit_test(test_choices_cannot_be_added),
		cmocka_unit_test(test_kinds_of_core),
		cmocka_unit_test(test_hwpmc_qualifiers_and_aliases),
		cmocka_unit_test(test_foreign_mask_lists_the_valid_ones),
		cmocka_unit_test(test_miscounting_events_warn),
		cmocka_unit_test(test_typos_get_the_nearest_names),
		cmocka_unit_test(test_the_kernels_spellings),
		cmocka_unit_test(test_mistakes_are_named),
		cmocka_unit_test(test_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
