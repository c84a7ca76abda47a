// SPDX-License-Identifier: GPL-2.0-only
#include "sched.h"

/* How many groups in a row may not fit before a draw gives up. */
#define MAX_MISSES 16

/*
 * A round usually starts with the groups that have waited, because turns that
 * alternate follow a changing rate best. One round in so many starts with any,
 * so that no order lasts long enough for a program to fall in step with it.
 */
#define ROUNDS_PER_SHUFFLE 64

/* The piles */
#define SERVED 0
#define OWED 1

static unsigned int size_of(u32 set)
{
	unsigned int size;

	for (size = 0; set; size++)
		set &= set - 1;
	return size;
}

static struct cpmu_by_kind count_by_kind(const struct cpmu_sched *sched,
					 u32 set)
{
	struct cpmu_by_kind have;
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++)
		have.of[kind] = size_of(set & sched->of_kind[kind]);
	return have;
}

bool cpmu_sched_fits(const struct cpmu_sched *sched,
		     const struct cpmu_group *group, u32 set)
{
	struct cpmu_by_kind have;

	if (!group->members->next)
		return set & sched->serves[group->members->kind];
	have = count_by_kind(sched, set);
	return cpmu_fits(&group->need, &have);
}

static u32 counters_of(const struct cpmu_group *group)
{
	return cpmu_counters_of(group->members, false);
}

/*
 * Returns false if @group does not fit on the free counters. A member gets the
 * one that it had if it can: that saves a write.
 */
static __always_inline bool place(struct cpmu_sched *sched,
				  struct cpmu_group *group)
{
	struct cpmu_member *member = group->members;
	u32 free = sched->free;

	do {
		u32 choice = cpmu_sched_choice(sched, member, free);
		unsigned int counter = member->counter;

		if (!(choice >> counter & 1)) {
			if (!choice)
				return false;
			counter = cpmu_pop_counter(&choice);
			member->counter = counter;
		}
		sched->owner[counter] = member;
		free &= ~(1U << counter);
		member = member->next;
	} while (member);

	cpmu_sched_take(sched, group, free);
	group->on = true;
	return true;
}

static void lift(struct cpmu_sched *sched, struct cpmu_group *group)
{
	cpmu_sched_release(sched, group, counters_of(group));
	group->on = false;
}

void cpmu_sched_lift(struct cpmu_sched *sched, u32 counters)
{
	while (counters) {
		struct cpmu_group *group =
			sched->owner[__builtin_ctz(counters)]->group;

		counters &= ~counters_of(group);
		lift(sched, group);
		cpmu_sched_pile(sched, group);
		sched->moved = true;
	}
}

/* A turn that is cut short does not count. */
static void evict(struct cpmu_sched *sched, struct cpmu_group *group)
{
	lift(sched, group);
	group->owed = true;
	cpmu_sched_pile(sched, group);
	sched->moved = true;
}

void cpmu_sched_demote(struct cpmu_sched *sched)
{
	sched->held &= ~counters_of(sched->favoured);
	sched->favoured->demoted = true;
	sched->favoured = NULL;
}

/* Whether the favoured group is all that keeps @group from ever running. */
static bool starved_by_favoured(const struct cpmu_sched *sched,
				const struct cpmu_group *group)
{
	u32 unheld = sched->usable & ~sched->held;

	return sched->favoured && !cpmu_sched_fits(sched, group, unheld) &&
	       cpmu_sched_fits(sched, group,
			       unheld | counters_of(sched->favoured));
}

static unsigned int random_counter(struct cpmu_sched *sched, u32 set)
{
	u32 skip = cpmu_random_below(&sched->random, size_of(set));

	while (skip--)
		set &= set - 1;
	return cpmu_pop_counter(&set);
}

/* Places @group, if evicting owners of @victims at random can make room. */
static bool force_in(struct cpmu_sched *sched, struct cpmu_group *group,
		     u32 victims)
{
	u32 useful = 0;
	int kind;

	for (kind = 0; kind < CPMU_NR_KINDS; kind++)
		if (group->need.of[kind])
			useful |= sched->serves[kind];
	victims &= useful;
	if (!cpmu_sched_fits(sched, group, sched->free | victims))
		return false;

	while (!place(sched, group)) {
		unsigned int counter = random_counter(sched,
						      victims & ~sched->free);

		evict(sched, sched->owner[counter]->group);
	}
	return true;
}

