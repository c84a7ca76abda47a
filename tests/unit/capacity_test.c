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

	/* For the events that are opened next */
	bool pinned;
	unsigned int depth; /* of the first of them, or 0 on a CPU */
};

static struct machine with_counters(unsigned int counters, bool cycles)
{
	struct machine machine = {
		.capacity = cpmu_capacity_of(counters, counters, 0),
	};

	machine.capacity.cycles = cycles;
	return machine;
}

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
		need->pinned = machine->pinned;
		need->depth = machine->depth ? machine->depth++ : 0;
		need->pinned_depth = need->depth;
		cpmu_by_kind_add(&more, need->kind);
		if (!cpmu_admit(need, &more, &demand, &machine->capacity))
			break;
		cpmu_needs_change(&machine->needs, need, 1);
		machine->nr_events++;
		group = more;
	}
	return group;
}

static struct cpmu_leases sorts_for(const struct machine *machine)
{
	struct cpmu_demand demand = demand_of(machine);

	return cpmu_leases_for(&demand, &machine->capacity);
}

static struct cpmu_by_kind leases_for(const struct machine *machine)
{
	return sorts_for(machine).all;
}

static void open_singles(struct machine *machine, int count)
{
	while (count--)
		open_group(machine, "g");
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
	assert_int_equal(cpmu_capacity_of(6, 0, 0).share, 5);
	assert_int_equal(cpmu_capacity_of(2, 0, 0).share, 1);
	assert_int_equal(cpmu_capacity_of(1, 0, 0).share, 1);
	assert_int_equal(cpmu_capacity_of(0, 0, 0).share, 0);
	assert_int_equal(cpmu_capacity_of(6, 2, 0).share, 2);
	assert_int_equal(cpmu_capacity_of(6, 6, 0).share, 6);
	assert_int_equal(cpmu_capacity_of(5, ~0U, 0).share, 5);
	assert_int_equal(cpmu_capacity_of(6, 0, 0).counters, 5);
}

static void a_group_may_have_both_of_two_counters(void **state)
{
	struct machine machine = { .capacity = cpmu_capacity_of(2, 0, 0) };

	open_singles(&machine, 2);
	check_kinds(leases_for(&machine), 1, 0, 0);
	check_kinds(open_group(&machine, "ggg"), 2, 0, 0);
	check_kinds(leases_for(&machine), 2, 0, 0);
}

static void a_pinned_event_leaves_others_the_second_of_two(void **state)
{
	struct machine machine = { .capacity = cpmu_capacity_of(2, 0, 0) };

	open_singles(&machine, 3);
	machine.pinned = true;
	open_singles(&machine, 1);
	check_kinds(leases_for(&machine), 2, 0, 0);
	check_kinds(sorts_for(&machine).firm, 1, 0, 0);
}

static void tasks_need_no_more_than_the_one_with_most(void **state)
{
	struct machine machine = with_counters(6, false);

	for (int task = 0; task < 10; task++) {
		machine.depth = 1;
		open_singles(&machine, task == 3 ? 3 : 2);
	}
	check_kinds(leases_for(&machine), 3, 0, 0);
	machine.depth = 0;
	open_singles(&machine, 2);
	check_kinds(leases_for(&machine), 5, 0, 0);
}

static void only_pinned_events_get_firm_leases(void **state)
{
	struct machine machine = with_counters(5, true);

	open_singles(&machine, 8);
	open_group(&machine, "c");
	check_kinds(sorts_for(&machine).firm, 0, 0, 0);
	machine.pinned = true;
	open_group(&machine, "ggc");
	check_kinds(sorts_for(&machine).firm, 2, 1, 0);
	check_kinds(leases_for(&machine), 5, 1, 0);
}

static void only_events_that_rotate_anyway_make_room(void **state)
{
	struct machine machine = { .capacity = cpmu_capacity_of(6, 0, 3) };

	open_singles(&machine, 5);
	check_kinds(leases_for(&machine), 5, 0, 0);
	open_singles(&machine, 1);
	check_kinds(leases_for(&machine), 3, 0, 0);
}

static void making_room_stops_none_of_our_groups(void **state)
{
	struct machine machine = { .capacity = cpmu_capacity_of(6, 0, 6) };

	open_singles(&machine, 8);
	check_kinds(leases_for(&machine), 1, 0, 0);
	open_group(&machine, "gg");
	check_kinds(leases_for(&machine), 2, 0, 0);
	machine.pinned = true;
	open_singles(&machine, 1);
	check_kinds(leases_for(&machine), 3, 0, 0);
}

