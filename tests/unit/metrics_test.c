// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c driver/events/arm/kinds.c
/* Lists of metrics, their expressions, and the tables. */
#include "selecting.h"

#define N1 0x414fd0c1
#define N2_R0P2 0x410fd492
#define N2_R0P3 0x410fd493

/* With 600 instructions in 400 cycles, 100 branches and 10 misses */
static double value_of(const char *list)
{
	static const uint64_t known[][2] = {
		{ 0xc0, 600 }, { 0x76, 400 }, { 0xc2, 100 }, { 0xc3, 10 }
	};

	select_on(&machines[ZEN4], list);
	for (size_t i = 0; i < selection.nr_events; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(known); j++) {
			if (selection.events[i]->config == known[j][0])
				counts[i] = exact(known[j][1]);
		}
	}
	assert_true(evaluate()->has_value);
	return outcomes->metric.value;
}

static void test_arithmetic(void **state)
{
	assert_near(value_of("x=cycles+2*3-4/8"), 405.5);
	assert_near(value_of("x=cycles-100-50"), 250);
	assert_near(value_of("x=cycles/10/4"), 10);
	assert_near(value_of("x=-(cycles+1)*--2"), -802);
	assert_near(value_of("x=cycles%7.9+1e2+.5+0x10"), 117.5);
	assert_near(value_of("x=min(cycles,7)+max(branches,3)"), 107);
	assert_near(value_of("x=d_ratio(cycles,0)+d_ratio(cycles,8)"), 50);
	assert_near(value_of("x=(cycles>399)+2*(cycles<399)"), 1);
	assert_near(value_of("x=cycles|1^1"), 1);
	assert_near(value_of("x=cycles^1&0"), 1);
	assert_near(value_of("x=1 if cycles<1 else 2 if cycles<500 else 3"), 2);
	assert_near(value_of("x=1/0 if cycles<1 else 5"), 5);
	assert_near(value_of("x=cycles/duration_time"), 400.0 / SECONDS);
}

static void test_hyphen_is_part_of_a_name_only_if_that_is_known(void **state)
{
	assert_near(value_of("x=branches-branch-misses"), 90);
	assert_near(value_of("x=branch-misses-branches"), -90);
	assert_near(value_of("x=branch\\-misses"), 10);
	assert_near(value_of("x=branch-miss-rate-1"), 9);
	assert_near(value_of("x=my-own-1,my-own=cycles"), 399);
}

static void test_metrics_refer_to_metrics_as_they_are_shown(void **state)
{
	assert_near(value_of("cpi=1/ipc"), 400.0 / 600);
	assert_near(value_of("x=branch_misprediction_ratio"), 10);
	assert_near(value_of("ipc=2*ipc"), 3);
	assert_near(value_of("cycles=cycles/4"), 100);
	/* A table's row keeps its meaning. */
	assert_near(value_of("ipc,cycles=1+branches"), 1.5);
}

static void test_case_blanks_and_line_ends(void **state)
{
	assert_near(
		value_of(
			"\xef\xbb\xbf X = MAX ( Cycles ,\r\n1 ) IF 1 ELSE 0 \r\n"),
		400);
	select_on(&machines[ZEN4], "Cache_MPKI\r\n ipc : u ,,IPC:u,pipelinel1");
	assert_int_equal(selection.nr_metrics, 2 + 5);
	assert_string_equal(selection.metrics[0].name, "cache-mpki");
	assert_string_equal(selection.metrics[1].name, "ipc:u");
}

static void test_events_take_terms_and_modifiers(void **state)
{
	select_on(
		&machines[ZEN4],
		"x:u=cpu@ex_ret_brn\\,cmask\\=2@+cpu@event=0xc3,inv@+cycles:k");
	assert_int_equal(selection.nr_events, 3);
	count_of("cycles:k");
	count_of("custom_pmu/event=0xc3,inv/:u");
	count_of("ex_ret_brn/cmask=2/:u");

	select_on(&machines[ZEN4], "ipc,total_dispatch_slots");
	assert_int_equal(selection.nr_events, 2);

	select_on(&machines[ZEN4], "x:u=ipc:k*branches");
	count_of("instructions:k");
	count_of("branches:u");
}