/* Whoever has to make way may move to the other counters. */
static bool place_firmly(struct cpmu_sched *sched, struct cpmu_group *group)
{
	u32 victims = cpmu_sched_rotating(sched) & sched->firm;
	u32 others = sched->free & ~sched->firm;
	unsigned long waiting = cpmu_sched_waiting(sched);
	bool placed;

	sched->free &= ~others;
	placed = force_in(sched, group, victims);
	sched->free |= others;
	if (cpmu_sched_waiting(sched) > waiting)
		cpmu_sched_fill(sched);
	return placed;
}

static bool add_fixed(struct cpmu_sched *sched, struct cpmu_group *group)
{
	if (group->pinned && place_firmly(sched, group))
		return true;
	if (starved_by_favoured(sched, group))
		cpmu_sched_demote(sched);
	return force_in(sched, group, cpmu_sched_rotating(sched));
}

static bool starves_nobody(const struct cpmu_sched *sched, u32 taken)
{
	u32 unheld = sched->usable & ~sched->held;
	u32 hand = cpmu_sched_rotating(sched);
	unsigned int pile, i;

	while (hand) {
		i = cpmu_pop_counter(&hand);
		if (!cpmu_sched_fits(sched, sched->owner[i]->group,
				     unheld & ~taken))
			return false;
	}
	for (pile = 0; pile < 2; pile++) {
		for (i = 0; i < sched->piles[pile].size; i++) {
			const struct cpmu_group *group =
				sched->piles[pile].groups[i];

			if (cpmu_sched_fits(sched, group, unheld) &&
			    !cpmu_sched_fits(sched, group, unheld & ~taken))
				return false;
		}
	}
	return true;
}

/* Takes the cycle counter if there is one, even if another is free. */
static bool add_favoured(struct cpmu_sched *sched, struct cpmu_group *group)
{
	u32 choice = cpmu_sched_choice(sched, group->members,
				       sched->usable & ~sched->held);
	struct cpmu_member *owner;
	unsigned int counter;

	if (!choice)
		return false;
	if (choice & sched->free)
		choice &= sched->free;
	counter = random_counter(sched, choice);

	if (!starves_nobody(sched, 1U << counter)) {
		group->demoted = true;
		return false;
	}
	owner = cpmu_sched_owner(sched, counter);
	if (owner)
		evict(sched, owner->group);
	place(sched, group);
	if (owner && force_in(sched, owner->group, 0))
		cpmu_sched_unpile(sched, owner->group);
	return true;
}

/*
 * A thread may not live to see a deal, so the first hand must be as random as
 * any other: a newcomer's chance is the share that the hand has of all groups.
 */
static bool add_newcomer(struct cpmu_sched *sched, struct cpmu_group *group)
{
	u32 hand, in_hand = 0;

	if (starved_by_favoured(sched, group))
		cpmu_sched_demote(sched);
	if (force_in(sched, group, 0))
		return true;

	for (hand = cpmu_sched_rotating(sched); hand;) {
		const struct cpmu_member *member =
			sched->owner[cpmu_pop_counter(&hand)];

		in_hand += member == member->group->members;
	}
	return cpmu_random_below(&sched->random,
				 in_hand + cpmu_sched_waiting(sched) + 1) <
		       in_hand &&
	       force_in(sched, group, cpmu_sched_rotating(sched));
}

/* Returns whether @group, which is in no pile, is now on the counters. */
static bool find_counters(struct cpmu_sched *sched, struct cpmu_group *group)
{
	bool has_turn = group->known && group->on;

	if (group->role == CPMU_ROLE_FIXED)
		return add_fixed(sched, group);
	if (group->role == CPMU_ROLE_FAVOURED && !group->demoted &&
	    !sched->favoured && add_favoured(sched, group))
		return true;
	if (!group->known)
		return add_newcomer(sched, group);
	return has_turn && force_in(sched, group, 0);
}

