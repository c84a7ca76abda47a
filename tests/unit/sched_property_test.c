// SPDX-License-Identifier: GPL-2.0-only
// with: tests/unit/sched_fixture.c
/* The scheduler on random machines and groups, with the fixture's invariants. */
#include "sched_fixture.h"

#define SEEDS 210
#define MAX_COUNTERS 7
#define MAX_GROUPS 14

static struct fixture the_fixture;
static struct cpmu_random dice;

static u32 below(u32 limit)
{
	return cpmu_random_below(&dice, limit);
}

static char random_letter(void)
{
	return "ggggggcp"[below(8)];
}

static void make_at_random(struct fixture *fixture, u64 seed)
{
	static const char *const machines[] = { "g",	  "gg",	  "gc", "ggggg",
						"gggggc", "pggg", "ppg" };

	dice.state = seed << 32;
	set_up(fixture, machines[seed % 7], seed);
	for (u32 count = 2 + below(MAX_GROUPS - 1); count; count--) {
		char members[MAX_MEMBERS] = {};
		u32 size = below(2) ? 1 : 1 + below(5);
		enum cpmu_role role = CPMU_ROLE_ROTATING;
		struct cpmu_group *group;

		for (u32 i = 0; i < size; i++)
			members[i] = random_letter();
		if (!below(12))
			role = CPMU_ROLE_FIXED;
		else if (size == 1 && !below(4))
			role = CPMU_ROLE_FAVOURED;
		group = &make(fixture, members, role)->group;
		group->cpu_wide = !below(4);
		group->pinned = role == CPMU_ROLE_FIXED && below(2);
	}
	fixture->sched.firm = below(64);
}

static bool fits(const struct cpmu_sched *sched, const struct cpmu_group *group,
		 u32 counters)
{
	struct cpmu_by_kind have;

	for (int kind = 0; kind < CPMU_NR_KINDS; kind++)
		have.of[kind] = __builtin_popcount(counters &
						   sched->of_kind[kind]);
	return cpmu_fits(&group->need, &have);
}

/* The counters that no fixed group has. */
static u32 unfixed(const struct cpmu_sched *sched)
{
	u32 counters = sched->usable & ~sched->held;

	if (sched->favoured)
		counters |= 1U << sched->favoured->members->counter;
	return counters;
}

static void check_shares(struct fixture *fixture)
{
	const unsigned int rounds = 30;
	struct cpmu_sched *sched = &fixture->sched;

	/* A group that waits for ever stops the timer, or gets its share. */
	deal(fixture, 2 * sched->nr_groups);
	if (cpmu_sched_rotates(sched))
		deal(fixture, rounds * sched->nr_groups);
	for (unsigned int i = 0; i < fixture->nr_groups; i++) {
		struct test_group *group = &fixture->groups[i];

		if (!group->present ||
		    !fits(sched, &group->group, unfixed(sched)))
			continue;
		if (cpmu_sched_rotates(sched))
			assert_true(group->turns >= rounds - 1);
		else
			assert_true(group->group.on);
	}
}

static void enter_all(struct fixture *fixture)
{
	for (unsigned int i = 0; i < fixture->nr_groups; i++)
		enter(fixture, &fixture->groups[i]);
}

static void each_of_n_groups_gets_one_nth(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		make_at_random(&the_fixture, seed);
		enter_all(&the_fixture);
		check_shares(&the_fixture);
	}
}

static void no_waiting_group_fits_on_what_a_deal_leaves(void **state)
{
	struct fixture *fixture = &the_fixture;
	struct cpmu_sched *sched = &fixture->sched;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		make_at_random(fixture, seed);
		enter_all(fixture);
		for (int hands = 0; hands < 30; hands++) {
			deal(fixture, 1);
			for (unsigned int i = 0; i < fixture->nr_groups; i++) {
				struct test_group *group = &fixture->groups[i];

				assert_false(group->present &&
					     !group->group.on &&
					     fits(sched, &group->group,
						  sched->free));
			}
		}
	}
}

