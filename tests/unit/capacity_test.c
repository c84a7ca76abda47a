// SPDX-License-Identifier: GPL-2.0-only
/* Which groups are admitted, and which counters are leased for them. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/core/capacity.h"
#include "driver/core/random.h"

#include <cmocka.h>

#define MAX_GROUPS 12

struct machine {
	struct cpmu_capacity capacity;
	struct cpmu_needs needs;
	struct cpmu_need each[MAX_GROUPS * 8];
	unsigned int nr_events;
};

static struct cpmu_demand demand_of(const struct machine *machine)
{
	struct cpmu_demand demand = {};

	cpmu_needs_sum(&demand, &machine->needs);
	return demand;
}

/* Opens members until one is refused. Returns what those before it need. */
static struct cpmu_by_kind open_group(struct machine *machine,
				      const char *members)
{
	struct cpmu_by_kind group = {};

	for (; *members; members++) {
		struct cpmu_need *need = &machine->each[machine->nr_events];
		struct cpmu_demand demand = demand_of(machine);
		struct cpmu_by_kind more = group;

		need->kind = *members == 'c' ? CPMU_KIND_CYCLES :
			     *members == 'p' ? CPMU_KIND_PAIR :
					       CPMU_KIND_GENERAL;
		cpmu_by_kind_add(&more, need->kind);
		if (!cpmu_admit(need, &more, &demand, &machine->capacity))
			break;
		cpmu_needs_change(&machine->needs, need, 1);
		machine->nr_events++;
		group = more;
	}
	return group;
}

static struct cpmu_by_kind leases_for(const struct machine *machine, bool eager)
{
	struct cpmu_demand demand = demand_of(machine);

	return cpmu_leases_for(&demand, &machine->capacity, eager);
}

static void check_kinds(struct cpmu_by_kind counters, int general, int cycles,
			int pairs)
{
	assert_int_equal(counters.of[CPMU_KIND_GENERAL], general);
	assert_int_equal(counters.of[CPMU_KIND_CYCLES], cycles);
	assert_int_equal(counters.of[CPMU_KIND_PAIR], pairs);
}

static void one_counter_is_left_unless_it_is_the_only_one(void **state)
{
	assert_int_equal(cpmu_capacity_of(6, 0), 5);
	assert_int_equal(cpmu_capacity_of(2, 0), 1);
	assert_int_equal(cpmu_capacity_of(1, 0), 1);
	assert_int_equal(cpmu_capacity_of(0, 0), 0);
	assert_int_equal(cpmu_capacity_of(6, 2), 2);
	assert_int_equal(cpmu_capacity_of(6, 6), 6);
	assert_int_equal(cpmu_capacity_of(5, ~0U), 5);
}

static void what_is_not_needed_is_leased_only_when_eager(void **state)
{
	struct machine machine = { .capacity = { 5, true } };

	check_kinds(leases_for(&machine, false), 0, 0, 0);
	open_group(&machine, "gg");
	check_kinds(leases_for(&machine, false), 2, 0, 0);
	check_kinds(leases_for(&machine, true), 5, 1, 0);
	open_group(&machine, "c");
	check_kinds(leases_for(&machine, false), 2, 1, 0);
	open_group(&machine, "c");
	check_kinds(leases_for(&machine, false), 3, 1, 0);
}

static void a_group_may_use_the_cycle_counter_once(void **state)
{
	struct machine with = { .capacity = { 2, true } };
	struct machine without = { .capacity = { 2, false } };

	check_kinds(open_group(&with, "ccgg"), 1, 2, 0);
	check_kinds(open_group(&without, "cgg"), 1, 1, 0);
	check_kinds(leases_for(&without, true), 2, 0, 0);
}

static void a_pair_is_whole_or_refused(void **state)
{
	struct machine one = { .capacity = { 1 } };
	struct machine four = { .capacity = { 4 } };

	check_kinds(open_group(&one, "p"), 0, 0, 0);
	check_kinds(open_group(&four, "pgp"), 1, 0, 1);
	check_kinds(open_group(&four, "ggg"), 2, 0, 0);
	check_kinds(leases_for(&four, true), 2, 0, 1);
}

static void pairs_get_spare_counters_by_their_share(void **state)
{
	struct machine machine = { .capacity = { 6 } };

	for (int i = 0; i < 4; i++)
		open_group(&machine, "p");
	check_kinds(leases_for(&machine, true), 0, 0, 3);
	open_group(&machine, "g");
	check_kinds(leases_for(&machine, false), 1, 0, 2);
	for (int i = 0; i < 20; i++)
		open_group(&machine, "g");
	check_kinds(leases_for(&machine, false), 4, 0, 1);
}

static void every_admitted_group_fits_the_leases(void **state)
{
	struct cpmu_random random = { 1 };

	for (int round = 0; round < 3000; round++) {
		const char *letters = round % 2 ? "ggc" : "ggp";
		struct machine machine = {
			.capacity = { cpmu_random_below(&random, 8),
				      round % 4 == 1 },
		};
		struct cpmu_by_kind needs[MAX_GROUPS], wanted;
		u32 groups = 1 + cpmu_random_below(&random, MAX_GROUPS);

		for (u32 i = 0; i < groups; i++) {
			char members[8] = "";

			for (u32 n = 1 + cpmu_random_below(&random, 5); n--;)
				members[n] =
					letters[cpmu_random_below(&random, 3)];
			needs[i] = open_group(&machine, members);
		}

		wanted = leases_for(&machine, cpmu_random_below(&random, 2));
		assert_in_range(cpmu_programmable(&wanted), 0,
				machine.capacity.counters);
		for (u32 i = 0; i < groups; i++)
			assert_true(cpmu_fits(&needs[i], &wanted));

		while (machine.nr_events)
			cpmu_needs_change(&machine.needs,
					  &machine.each[--machine.nr_events],
					  -1);
		check_kinds(leases_for(&machine, false), 0, 0, 0);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_counter_is_left_unless_it_is_the_only_one),
		cmocka_unit_test(what_is_not_needed_is_leased_only_when_eager),
		cmocka_unit_test(a_group_may_use_the_cycle_counter_once),
		cmocka_unit_test(a_pair_is_whole_or_refused),
		cmocka_unit_test(pairs_get_spare_counters_by_their_share),
		cmocka_unit_test(every_admitted_group_fits_the_leases),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
