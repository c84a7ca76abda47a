// SPDX-License-Identifier: GPL-2.0-only
// with: tests/unit/sched_fixture.c
/* The scheduler's rules, each on a case that shows it. */
#include "sched_fixture.h"

#define ROTATING CPMU_ROLE_ROTATING
#define FAVOURED CPMU_ROLE_FAVOURED
#define FIXED CPMU_ROLE_FIXED

#define SEEDS 20

static struct fixture the_fixture;
static struct fixture *const fixture = &the_fixture;
static struct cpmu_sched *const sched = &the_fixture.sched;
static struct test_group *const groups = the_fixture.groups;

static void add_singles(unsigned int count)
{
	while (count--)
		add(fixture, "g", ROTATING);
}

/* Which of the first 32 groups are on the counters. */
static u32 hand(void)
{
	u32 set = 0;

	for (unsigned int i = 0; i < fixture->nr_groups; i++)
		set |= (u32)(groups[i].present && groups[i].group.on) << i;
	return set;
}

static void nothing_rotates_while_everything_fits(void **state)
{
	set_up(fixture, "gggggc", 1);
	add(fixture, "gg", ROTATING);
	add(fixture, "gc", ROTATING);
	add_singles(2);
	assert_int_equal(hand(), 0xf);
	assert_false(cpmu_sched_rotates(sched));
	add_singles(1);
	assert_true(cpmu_sched_rotates(sched));
}

static void a_pinned_group_takes_the_firm_counter(void **state)
{
	for (unsigned int firm = 0; firm < 3; firm++) {
		struct test_group *pinned;

		set_up(fixture, "ggg", 1);
		sched->firm = 1U << firm;
		add_singles(2);
		pinned = make(fixture, "g", FIXED);
		pinned->group.pinned = true;
		assert_int_equal(enter(fixture, pinned), 0);
		assert_int_equal(pinned->group.members->counter, firm);
		assert_int_equal(hand(), 0x7);
	}
}

static void equal_groups_get_equal_shares(void **state)
{
	for (unsigned int count = 6; count <= 24; count++) {
		set_up(fixture, "ggggg", count);
		add_singles(count);
		deal(fixture, 100 * count);
		for (unsigned int i = 0; i < count; i++)
			assert_in_range(groups[i].turns, 498, 502);
	}
}

static void two_hands_mostly_alternate_but_are_shuffled(void **state)
{
	unsigned int shuffles = 0, together = 0;

	set_up(fixture, "ggggg", 1);
	add_singles(10);
	for (int i = 0; i < 20000; i++) {
		u32 before = hand();

		cpmu_sched_deal(sched);
		shuffles += !!(hand() & before);
		together += groups[0].group.on == groups[1].group.on;
	}
	assert_in_range(shuffles, 100, 220);
	/* 4 times in 9, if any five are as likely a hand as any other. */
	assert_in_range(together, 7000, 11000);
}

static void a_shuffle_can_be_asked_for(void **state)
{
	unsigned int shuffles = 0;

	set_up(fixture, "ggggg", 1);
	add_singles(10);
	for (int i = 0; i < 2000; i++) {
		u32 before = hand();

		sched->shuffle |= i < 1000;
		cpmu_sched_deal(sched);
		shuffles += !!(hand() & before);
	}
	/* Every round of the first half, and one in 64 of the second */
	assert_in_range(shuffles, 495, 520);
}

static void the_seed_decides_the_order(void **state)
{
	u64 histories[3] = {};

	for (int run = 0; run < 3; run++) {
		set_up(fixture, "gg", run / 2);
		add_singles(8);
		for (int i = 0; i < 8; i++) {
			deal(fixture, 1);
			histories[run] = histories[run] << 8 | hand();
		}
	}
	assert_int_equal(histories[0], histories[1]);
	assert_int_not_equal(histories[0], histories[2]);
}

static void spare_counters_go_to_whoever_fits(void **state)
{
	set_up(fixture, "ggggg", 1);
	for (int i = 0; i < 3; i++)
		add(fixture, "gggg", ROTATING);
	add_singles(1);
	deal(fixture, 300);
	for (int i = 0; i < 3; i++)
		assert_in_range(groups[i].turns, 99, 101);
	assert_int_equal(groups[3].turns, 300);
}

static void only_cycles_use_the_cycle_counter(void **state)
{
	set_up(fixture, "ggc", 1);
	add(fixture, "ggc", ROTATING);
	add(fixture, "ccc", ROTATING);
	add(fixture, "ggg", ROTATING);
	deal(fixture, 300);
	assert_in_range(groups[0].turns, 100, 200);
	assert_int_equal(groups[0].turns + groups[1].turns, 300);
	assert_int_equal(groups[2].turns, 0);
}

