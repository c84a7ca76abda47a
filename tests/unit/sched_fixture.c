// SPDX-License-Identifier: GPL-2.0-only
#include "sched_fixture.h"

enum cpmu_kind kind_of(char letter)
{
	if (letter == 'c')
		return CPMU_KIND_CYCLES;
	return letter == 'p' ? CPMU_KIND_PAIR : CPMU_KIND_GENERAL;
}

void set_up(struct fixture *fixture, const char *counters, u64 seed)
{
	fixture->sched = (struct cpmu_sched){ .random.state = seed };
	fixture->nr_groups = 0;
	fixture->precedence = false;
	for (unsigned int i = 0; counters[i]; i++)
		cpmu_sched_add_counter(&fixture->sched, i,
				       kind_of(counters[i]));
}

struct test_group *make(struct fixture *fixture, const char *members,
			enum cpmu_role role)
{
	struct test_group *group = &fixture->groups[fixture->nr_groups++];

	*group = (struct test_group){ .group.role = role };
	for (unsigned int i = 0; members[i]; i++) {
		group->members[i].kind = kind_of(members[i]);
		cpmu_group_join(&group->group, &group->members[i]);
	}
	return group;
}

int enter(struct fixture *fixture, struct test_group *group)
{
	int ret = fixture->precedence ?
			  cpmu_precedence_add(&fixture->sched, &group->group) :
			  cpmu_sched_add(&fixture->sched, &group->group);

	group->present = !ret;
	check_invariants(fixture);
	return ret;
}

/* The members join again at once, so that the group is ready to return. */
void leave(struct fixture *fixture, struct test_group *group)
{
	unsigned int size = 0;

	while (group->group.members) {
		cpmu_sched_remove_member(&fixture->sched,
					 &group->members[size++]);
		group->present = group->group.members;
		check_invariants(fixture);
	}
	for (unsigned int i = 0; i < size; i++)
		cpmu_group_join(&group->group, &group->members[i]);
}

struct test_group *add(struct fixture *fixture, const char *members,
		       enum cpmu_role role)
{
	struct test_group *group = make(fixture, members, role);

	assert_int_equal(enter(fixture, group), 0);
	return group;
}

void deal(struct fixture *fixture, unsigned int hands)
{
	for (unsigned int i = 0; i < fixture->nr_groups; i++)
		fixture->groups[i].turns = 0;
	while (hands--) {
		if (fixture->precedence)
			cpmu_precedence_deal(&fixture->sched);
		else
			cpmu_sched_deal(&fixture->sched);
		check_invariants(fixture);
		for (unsigned int i = 0; i < fixture->nr_groups; i++) {
			struct test_group *group = &fixture->groups[i];

			group->turns += group->present && group->group.on;
		}
	}
}

/* Returns the counters of a group that is on: one for each of its members. */
static u32 check_whole(const struct cpmu_sched *sched,
		       const struct cpmu_group *group)
{
	u32 counters = 0;

	for (const struct cpmu_member *member = group->members; member;
	     member = member->next) {
		u32 bit = 1U << member->counter;

		assert_ptr_equal(cpmu_sched_owner(sched, member->counter),
				 member);
		assert_true(bit & sched->of_kind[member->kind] ||
			    (member->kind == CPMU_KIND_CYCLES &&
			     bit & sched->of_kind[CPMU_KIND_GENERAL]));
		counters |= bit;
	}
	return counters;
}

void check_invariants(const struct fixture *fixture)
{
	const struct cpmu_sched *sched = &fixture->sched;
	unsigned int present = 0, waiting = 0;
	u32 owned = 0, held = 0;

	for (unsigned int i = 0; i < fixture->nr_groups; i++) {
		const struct cpmu_group *group = &fixture->groups[i].group;
		const struct cpmu_pile *pile = &sched->piles[group->owed];
		u32 counters;

		if (!fixture->groups[i].present) {
			assert_ptr_not_equal(sched->favoured, group);
			continue;
		}
		present++;
		if (!group->on) {
			waiting++;
			assert_ptr_not_equal(sched->favoured, group);
			assert_in_range(group->seat - pile->groups, 0,
					pile->size - 1);
			assert_ptr_equal(*group->seat, group);
			continue;
		}
		counters = check_whole(sched, group);
		owned |= counters;
		if (group->role == CPMU_ROLE_FIXED || group == sched->favoured)
			held |= counters;
	}
	assert_int_equal(sched->free, sched->usable & ~owned);
	assert_int_equal(sched->held, held);
	assert_int_equal(sched->nr_groups, present);
	assert_int_equal(cpmu_sched_waiting(sched), waiting);
}