static void test_side_that_the_machine_rules_out_is_not_counted(void **state)
{
	assert_near(value_of("x=nonsense if has_event(nonsense) else cycles"),
		    400);
	assert_near(value_of("x=cycles if #num_cpus>0 else branches"), 400);
	assert_int_equal(selection.nr_events, 1);
}

static void expect_refusal(const char *list, const char *message)
{
	assert_true(try_select(&(struct cpmu_vocabulary){ &machines[ZEN4] },
			       list) < 0);
	assert_contains(error.text, message);
}

static void test_mistakes_get_their_place_and_cause(void **state)
{
	expect_refusal(
		"x=cycles +* 2",
		"metric 'x': expected a name, a number or '(' at column 9, before '* 2'");
	expect_refusal("x=(cycles", "expected an operator or ')' at the end");
	expect_refusal("x=cycles 2", "expected an operator at column 8");
	expect_refusal(
		"x=1+cycels",
		"at column 3, unknown event 'cycels': did you mean 'cycles'");
	expect_refusal("x=y,y=2*#foo",
		       "metric 'y': at column 3, unknown constant '#foo'");
	expect_refusal("x=sqrt(cycles)", "unknown function 'sqrt' at column 1");
	expect_refusal("x=cycles if 1", "expected 'else'");
	expect_refusal("x=cycles@cmask=1", "expected a second '@'");
	expect_refusal("x=1e999*cycles", "a smaller number");
	expect_refusal("a=b,b=a", "'a' is defined by way of itself");
	expect_refusal("a=cycles,A=branches", "defined twice");
	expect_refusal("all=cycles", "cannot name a metric");
	expect_refusal("ipc:x", "bad modifiers");
	expect_refusal("ipc:", "expected a modifier");
	expect_refusal(" , ", "is empty");
	expect_refusal("icp", "did you mean 'ipc'");
	expect_refusal("PiplineL1", "did you mean 'PipelineL1'");
	expect_refusal("TopdownL1", "belongs to another CPU");
}

/* @count times @format, which may print its number and the next. */
static const char *repeat(const char *start, const char *format, int count,
			  const char *end)
{
	static char text[2 * CPMU_MAX_BYTES];
	FILE *out = fmemopen(text, sizeof(text), "w");

	fputs(start, out);
	for (int i = 0; i < count; i++)
		fprintf(out, format, i, i + 1, i + 1);
	fputs(end, out);
	fclose(out);
	return text;
}

static void test_limits(void **state)
{
	char closers[] = "cycles))))))))))))))))))))))))))))))))";

	assert_near(value_of(repeat("x=", "(", CPMU_MAX_NESTING, closers)),
		    400);
	expect_refusal(repeat("x=(", "(", CPMU_MAX_NESTING, closers),
		       "nested more than 32");
	expect_refusal(repeat("x=1", " ", CPMU_MAX_EXPRESSION, "+1"),
		       "longer than 4096");
	expect_refusal(repeat("x=1", "+1", 600, ""), "more than 1024 operands");
	expect_refusal(repeat("x=1", "+r1%02x", CPMU_MAX_INPUTS + 1, ""),
		       "more than 32 events");
	expect_refusal(repeat("", "m%d=m%d,", 40, "m40=cycles"),
		       "more than 32 deep");
	expect_refusal(repeat("", "m%d=m%d+m%d,", 30, "m30=cycles"),
		       "more than 1024 operands");
	expect_refusal(repeat("", "m%d=cycles,", CPMU_MAX_METRICS + 1, ""),
		       "more than 512 metrics");
	expect_refusal(repeat("", "ipc,", CPMU_MAX_BYTES / 4 + 1, ""),
		       "longer than 65536");
}

static struct cpmu_metric compute(const char *name, struct cpmu_value top,
				  struct cpmu_value bottom)
{
	static char reasons[4][sizeof(outcomes->reason)];
	static size_t turn;
	struct cpmu_metric result;