static void a_free_cycle_counter_is_given_out(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		set_up(fixture, "gc", seed);
		add(fixture, "g", FIXED);
		add(fixture, "c", ROTATING);
		add(fixture, "c", ROTATING);
		deal(fixture, 100);
		assert_in_range(groups[1].turns, 49, 51);
		assert_int_equal(groups[1].turns + groups[2].turns, 100);

		leave(fixture, &groups[groups[1].group.on ? 1 : 2]);
		cpmu_sched_fill(sched);
		assert_int_equal(cpmu_sched_waiting(sched), 0);
	}
}

static void pairs_rotate_beside_other_counters(void **state)
{
	set_up(fixture, "pgg", 1);
	add(fixture, "p", ROTATING);
	add(fixture, "p", ROTATING);
	add_singles(4);
	deal(fixture, 400);
	for (int i = 0; i < 6; i++)
		assert_in_range(groups[i].turns, 198, 202);
}

static void fixed_groups_displace_others_and_stay(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct test_group *fixed;

		set_up(fixture, "ggggg", seed);
		add_singles(6);
		sched->moved = false;
		fixed = add(fixture, "ggg", FIXED);
		assert_true(sched->moved);
		deal(fixture, 60);
		assert_int_equal(fixed->turns, 60);
		assert_in_range(groups[0].turns, 19, 21);
	}
}

static void a_fixed_group_with_no_room_is_refused(void **state)
{
	set_up(fixture, "ggg", 1);
	add(fixture, "gg", FIXED);
	add_singles(1);
	assert_int_equal(enter(fixture, make(fixture, "gg", FIXED)), -EAGAIN);
	assert_int_equal(hand(), 0x3);

	add(fixture, "g", FIXED);
	assert_int_equal(hand(), 0x9);
	assert_false(cpmu_sched_rotates(sched));
}

static void the_first_favoured_group_has_the_cycle_counter(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		set_up(fixture, "gggc", seed);
		add(fixture, "gc", ROTATING);
		add(fixture, "c", FAVOURED);
		add(fixture, "c", FAVOURED);
		add_singles(3);
		deal(fixture, 50);
		assert_int_equal(groups[1].turns, 50);
		assert_int_equal(groups[1].members[0].counter, 3);
		assert_in_range(groups[2].turns, 10, 49);
	}
}

static void a_favoured_group_keeps_a_general_counter(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		struct test_group *favoured;

		set_up(fixture, "ggggg", seed);
		add_singles(seed % 10);
		favoured = add(fixture, "g", FAVOURED);
		add(fixture, "gggg", ROTATING);
		add_singles(1);
		deal(fixture, 50);
		assert_int_equal(favoured->turns, 50);
	}
}

static void a_favoured_group_starves_nobody(void **state)
{
	for (int position = 0; position < 3; position++) {
		set_up(fixture, "ggg", 1);
		for (int i = 0; i < 3; i++)
			add(fixture, i == position ? "g" : "ggg",
			    i == position ? FAVOURED : ROTATING);
		deal(fixture, 90);
		for (int i = 0; i < 3; i++)
			assert_in_range(groups[i].turns, 29, 31);
	}
}

static void a_favoured_group_yields_when_room_shrinks(void **state)
{
	set_up(fixture, "ggg", 1);
	add(fixture, "g", FAVOURED);
	add(fixture, "gg", ROTATING);
	add(fixture, "g", FIXED);
	deal(fixture, 100);
	assert_in_range(groups[0].turns, 48, 52);
	assert_in_range(groups[1].turns, 48, 52);

	set_up(fixture, "g", 1);
	add(fixture, "g", FAVOURED);
	add(fixture, "g", FIXED);
	assert_int_equal(hand(), 0x2);
}

static void a_new_counter_is_used_at_once(void **state)
{
	set_up(fixture, "", 1);
	add_singles(2);
	assert_false(cpmu_sched_rotates(sched));
	cpmu_sched_add_counter(sched, 31, CPMU_KIND_GENERAL);
	cpmu_sched_add_counter(sched, 7, CPMU_KIND_GENERAL);
	check_invariants(fixture);
	assert_int_equal(hand(), 0x3);
}

static void a_fixed_group_outlives_its_counter(void **state)
{
	struct test_group *fixed;

	set_up(fixture, "gg", 1);
	fixed = add(fixture, "g", FIXED);
	add_singles(1);
	cpmu_sched_remove_counter(sched, fixed->members[0].counter);
	check_invariants(fixture);
	assert_int_equal(hand(), 0x1);

	cpmu_sched_remove_counter(sched, fixed->members[0].counter);
	check_invariants(fixture);
	assert_int_equal(hand(), 0);

	cpmu_sched_add_counter(sched, 0, CPMU_KIND_GENERAL);
	deal(fixture, 2);
	deal(fixture, 10);
	assert_int_equal(fixed->turns, 10);
}

/* The groups from @first on are a task's: they leave, and come back. */
static void switch_out(unsigned int first, unsigned int count)
{
	for (unsigned int i = first; i < first + count; i++)
		leave(fixture, &groups[i]);
}

static void switch_in(unsigned int first, unsigned int count)
{
	for (unsigned int i = first; i < first + count; i++)
		assert_int_equal(enter(fixture, &groups[i]), 0);
}