/* As in a context switch: groups leave whole, perhaps @other acts, and most return. */
static void switch_tasks(struct fixture *fixture, struct test_group *other)
{
	bool away[CPMU_PILE_SIZE] = {};

	for (unsigned int i = 0; i < fixture->nr_groups; i++) {
		struct test_group *test = &fixture->groups[i];
		struct cpmu_group *group = &test->group;

		away[i] = test->present && !group->cpu_wide;
		if (away[i])
			cpmu_sched_remove(&fixture->sched, group,
					  group->members,
					  !group->members->next);
		test->present &= !away[i];
	}
	check_invariants(fixture);

	if (other && other->present)
		leave(fixture, other);
	else if (other && !away[other - fixture->groups])
		enter(fixture, other);

	for (unsigned int i = 0; i < fixture->nr_groups; i++) {
		struct test_group *test = &fixture->groups[i];
		bool was_on = test->group.on;

		if (!away[i] || !below(8))
			continue;
		if (test->group.known &&
		    cpmu_sched_put_back(&fixture->sched, &test->group,
					test->group.members,
					!test->group.members->next)) {
			test->present = true;
			assert_int_equal(test->group.on, was_on);
		} else {
			enter(fixture, test);
		}
	}
}

static void change_counter(struct cpmu_sched *sched)
{
	unsigned int counter = below(MAX_COUNTERS);

	if (sched->usable >> counter & 1)
		cpmu_sched_remove_counter(sched, counter);
	else
		cpmu_sched_add_counter(sched, counter,
				       kind_of(random_letter()));
}

static void act_at_random(struct fixture *fixture)
{
	struct test_group *test = &fixture->groups[below(fixture->nr_groups)];
	struct cpmu_group *group = &test->group;
	u32 action = below(16);

	if (action == 0)
		change_counter(&fixture->sched);
	else if (action == 1)
		cpmu_precedence_fill(&fixture->sched);
	else if (action == 2 && !test->present)
		group->known = false;
	else if (action < 4)
		deal(fixture, 1);
	else if (action < 6)
		cpmu_precedence_deal(&fixture->sched);
	else if (action < 10)
		switch_tasks(fixture, below(2) ? test : NULL);
	else if (test->present)
		leave(fixture, test);
	else
		enter(fixture, test);
	check_invariants(fixture);
}

static void shares_hold_after_any_history(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		make_at_random(&the_fixture, seed);
		the_fixture.precedence = seed % 2;
		for (int step = 0; step < 300; step++)
			act_at_random(&the_fixture);
		the_fixture.precedence = false;
		check_shares(&the_fixture);
	}
}

/* All leave, and come back in a later round. */
static void check_place_is_kept(struct fixture *fixture)
{
	struct cpmu_sched *sched = &fixture->sched;
	bool on[12], owed[12];

	for (int i = 0; i < 12; i++) {
		struct cpmu_group *group = &fixture->groups[i].group;

		on[i] = group->on;
		owed[i] = group->owed;
		cpmu_sched_remove(sched, group, group->members, true);
		fixture->groups[i].present = false;
	}
	deal(fixture, below(4));

	for (int i = 0; i < 12; i++) {
		struct cpmu_group *group = &fixture->groups[i].group;

		assert_int_equal(enter(fixture, &fixture->groups[i]), 0);
		assert_int_equal(group->on, on[i]);
		assert_int_equal(group->owed, owed[i]);
	}
}

static void a_group_keeps_its_place_while_it_is_away(void **state)
{
	set_up(&the_fixture, "ggggg", 1);
	for (int i = 0; i < 12; i++)
		add(&the_fixture, "g", CPMU_ROLE_ROTATING);
	for (int turn = 0; turn < 200; turn++) {
		deal(&the_fixture, below(3));
		check_place_is_kept(&the_fixture);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_of_n_groups_gets_one_nth),
		cmocka_unit_test(no_waiting_group_fits_on_what_a_deal_leaves),
		cmocka_unit_test(shares_hold_after_any_history),
		cmocka_unit_test(a_group_keeps_its_place_while_it_is_away),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