	select_on(&machines[ZEN4], name);
	counts[0] = bottom;
	counts[1] = top;
	result = *evaluate();
	result.reason = memcpy(reasons[turn++ % ARRAY_SIZE(reasons)],
			       outcomes->reason, sizeof(*reasons));
	return result;
}

static void test_exact_inputs(void **state)
{
	struct cpmu_metric result = compute("IPC", exact(300), exact(200));

	assert_int_equal(result.status, CPMU_EXACT);
	assert_true(result.has_value && !result.has_interval);
	assert_true(result.value == 1.5);
	assert_true(compute("Cache_MPKI", exact(5), exact(2000)).value == 2.5);
}

static void test_uncertainty_is_carried(void **state)
{
	struct cpmu_metric result = compute("branch-miss-rate", between(10, 30),
					    between(100, 200));

	assert_int_equal(result.status, CPMU_ESTIMATED);
	assert_true(result.has_interval);
	assert_near(result.low, 5);
	assert_near(result.high, 30);

	result = compute("ipc", exact(100), between(50, 200));
	assert_near(result.low, 0.5);
	assert_near(result.high, 2);

	result = compute("ipc", exact(100), between(0, 200));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "input may be 0");

	result = compute("ipc", unjudged(20), exact(10));
	assert_true(result.has_value && !result.has_interval);
	assert_string_equal(result.reason, "too few");
}