static void a_place_outlives_other_tasks_rounds(void **state)
{
	unsigned int turns[10] = {};

	set_up(fixture, "ggggg", 1);
	add_singles(7);
	switch_out(0, 7);
	add_singles(10);
	for (unsigned int i = 0; i < 400; i++) {
		u32 before = hand();

		switch_out(7, 10);
		switch_in(0, 7);
		deal(fixture, i % 5);
		switch_out(0, 7);
		switch_in(7, 10);
		assert_int_equal(hand(), before);

		deal(fixture, 1);
		for (int g = 0; g < 10; g++)
			turns[g] += groups[7 + g].turns;
	}
	for (int g = 0; g < 10; g++)
		assert_in_range(turns[g], 199, 201);
}

static void a_new_threads_first_hand_is_uniform(void **state)
{
	unsigned int turns[12] = {};
	u64 seed = 1;

	for (int thread = 0; thread < 6000; thread++) {
		set_up(fixture, "ggggg", seed);
		add_singles(12);
		for (int i = 0; i < 12; i++)
			turns[i] += groups[i].group.on;
		seed = sched->random.state;
	}
	/* The standard deviation is 38. */
	for (int i = 0; i < 12; i++)
		assert_in_range(turns[i], 2500 - 150, 2500 + 150);
}

/* Opens that race can make one. Its need would be too small once some had left. */
static void a_group_too_large_to_count_is_refused(void **state)
{
	struct cpmu_member members[CPMU_MAX_COUNTERS + 8] = {};
	struct cpmu_group group = {};

	set_up(fixture, "ggggg", 1);
	group.known = true; /* it may have been smaller once */
	for (int i = 0; i < CPMU_MAX_COUNTERS + 8; i++)
		cpmu_group_join(&group, &members[i]);
	assert_int_equal(cpmu_sched_add(sched, &group), -EAGAIN);
	check_invariants(fixture);
}

static void a_patient_fixed_group_waits_for_its_counter(void **state)
{
	struct test_group *pinned;

	set_up(fixture, "g", 1);
	pinned = make(fixture, "gg", FIXED);
	assert_int_equal(enter(fixture, pinned), -EAGAIN);
	pinned->group.patient = true;
	assert_int_equal(enter(fixture, pinned), 0);
	assert_false(pinned->group.on);
	cpmu_sched_add_counter(sched, 1, CPMU_KIND_GENERAL);
	assert_true(pinned->group.on);
	check_invariants(fixture);
}

static void groups_past_the_limit_are_refused(void **state)
{
	struct test_group *away, *excess;

	set_up(fixture, "ggggg", 1);
	away = add(fixture, "g", ROTATING);
	leave(fixture, away);
	add_singles(CPMU_MAX_GROUPS);
	excess = make(fixture, "g", ROTATING);
	assert_int_equal(enter(fixture, excess), -EAGAIN);
	assert_int_equal(enter(fixture, away), -EAGAIN);
	add(fixture, "g", FIXED);

	deal(fixture, CPMU_MAX_GROUPS);
	for (int i = 1; i <= CPMU_MAX_GROUPS; i++)
		assert_in_range(groups[i].turns, 3, 5);

	leave(fixture, &groups[1]);
	leave(fixture, &groups[2]);
	assert_int_equal(enter(fixture, excess), 0);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_rotates_while_everything_fits),
		cmocka_unit_test(a_pinned_group_takes_the_firm_counter),
		cmocka_unit_test(equal_groups_get_equal_shares),
		cmocka_unit_test(two_hands_mostly_alternate_but_are_shuffled),
		cmocka_unit_test(a_shuffle_can_be_asked_for),
		cmocka_unit_test(the_seed_decides_the_order),
		cmocka_unit_test(spare_counters_go_to_whoever_fits),
		cmocka_unit_test(only_cycles_use_the_cycle_counter),
		cmocka_unit_test(a_free_cycle_counter_is_given_out),
		cmocka_unit_test(pairs_rotate_beside_other_counters),
		cmocka_unit_test(fixed_groups_displace_others_and_stay),
		cmocka_unit_test(a_fixed_group_with_no_room_is_refused),
		cmocka_unit_test(the_first_favoured_group_has_the_cycle_counter),
		cmocka_unit_test(a_favoured_group_keeps_a_general_counter),
		cmocka_unit_test(a_favoured_group_starves_nobody),
		cmocka_unit_test(a_favoured_group_yields_when_room_shrinks),
		cmocka_unit_test(a_new_counter_is_used_at_once),
		cmocka_unit_test(a_fixed_group_outlives_its_counter),
		cmocka_unit_test(a_place_outlives_other_tasks_rounds),
		cmocka_unit_test(a_new_threads_first_hand_is_uniform),
		cmocka_unit_test(a_group_too_large_to_count_is_refused),
		cmocka_unit_test(a_patient_fixed_group_waits_for_its_counter),
		cmocka_unit_test(groups_past_the_limit_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
