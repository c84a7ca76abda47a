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
	struct cpmu_demand demand;
	struct cpmu_claim claims[MAX_GROUPS * 8];
	unsigned int nr_claims;
};

static struct cpmu_wish wish_of(const struct machine *machine)
{
	struct cpmu_wish wish = {};

	cpmu_wish_add(&wish, &machine->demand);
	return wish;
}

/* Opens members until one is refused. Returns what those before it need. */
static struct cpmu_room open_group(struct machine *machine, const char *members)
{
	struct cpmu_room need = {};

	for (; *members; members++) {
		struct cpmu_claim *claim = &machine->claims[machine->nr_claims];
		struct cpmu_wish wish = wish_of(machine);
		struct cpmu_room more = need;

		claim->kind = *members == 'c' ? CPMU_KIND_CYCLES :
			      *members == 'p' ? CPMU_KIND_PAIR :
						CPMU_KIND_GENERAL;
		cpmu_room_add(&more, claim->kind);
		if (!cpmu_admit(claim, &more, &wish, &machine->capacity))
			break;
		cpmu_demand_change(&machine->demand, claim, 1);
		machine->nr_claims++;
		need = more;
	}
	return need;
}

static struct cpmu_room plan_for(const struct machine *machine, bool eager)
{
	struct cpmu_wish wish = wish_of(machine);

	return cpmu_plan(&wish, &machine->capacity, eager);
}

static void check_room(struct cpmu_room room, int general, int cycles,
		       int pairs)
{
	assert_int_equal(room.of[CPMU_KIND_GENERAL], general);
	assert_int_equal(room.of[CPMU_KIND_CYCLES], cycles);
	assert_int_equal(room.of[CPMU_KIND_PAIR], pairs);
}

static void one_counter_is_left_unless_it_is_the_only_one(void **state)
{
	assert_int_equal(cpmu_budget(6, 0), 5);
	assert_int_equal(cpmu_budget(2, 0), 1);
	assert_int_equal(cpmu_budget(1, 0), 1);
	assert_int_equal(cpmu_budget(0, 0), 0);
	assert_int_equal(cpmu_budget(6, 2), 2);
	assert_int_equal(cpmu_budget(6, 6), 6);
	assert_int_equal(cpmu_budget(5, ~0U), 5);
}

static void what_is_not_needed_is_leased_only_when_eager(void **state)
{
	struct machine machine = { .capacity = { 5, true } };

	check_room(plan_for(&machine, false), 0, 0, 0);
	open_group(&machine, "gg");
	check_room(plan_for(&machine, false), 2, 0, 0);
	check_room(plan_for(&machine, true), 5, 1, 0);
	open_group(&machine, "c");
	check_room(plan_for(&machine, false), 2, 1, 0);
	open_group(&machine, "c");
	check_room(plan_for(&machine, false), 3, 1, 0);
}

static void a_group_may_use_the_cycle_counter_once(void **state)
{
	struct machine with = { .capacity = { 2, true } };
	struct machine without = { .capacity = { 2, false } };

	check_room(open_group(&with, "ccgg"), 1, 2, 0);
	check_room(open_group(&without, "cgg"), 1, 1, 0);
	check_room(plan_for(&without, true), 2, 0, 0);
}

static void a_pair_is_whole_or_refused(void **state)
{
	struct machine one = { .capacity = { 1 } };
	struct machine four = { .capacity = { 4 } };

	check_room(open_group(&one, "p"), 0, 0, 0);
	check_room(open_group(&four, "pgp"), 1, 0, 1);
	check_room(open_group(&four, "ggg"), 2, 0, 0);
	check_room(plan_for(&four, true), 2, 0, 1);
}

static void pairs_get_spare_counters_by_their_share(void **state)
{
	struct machine machine = { .capacity = { 6 } };

	for (int i = 0; i < 4; i++)
		open_group(&machine, "p");
	check_room(plan_for(&machine, true), 0, 0, 3);
	open_group(&machine, "g");
	check_room(plan_for(&machine, false), 1, 0, 2);
	for (int i = 0; i < 20; i++)
		open_group(&machine, "g");
	check_room(plan_for(&machine, false), 4, 0, 1);
}

static void every_admitted_group_fits_the_plan(void **state)
{
	struct cpmu_random random = { 1 };

	for (int round = 0; round < 3000; round++) {
		const char *letters = round % 2 ? "ggc" : "ggp";
		struct machine machine = {
			.capacity = { cpmu_random_below(&random, 8),
				      round % 4 == 1 },
		};
		struct cpmu_room needs[MAX_GROUPS], plan;
		u32 groups = 1 + cpmu_random_below(&random, MAX_GROUPS);

		for (u32 i = 0; i < groups; i++) {
			char members[8] = "";

			for (u32 n = 1 + cpmu_random_below(&random, 5); n--;)
				members[n] =
					letters[cpmu_random_below(&random, 3)];
			needs[i] = open_group(&machine, members);
		}

		plan = plan_for(&machine, cpmu_random_below(&random, 2));
		assert_in_range(cpmu_programmable(&plan), 0,
				machine.capacity.counters);
		for (u32 i = 0; i < groups; i++)
			assert_true(cpmu_fits(&needs[i], &plan));

		while (machine.nr_claims)
			cpmu_demand_change(&machine.demand,
					   &machine.claims[--machine.nr_claims],
					   -1);
		check_room(plan_for(&machine, false), 0, 0, 0);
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
		cmocka_unit_test(every_admitted_group_fits_the_plan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