int cpmu_sched_add(struct cpmu_sched *sched, struct cpmu_group *group)
{
	bool fixed = group->role == CPMU_ROLE_FIXED;

	if (group->known && !group->pinned &&
	    cpmu_sched_put_back(sched, group, group->members, false))
		return 0;
	if (sched->nr_groups >= (fixed ? CPMU_PILE_SIZE : CPMU_MAX_GROUPS) ||
	    cpmu_by_kind_overflowed(&group->need))
		return -EAGAIN;

	if (!group->known)
		group->demoted = false;
	if (!group->members->next && group->members->kind == CPMU_KIND_CYCLES)
		sched->lone_cycles = true;
	group->on = find_counters(sched, group);
	if (fixed && !group->on && !group->patient)
		return -EAGAIN;

	if (!group->known)
		group->owed = !group->on;
	if (!group->on)
		cpmu_sched_pile(sched, group);
	group->known = true;
	sched->nr_groups++;
	return 0;
}

void cpmu_sched_remove_member(struct cpmu_sched *sched,
			      struct cpmu_member *member)
{
	struct cpmu_group *group = member->group;
	struct cpmu_member **link = &group->members;

	while (*link != member)
		link = &(*link)->next;
	*link = member->next;

	if (!group->members)
		cpmu_sched_remove(sched, group, member, true);
	else if (group->on)
		cpmu_sched_release(sched, group, 1U << member->counter);
	member->group = NULL;
	group->need.of[member->kind]--;
}

static void set_kind(struct cpmu_sched *sched, unsigned int counter, int kind)
{
	u32 bit = 1U << counter;
	int other;

	sched->usable = 0;
	for (other = 0; other < CPMU_NR_KINDS; other++) {
		sched->of_kind[other] &= ~bit;
		if (other == kind)
			sched->of_kind[other] |= bit;
		sched->serves[other] = sched->of_kind[other];
		sched->usable |= sched->of_kind[other];
	}
	sched->serves[CPMU_KIND_CYCLES] |= sched->of_kind[CPMU_KIND_GENERAL];
	sched->free = (sched->free | bit) & sched->usable;
}

/* Frees the general counter of a group that had to do without. */
static void use_cycle_counter(struct cpmu_sched *sched)
{
	u32 owned = sched->of_kind[CPMU_KIND_GENERAL] & ~sched->free;
	struct cpmu_group *group = NULL;

	while (owned) {
		struct cpmu_member *member =
			sched->owner[cpmu_pop_counter(&owned)];

		if (member->kind == CPMU_KIND_CYCLES &&
		    (!group || member->group == sched->favoured))
			group = member->group;
	}
	if (!group)
		return;
	lift(sched, group);
	place(sched, group);
	sched->moved = true;
}

void cpmu_sched_add_counter(struct cpmu_sched *sched, unsigned int counter,
			    enum cpmu_kind kind)
{
	set_kind(sched, counter, kind);
	if (kind == CPMU_KIND_CYCLES)
		use_cycle_counter(sched);
	cpmu_sched_fill(sched);
}

/* The owner moves if it can. If not it waits, even if it is fixed. */
void cpmu_sched_remove_counter(struct cpmu_sched *sched, unsigned int counter)
{
	struct cpmu_member *member;
	struct cpmu_group *group;

	member = cpmu_sched_owner(sched, counter);
	group = member ? member->group : NULL;
	if (group)
		lift(sched, group);
	set_kind(sched, counter, CPMU_NR_KINDS);
	if (!sched->usable && !sched->nr_groups)
		sched->lone_cycles = false;
	if (!group)
		return;

	group->known = false;
	if (!find_counters(sched, group))
		cpmu_sched_pile(sched, group);
	group->known = true;
	sched->moved = true;
}

/* A spare cycle counter is common, and seldom a reason to go on looking. */
static u32 worth_filling(const struct cpmu_sched *sched)
{
	return sched->lone_cycles ? ~0U : ~sched->of_kind[CPMU_KIND_CYCLES];
}