static void test_incomplete_input_marks_the_metric(void **state)
{
	const struct cpmu_metric results[] = {
		compute("ipc", incomplete(5), between(10, 30)),
		compute("ipc", unjudged(5), incomplete(20)),
		compute("ipc", exact(5), incomplete(0)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		assert_true(results[i].incomplete && !results[i].has_interval);
		assert_int_equal(results[i].has_value, i < 2);
		assert_string_equal(results[i].reason, "incomplete: part: why");
	}
}

static void test_missing_input_is_explained(void **state)
{
	struct cpmu_metric result = compute("ipc", absent(CPMU_NOT_COUNTED),
					    exact(1));

	assert_false(result.has_value);
	assert_int_equal(result.status, CPMU_NOT_COUNTED);
	assert_string_equal(result.reason, "needs input: why");

	result = compute("ipc", absent(CPMU_NOT_COUNTED),
			 absent(CPMU_NOT_SUPPORTED));
	assert_false(result.has_value);
	assert_int_equal(result.status, CPMU_NOT_SUPPORTED);

	result = compute("ipc", exact(1), exact(0));
	assert_false(result.has_value);
	assert_string_equal(result.reason, "input is 0");
}

static void test_taken_branches_are_labelled(void **state)
{
	struct cpmu_value branches = exact(10);

	branches.note = "taken only";
	assert_string_equal(compute("branch-miss-rate", exact(1), branches).note,
			    "taken only");
}

static void test_metric_of_another_cpu_is_not_supported(void **state)
{
	select_on(&machines[ZEN2], "smt_contention,ipc");
	assert_int_equal(evaluate()->status, CPMU_NOT_SUPPORTED);
	assert_contains(outcomes->reason, "another CPU");
}

static void expect_vendors_metrics(const struct cpmu_machine *machine)
{
	const struct cpmu_vocabulary vocabulary = { .machine = machine };
	const struct cpmu_definition *row = NULL;
	int count = 0;

	while ((row = cpmu_next_definition(&vocabulary, row))) {
		if (row->origin != CPMU_FROM_VENDOR)
			continue;
		if (!cpmu_is_supported(&vocabulary, row))
			fail_msg("%s is not supported on Zen %d or %x",
				 row->name, machine->zen, *machine->kinds.midr);
		count++;
	}
	assert_true(count >= 8);
}

static void test_each_model_has_the_events_of_its_metrics(void **state)
{
	static const uint32_t cores[] = { N1,	      N2_R0P3,	  0x410fd8e0,
					  0x411fd401, 0x410fd4f0, 0x410fd840,
					  0xc00fac30 };

	for (int machine = ZEN1; machine <= ZEN6; machine++)
		expect_vendors_metrics(&machines[machine]);
	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		expect_vendors_metrics(arm_core(cores[i]));
}

static void expect_our_metrics(const struct cpmu_machine *machine)
{
	select_on(machine, "compute,speculation,memory,fetch");
	assert_int_equal(selection.nr_metrics, 14);
	for (size_t i = 0; i < selection.nr_events; i++) {
		const struct cpmu_input *input = selection.events[i];

		if (input->absent || strstr(input->note ?: "", "warning"))
			fail_msg("%s fails on Zen %d", input->text,
				 machine->zen);
	}
}

static void test_ours_work_on_every_zen_and_on_neoverse(void **state)
{
	for (int machine = ZEN1; machine <= ZEN6; machine++)
		expect_our_metrics(&machines[machine]);
	expect_our_metrics(arm_core(N2_R0P3));
}

static bool lists_no_later_event(const char *name)
{
	return !strstr(name, "_walk") && !strstr(name, "pred_retired");
}

static void test_ours_follow_arms_definitions(void **state)
{
	const char *list = "dtlb-mpki,itlb-mpki,branch-mpki,branch-miss-rate";
	struct cpmu_machine old = machines[A53];

	select_on(arm_core(N1), list);
	assert_int_equal(selection.nr_events, 5);
	count_of("dtlb_walk");
	count_of("itlb_walk");
	count_of("br_mis_pred_retired");

	old.lists = lists_no_later_event;
	select_on(&old, list);
	assert_contains(evaluate()->note, "cannot count walks");
	assert_contains(metric_of("branch-mpki")->note, "wrong paths");
}

static double frontend_bound_on(uint32_t midr)
{
	select_on(arm_core(midr), "frontend_bound");
	*count_of("cpu_cycles") = exact(100);
	count_of("stall_slot_frontend")->count = 250;
	return evaluate()->value;
}

static void test_formula_follows_the_revision(void **state)
{
	assert_near(frontend_bound_on(N2_R0P3), 50);
	assert_null(outcomes->metric.note);
	assert_near(frontend_bound_on(0x410fd4f0), 250.0 / 8);
	assert_near(frontend_bound_on(N2_R0P2), 30);
	assert_contains(outcomes->note, "in each cycle; the formula corrects");
}

static void test_one_kinds_formulas_are_not_for_mixed_cores(void **state)
{
	select_on(&machines[MIXED], "ipc,l1d_cache_mpki");
	evaluate();
	assert_int_equal(metric_of("l1d_cache_mpki")->status,
			 CPMU_NOT_SUPPORTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_arithmetic),
		cmocka_unit_test(
			test_hyphen_is_part_of_a_name_only_if_that_is_known),
		cmocka_unit_test(
			test_metrics_refer_to_metrics_as_they_are_shown),
		cmocka_unit_test(test_case_blanks_and_line_ends),
		cmocka_unit_test(test_events_take_terms_and_modifiers),
		cmocka_unit_test(
			test_side_that_the_machine_rules_out_is_not_counted),
		cmocka_unit_test(test_mistakes_get_their_place_and_cause),
		cmocka_unit_test(test_limits),
		cmocka_unit_test(test_exact_inputs),
		cmocka_unit_test(test_uncertainty_is_carried),
		cmocka_unit_test(test_incomplete_input_marks_the_metric),
		cmocka_unit_test(test_missing_input_is_explained),
		cmocka_unit_test(test_taken_branches_are_labelled),
		cmocka_unit_test(test_metric_of_another_cpu_is_not_supported),
		cmocka_unit_test(test_each_model_has_the_events_of_its_metrics),
		cmocka_unit_test(test_ours_work_on_every_zen_and_on_neoverse),
		cmocka_unit_test(test_ours_follow_arms_definitions),
		cmocka_unit_test(test_formula_follows_the_revision),
		cmocka_unit_test(
			test_one_kinds_formulas_are_not_for_mixed_cores),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
