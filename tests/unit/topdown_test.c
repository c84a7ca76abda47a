// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c driver/events/arm/kinds.c
/* The top-down tree of each CPU, and what its shares are taken to say. */
#include "selecting.h"

#define NO_OPS "de_no_dispatch_per_slot.no_ops_from_frontend"
#define BACKEND "de_no_dispatch_per_slot.backend_stalls"

#define share(name) metric_of("topdown." name)

static void expect_tree(const struct cpmu_machine *machine, bool of_cycles,
			size_t count, int depth)
{
	int deepest = 0;

	select_on(machine, "topdown");
	assert_int_equal(selection.nr_metrics, count);
	for (size_t i = 0; i < count; i++) {
		const struct cpmu_share *share = &selection.metrics[i].share;

		assert_int_equal(share->of_cycles, of_cycles);
		assert_true(*share->next ||
			    !strcmp(share->label, "smt-contention"));
		deepest = share->level > deepest ? share->level : deepest;
	}
	assert_int_equal(deepest, depth);
}

static void test_each_cpu_has_its_tree(void **state)
{
	expect_tree(&machines[ZEN1], true, 3, 1);
	expect_tree(&machines[ZEN2], true, 5, 2);
	expect_tree(&machines[ZEN3], true, 5, 2);
	for (int machine = ZEN4; machine <= ZEN6; machine++)
		expect_tree(&machines[machine], false, 13, 2);
	expect_tree(arm_core(0x410fd050), true, 12, 3); /* Cortex-A55 */
	expect_tree(arm_core(0x414fd0c1), true, 3, 1); /* N1 */
	expect_tree(arm_core(0x410fd493), false, 5, 2); /* N2 */
	expect_tree(arm_core(0x411fd401), false, 5, 2); /* V1 */
	expect_tree(arm_core(0x410fd8e0), false, 20, 4); /* N3 */
	expect_tree(arm_core(0x410fd840), false, 20, 4); /* V3 */
	expect_tree(arm_core(0xc00fac30), false, 14, 4); /* AmpereOne */

	assert_true(try_select(&(struct cpmu_vocabulary){ &machines[A53] },
			       "topdown") < 0);
	assert_contains(error.text, "top-down needs events for the stalls");
}

/* Of 6000 slots: 30% retiring, 10% bad speculation, 15% front end, 40% back end */
static void count_zen4(void)
{
	select_on(&machines[ZEN4], "topdown");
	*count_of("ls_not_halted_cyc") = exact(1000);
	*count_of("ex_ret_ops") = exact(1800);
	*count_of("de_src_op_disp.all") = exact(2400);
	*count_of(NO_OPS) = exact(900);
	*count_of(BACKEND) = exact(2400);
	*count_of("ex_no_retire.not_complete") = exact(400);
	*count_of("ex_no_retire.load_not_complete") = exact(300);
}

static void test_largest_and_next(void **state)
{
	count_zen4();
	evaluate();
	assert_near(share("backend-bound")->value, 40);
	assert_near(share("backend-bound.memory")->value, 30);
	assert_near(share("backend-bound.core")->value, 10);
	for (size_t i = 0; i < selection.nr_metrics; i++) {
		const struct cpmu_metric *metric = &outcomes[i].metric;

		assert_int_equal(metric->largest,
				 metric == share("backend-bound") ||
					 metric ==
						 share("backend-bound.memory"));
		assert_null(metric->alike);
	}
	assert_string_equal(share("backend-bound.memory")->next,
			    "l1_dcache,l2_cache");
	assert_string_equal(share("bad-speculation.mispredicts")->reason,
			    "a divisor is 0");

	*count_of(NO_OPS) = absent(CPMU_NOT_COUNTED);
	evaluate();
	assert_false(share("backend-bound")->largest);
	assert_false(share("frontend-bound.latency")->has_value);
}

static void test_small_lone_part_is_not_the_largest(void **state)
{
	select_on(arm_core(0x410fd493), "topdown");
	for (size_t i = 0; i < selection.nr_events; i++)
		counts[i] = exact(1000);
	*count_of("br_mis_pred") = exact(0);
	*count_of("stall_slot") = exact(5000);
	*count_of("stall_slot_backend") = exact(4000);
	*count_of("stall_backend_mem") = exact(100);
	evaluate();
	assert_true(share("backend-bound")->largest);
	assert_false(share("backend-bound.l2-miss")->largest);
}

static void test_overlap_alone_does_not_make_shares_alike(void **state)
{
	/* An error in the cycles moves both shares the same way. */
	count_zen4();
	*count_of("ls_not_halted_cyc") = between(700, 1300);
	evaluate();
	assert_true(share("backend-bound")->low < share("retiring")->high);
	assert_null(share("backend-bound")->alike);

	*count_of(BACKEND) = between(1700, 3100);
	evaluate();
	assert_string_equal(share("backend-bound")->alike, "topdown.retiring");

	count_zen4();
	*count_of(BACKEND) = unjudged(2400);
	evaluate();
	assert_string_equal(share("backend-bound")->alike, "topdown.retiring");
}

static void expect_within_limits(void)
{
	for (size_t i = 0; i < selection.nr_metrics; i++) {
		const struct cpmu_share *share = &selection.metrics[i].share;
		const struct cpmu_metric *metric = &outcomes[i].metric;

		assert_true(metric->value >= 0 && !signbit(metric->value));
		assert_true(metric->value <=
			    (share->level > 1 ?
				     outcomes[share->parent].metric.value :
				     100));
		assert_true(!metric->has_interval ||
			    (0 <= metric->low && metric->low <= metric->value &&
			     metric->value <= metric->high &&
			     metric->high <= 100));
	}
}

static void try_random_counts(const struct cpmu_machine *machine)
{
	select_on(machine, "topdown");
	for (int run = 0; run < 200; run++) {
		for (size_t i = 0; i < selection.nr_events; i++) {
			uint64_t low = lrand48() % 8 ? lrand48() % 1000 : 0;

			counts[i] = between(low, low + lrand48() % 200);
		}
		evaluate();
		expect_within_limits();
	}
}

static void test_no_counts_put_a_share_out_of_bounds(void **state)
{
	srand48(1);
	try_random_counts(&machines[ZEN5]);
	try_random_counts(arm_core(0x410fd8e0));
	try_random_counts(arm_core(0xc00fac30));

	count_zen4();
	*count_of("de_src_op_disp.all") = exact(1700);
	evaluate();
	assert_contains(share("bad-speculation")->note, "less than 0");
	assert_true(share("bad-speculation.restarts")->has_value);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_cpu_has_its_tree),
		cmocka_unit_test(test_largest_and_next),
		cmocka_unit_test(test_small_lone_part_is_not_the_largest),
		cmocka_unit_test(test_overlap_alone_does_not_make_shares_alike),
		cmocka_unit_test(test_no_counts_put_a_share_out_of_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