static bool has_free_counter(const struct cpmu_sched *sched)
{
	return sched->free & worth_filling(sched);
}

/* Places groups of @pile at random, while they fit. It counts as their turn. */
static __always_inline void draw(struct cpmu_sched *sched,
				 struct cpmu_pile *pile)
{
	struct cpmu_group **groups = pile->groups;
	u32 useful = worth_filling(sched);
	u32 size = pile->size;

	while (size && sched->free & useful) {
		u32 at = cpmu_random_below(&sched->random, size), misses = 0;
		struct cpmu_group *group = groups[at];

		while (!place(sched, group)) {
			if (++misses == size || misses == MAX_MISSES)
				return;
			if (++at == size)
				at = 0;
			group = groups[at];
		}
		pile->size = --size;
		cpmu_group_seat(groups[size], &groups[at]);
		group->owed = false;
	}
}

static void draw_owed(struct cpmu_sched *sched)
{
	draw(sched, &sched->piles[OWED]);
}

void cpmu_sched_fill(struct cpmu_sched *sched)
{
	u32 free = sched->free;
	int pile;

	for (pile = OWED; pile >= SERVED; pile--)
		draw(sched, &sched->piles[pile]);
	if (sched->free != free)
		sched->moved = true;
}

/* With all the counters to choose from, no group that is owed a turn fitted. */
static void unblock_round(struct cpmu_sched *sched)
{
	struct cpmu_pile *owed = &sched->piles[OWED];
	struct cpmu_group *group =
		owed->groups[cpmu_random_below(&sched->random, owed->size)];

	if (starved_by_favoured(sched, group)) {
		struct cpmu_group *favoured = sched->favoured;

		cpmu_sched_demote(sched);
		evict(sched, favoured);
	}
	cpmu_sched_unpile(sched, group);
	group->owed = false;
	if (!force_in(sched, group, 0))
		cpmu_sched_pile(sched, group);
}

static bool round_is_over(const struct cpmu_sched *sched)
{
	return !sched->piles[OWED].size &&
	       (sched->free & sched->of_kind[CPMU_KIND_GENERAL] ||
		!cpmu_sched_rotating(sched));
}

/* Returns the groups that have had their turn, which are then in no pile. */
static struct cpmu_group *lift_hand(struct cpmu_sched *sched)
{
	struct cpmu_group *resting = NULL;
	u32 hand = cpmu_sched_rotating(sched);

	sched->free |= hand;
	while (hand) {
		struct cpmu_group *group =
			sched->owner[cpmu_pop_counter(&hand)]->group;

		if (!group->on)
			continue;
		group->on = false;
		if (group->owed) {
			cpmu_sched_pile(sched, group);
		} else {
			group->next = resting;
			resting = group;
		}
	}
	return resting;
}

/* Every group is owed a turn again, those that have just been drawn too. */
static void start_round(struct cpmu_sched *sched)
{
	struct cpmu_pile *served = &sched->piles[SERVED];
	u32 hand = cpmu_sched_rotating(sched);

	while (hand)
		sched->owner[cpmu_pop_counter(&hand)]->group->owed = true;
	while (served->size) {
		struct cpmu_group *group = served->groups[--served->size];

		group->owed = true;
		cpmu_sched_pile(sched, group);
	}
}

bool cpmu_sched_deal(struct cpmu_sched *sched)
{
	struct cpmu_group *resting = lift_hand(sched);
	u32 free = sched->free;
	bool new_round;

	if (sched->piles[OWED].size)
		draw_owed(sched);
	if (sched->free == free && sched->piles[OWED].size)
		unblock_round(sched);

	new_round = round_is_over(sched);
	if (new_round) {
		start_round(sched);
		if (!sched->shuffle &&
		    cpmu_random_below(&sched->random, ROUNDS_PER_SHUFFLE))
			draw_owed(sched);
		sched->shuffle = false;
	}
	for (; resting; resting = resting->next) {
		resting->owed = new_round;
		cpmu_sched_pile(sched, resting);
	}
	if (has_free_counter(sched))
		cpmu_sched_fill(sched);

	sched->moved = true;
	return new_round;
}
