// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/catalog.c tools/lib/description.c tools/lib/lookup.c
// with: tools/lib/word.c tools/lib/message.c driver/events/amd/encode.c
// with: driver/events/arm/kinds.c
/* What a name means on each model, and what is said about it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "machines.h"
#include "tools/lib/description.h"
#include "tools/lib/lookup.h"

#include <cmocka.h>

#define NONE UINT64_MAX

static const char *lacking;

static uint64_t config_of(const struct cpmu_machine *machine, const char *name)
{
	const struct cpmu_entry *entry;

	if (cpmu_lookup(machine, cpmu_word(name), &entry, &lacking, NULL))
		fail_msg("'%s' is unknown", name);
	assert_true(!entry != !lacking);
	return entry ? cpmu_entry_config(machine, entry) : NONE;
}

static void expect_in(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("no '%s' in '%s'", part, text ? text : "nothing");
}

static void expect_lacking(const struct cpmu_machine *machine, const char *name,
			   const char *reason)
{
	assert_int_equal(config_of(machine, name), NONE);
	expect_in(lacking, reason);
}

static struct cpmu_machine arm(uint32_t midr)
{
	return (struct cpmu_machine){ .kinds = { 1, { midr } },
				      .lists = small_core_lists };
}

static void every_event_has_words(void **state)
{
	int missing = 0;

	for (const struct cpmu_entry *row = cpmu_entries; row->name; row++) {
		char text[CPMU_DESCRIPTION_SIZE] = "";

		if (!cpmu_entry_describe(row, text, sizeof(text))) {
			print_error("tools/lib/descriptions/ lacks %s\n",
				    row->name);
			missing++;
		}
		assert_true(strlen(text) < sizeof(text) - 1);
	}
	assert_int_equal(missing, 0);
}

static void a_mask_adds_its_words(void **state)
{
	static const char *const texts[][2] = {
		{ "amd_fp_pack_ops_ret.fp256_div",
		  "Vector micro-ops retired: 256-bit FP, divisions" },
		{ "amd_fp_ret_sse_avx_ops.bfloat16_flops",
		  "SSE and AVX FLOPs: on bfloat16; takes two counters" },
	};

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		char text[CPMU_DESCRIPTION_SIZE] = "";
		const struct cpmu_entry *entry;

		cpmu_lookup(&machines[ZEN6], cpmu_word(texts[i][0]), &entry,
			    &lacking, NULL);
		cpmu_entry_describe(entry, text, sizeof(text));
		assert_string_equal(text, texts[i][1]);
	}
}

static void names_on_each_zen(void **state)
{
	static const struct {
		const char *name;
		uint64_t configs[6];
	} rows[] = {
		{ "ex_ret_brn", { 0xc2, 0xc2, 0xc2, 0xc2, 0xc2, 0xc2 } },
		{ "fp_ret_sse_avx_ops.all",
		  { 0xff03, 0xff03, 0xff03, 0x1f03, 0x0f03, 0x0f03 } },
		{ "l2_request_g1.all_no_prefetch",
		  { 0xf960, 0xf960, 0xf960, 0xf960, 0xf160, NONE } },
		{ "de_no_dispatch_per_slot.backend_stalls",
		  { NONE, NONE, NONE, 0x100001ea0, 0x100001ea0, 0x100001ea0 } },
		{ "L1-dcache-loads",
		  { 0x40, 0x40, 0x40, 0x729, 0x729, 0x729 } },
		{ "L1-dcache-load-misses",
		  { 0xc860, 0xc860, 0xe860, 0xe860, 0xe060, 0xe060 } },
		{ "L1-dcache-stores",
		  { 0x229, 0x229, 0x229, 0x229, 0x229, 0x229 } },
		{ "L1-dcache-prefetches",
		  { 0x5b5a, 0x5b5a, 0x4041, 0xdf5a, 0xdf5a, 0xdf5a } },
		{ "L1-icache-loads",
		  { NONE, NONE, 0x100001f8e, 0x100001f8e, 0x100001f8e, NONE } },
		{ "dTLB-load-misses",
		  { 0xf045, 0xf045, 0xf045, 0xf045, 0xf045, 0xf045 } },
		{ "iTLB-load-misses",
		  { 0x785, 0x785, 0xff85, 0xf85, 0xf85, 0xf85 } },
	};

	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		for (int zen = ZEN1; zen <= ZEN6; zen++)
			assert_int_equal(config_of(&machines[zen],
						   rows[i].name),
					 rows[i].configs[zen - ZEN1]);
	}
}

static void every_cache_name_of_perf_is_known(void **state)
{
	static const char *const operations[] = {
		"loads",	   "load-misses", "prefetches",
		"prefetch-misses", "stores",	  "store-misses",
	};
	static const struct {
		const char *name;
		int operations;
	} caches[] = { { "L1-dcache", 6 }, { "L1-icache", 4 }, { "LLC", 6 },
		       { "dTLB", 6 },	   { "iTLB", 2 },      { "branch", 2 },
		       { "node", 6 } };

	for (size_t i = 0; i < sizeof(caches) / sizeof(*caches); i++) {
		for (int j = 0; j < caches[i].operations; j++) {
			char name[32];

			snprintf(name, sizeof(name), "%s-%s", caches[i].name,
				 operations[j]);
			for (int machine = 0; machine < NR_MACHINES; machine++)
				config_of(&machines[machine], name);
		}
	}
}

static bool is_in_catalog(const char *name)
{
	const struct cpmu_entry *row = cpmu_entries;

	while (row->name && strcmp(row->name, name) != 0)
		row++;
	return row->name;
}

static void every_alias_has_its_event(void **state)
{
	const struct cpmu_other_name *alias;

	for (alias = cpmu_aliases; alias->name; alias++) {
		if (alias->target && !is_in_catalog(alias->target))
			fail_msg("there is no %s", alias->target);
		for (int zen = ZEN1; zen <= ZEN6; zen++) {
			if (alias->generations & 1 << machines[zen].zen &&
			    !cpmu_alias_entry(&machines[zen], alias))
				fail_msg("zen%d has no %s", machines[zen].zen,
					 alias->target);
		}
	}
}

static void the_midr_chooses_the_number(void **state)
{
	struct cpmu_machine a55 = arm(0x412fd050), ampere = arm(0xc00fac30);
	struct cpmu_machine v3 = arm(0x410fd841);

	assert_int_equal(config_of(&a55, "stall_frontend_tlb"), 0xe2);
	assert_int_equal(config_of(&v3, "stall_frontend_tlb"), 0x815c);
	assert_int_equal(config_of(&ampere, "stall_frontend_tlb"), 0xd20c);
	assert_int_equal(config_of(&a55, "L1-dcache-prefetch-misses"), 0xc2);
	assert_int_equal(config_of(&ampere, "L1-dcache-prefetch-misses"),
			 0xd607);
	assert_int_equal(config_of(&machines[NEOVERSE], "L1-dcache-stores"),
			 0x41);
	assert_int_equal(config_of(&machines[MIXED], "L1-dcache-stores"),
			 0x20041);
}

static void a_name_of_two_kinds_is_listed_once(void **state)
{
	struct cpmu_machine machine = arm(0x410fd8e0);
	int listed = 0;

	machine.kinds.midr[machine.kinds.count++] = 0x410fd050;
	for (const struct cpmu_entry *row = cpmu_entries; row->name; row++)
		listed += !strcmp(row->name, "arm_stall_frontend_tlb") &&
			  cpmu_entry_native(&machine, row);
	assert_int_equal(listed, 1);
	assert_int_equal(config_of(&machine, "stall_frontend_tlb"), 0x200e2);
}

static void only_pmceid_says_that_a_cpu_lacks_an_event(void **state)
{
	struct cpmu_machine later = { .zen = CPMU_AMD_LATER };
	struct cpmu_machine unknown = arm(0x410fd810), guest = arm(0x410fd0c0);

	guest.is_virtual = true;
	expect_lacking(&machines[NEOVERSE], "stall_slot", "lacks");
	expect_lacking(&machines[NEOVERSE], "stalled-cycles-backend", "lacks");
	expect_lacking(&guest, "stall_slot", "hypervisor");
	expect_lacking(&machines[NEOVERSE], "ref-cycles", "is known to");
	expect_lacking(&machines[NEOVERSE], "sve_inst_spec",
		       "another Arm core");
	expect_lacking(&unknown, "l1d_cache_rd", "no table");
	expect_lacking(&machines[A53], "L1-dcache-stores", "is known to");
	expect_lacking(&machines[ZEN4], "LLC-loads", "is known to");
	expect_lacking(&machines[ZEN4], "stalled-cycles-backend",
		       "is known to");
	expect_lacking(&machines[ZEN4], "ls_dispatch", "needs a mask");
	expect_lacking(&machines[ZEN6], "ex_ret_cond", "another generation");
	expect_lacking(&later, "ex_ret_brn", "no table");
	assert_int_equal(config_of(&later, "ref-cycles"), 0x100000120);
}

static const char *note_on(uint32_t midr, uint64_t config)
{
	struct cpmu_machine machine = arm(midr);

	return cpmu_event_note(&machine, NULL, config);
}

static void errata_go_by_model_and_revision(void **state)
{
	for (uint64_t slots = 0x3e; slots <= 0x3f; slots++) {
		expect_in(note_on(0x410fd490, slots), "before r0p3");
		expect_in(note_on(0x410fd492, slots), "before r0p3");
		assert_null(note_on(0x410fd493, slots));
		assert_null(note_on(0x411fd490, slots));
		assert_null(note_on(0x410fd4f0, slots));
	}
	assert_null(note_on(0x410fd490, 0x3d));
	expect_in(note_on(0xc00fac30, 0x23), "AC03_CPU_29");
	expect_in(note_on(0xc01fac31, 0x3e), "AC03_CPU_29");
	assert_null(note_on(0xc00fac30, 0x24));
	assert_null(note_on(0xc00fac40, 0x23));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_has_words),
		cmocka_unit_test(a_mask_adds_its_words),
		cmocka_unit_test(names_on_each_zen),
		cmocka_unit_test(every_cache_name_of_perf_is_known),
		cmocka_unit_test(every_alias_has_its_event),
		cmocka_unit_test(the_midr_chooses_the_number),
		cmocka_unit_test(a_name_of_two_kinds_is_listed_once),
		cmocka_unit_test(only_pmceid_says_that_a_cpu_lacks_an_event),
		cmocka_unit_test(errata_go_by_model_and_revision),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