static void what_is_not_needed_is_not_leased(void **state)
{
	struct machine machine = with_counters(5, true);

	check_kinds(leases_for(&machine), 0, 0, 0);
	open_group(&machine, "gg");
	check_kinds(leases_for(&machine), 2, 0, 0);
	open_group(&machine, "c");
	check_kinds(leases_for(&machine), 2, 1, 0);
	open_group(&machine, "c");
	check_kinds(leases_for(&machine), 3, 1, 0);
}

static void a_group_may_use_the_cycle_counter_once(void **state)
{
	struct machine with = with_counters(2, true);
	struct machine without = with_counters(2, false);

	check_kinds(open_group(&with, "ccgg"), 1, 2, 0);
	check_kinds(open_group(&without, "cgg"), 1, 1, 0);
	check_kinds(leases_for(&without), 2, 0, 0);
}

static void a_pair_is_whole_or_refused(void **state)
{
	struct machine one = with_counters(1, false);
	struct machine four = with_counters(4, false);

	check_kinds(open_group(&one, "p"), 0, 0, 0);
	check_kinds(open_group(&four, "pgp"), 1, 0, 1);
	check_kinds(open_group(&four, "ggg"), 2, 0, 0);
	check_kinds(leases_for(&four), 2, 0, 1);
}

static void pairs_get_spare_counters_by_their_share(void **state)
{
	struct machine machine = with_counters(6, false);

	for (int i = 0; i < 4; i++)
		open_group(&machine, "p");
	check_kinds(leases_for(&machine), 0, 0, 3);
	open_group(&machine, "g");
	check_kinds(leases_for(&machine), 1, 0, 2);
	for (int i = 0; i < 20; i++)
		open_group(&machine, "g");
	check_kinds(leases_for(&machine), 4, 0, 1);
}

static void every_admitted_group_fits_the_leases(void **state)
{
	struct cpmu_random random = { 1 };

	for (int round = 0; round < 3000; round++) {
		const char *letters = round % 2 ? "ggc" : "ggp";
		struct machine machine = {
			.capacity =
				cpmu_capacity_of(cpmu_random_below(&random, 8),
						 cpmu_random_below(&random, 2) *
							 8,
						 cpmu_random_below(&random, 8)),
		};
		struct cpmu_by_kind needs[MAX_GROUPS], wanted;
		u32 groups = 1 + cpmu_random_below(&random, MAX_GROUPS);

		machine.capacity.cycles = round % 4 == 1;
		for (u32 i = 0; i < groups; i++) {
			char members[8] = "";

			machine.pinned = !cpmu_random_below(&random, 4);
			machine.depth = cpmu_random_below(&random, 2);
			for (u32 n = 1 + cpmu_random_below(&random, 5); n--;)
				members[n] =
					letters[cpmu_random_below(&random, 3)];
			needs[i] = open_group(&machine, members);
		}

		wanted = leases_for(&machine);
		for (int kind = 0; kind < CPMU_NR_KINDS; kind++)
			assert_in_range(sorts_for(&machine).firm.of[kind], 0,
					wanted.of[kind]);
		assert_in_range(cpmu_programmable(&wanted), 0,
				machine.capacity.counters);
		for (u32 i = 0; i < groups; i++)
			assert_true(cpmu_fits(&needs[i], &wanted));

		while (machine.nr_events)
			cpmu_needs_change(&machine.needs,
					  &machine.each[--machine.nr_events],
					  -1);
		check_kinds(leases_for(&machine), 0, 0, 0);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_counter_is_left_unless_it_is_the_only_one),
		cmocka_unit_test(a_group_may_have_both_of_two_counters),
		cmocka_unit_test(a_pinned_event_leaves_others_the_second_of_two),
		cmocka_unit_test(what_is_not_needed_is_not_leased),
		cmocka_unit_test(tasks_need_no_more_than_the_one_with_most),
		cmocka_unit_test(only_pinned_events_get_firm_leases),
		cmocka_unit_test(only_events_that_rotate_anyway_make_room),
		cmocka_unit_test(making_room_stops_none_of_our_groups),
		cmocka_unit_test(a_group_may_use_the_cycle_counter_once),
		cmocka_unit_test(a_pair_is_whole_or_refused),
		cmocka_unit_test(pairs_get_spare_counters_by_their_share),
		cmocka_unit_test(every_admitted_group_fits_the_leases),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
