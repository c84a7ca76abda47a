// SPDX-License-Identifier: GPL-2.0-only
#include "precedence.h"

/* The values of struct cpmu_group's @cpu_wide */
#define TASKS false
#define CPU_WIDE true

/* One side's groups, while the scheduler is kept from seeing them. */
struct aside {
	struct cpmu_group *waiting;
	u32 hand;
};

static u32 hand_of(const struct cpmu_sched *sched, bool side)
{
	u32 rotating = cpmu_sched_rotating(sched), hand = 0;

	while (rotating) {
		unsigned int counter = cpmu_pop_counter(&rotating);

		if (sched->owner[counter]->group->cpu_wide == side)
			hand |= 1U << counter;
	}
	return hand;
}

static struct aside set_aside(struct cpmu_sched *sched, bool side)
{
	struct aside aside = { .hand = hand_of(sched, side) };
	struct cpmu_pile *pile;
	unsigned long i;

	sched->held |= aside.hand;
	for (pile = sched->piles; pile < sched->piles + 2; pile++) {
		for (i = pile->size; i--;) {
			struct cpmu_group *group = pile->groups[i];

			if (group->cpu_wide != side)
				continue;
			cpmu_sched_unpile(sched, group);
			group->next = aside.waiting;
			aside.waiting = group;
		}
	}
	return aside;
}

static void bring_back(struct cpmu_sched *sched, const struct aside *aside)
{
	struct cpmu_group *group;

	sched->held &= ~aside->hand;
	for (group = aside->waiting; group; group = group->next)
		cpmu_sched_pile(sched, group);
}

static void lift_tasks(struct cpmu_sched *sched)
{
	const struct cpmu_group *favoured = sched->favoured;

	if (favoured && !favoured->cpu_wide &&
	    !(sched->of_kind[CPMU_KIND_CYCLES] >> favoured->members->counter &
	      1))
		cpmu_sched_demote(sched);
	cpmu_sched_lift(sched, hand_of(sched, TASKS));
}

/* Whether the CPU-wide hand, which is aside, is all that keeps a group waiting. */
static bool shuts_out(const struct cpmu_sched *sched, u32 hand)
{
	u32 left = sched->usable & ~sched->held;
	const struct cpmu_pile *pile;
	unsigned long i;

	if (sched->favoured && !sched->favoured->cpu_wide)
		left |= 1U << sched->favoured->members->counter;
	for (pile = sched->piles; pile < sched->piles + 2; pile++)
		for (i = 0; i < pile->size; i++)
			if (!cpmu_sched_fits(sched, pile->groups[i], left) &&
			    cpmu_sched_fits(sched, pile->groups[i],
					    left | hand))
				return true;
	return false;
}

/* Only a hand that they have to themselves counts towards the tasks' rounds. */
static bool serve_tasks(struct cpmu_sched *sched, bool deal)
{
	struct aside wide = set_aside(sched, CPU_WIDE);
	bool new_round = false;

	if (wide.hand && shuts_out(sched, wide.hand))
		sched->alternating = CPMU_ALTERNATING_SLICES;
	if (deal && (sched->tasks_turn || !sched->alternating))
		new_round = cpmu_sched_deal(sched);
	else
		cpmu_sched_fill(sched);
	bring_back(sched, &wide);
	return new_round;
}

int cpmu_precedence_add(struct cpmu_sched *sched, struct cpmu_group *group)
{
	struct aside others;
	int err;

	if (group->role == CPMU_ROLE_FIXED)
		return cpmu_sched_add(sched, group);
	if (group->known &&
	    cpmu_sched_put_back(sched, group, group->members, false))
		return 0;

	if (group->cpu_wide && !sched->tasks_turn &&
	    !cpmu_sched_fits(sched, group, sched->free))
		lift_tasks(sched);
	others = set_aside(sched, !group->cpu_wide);
	err = cpmu_sched_add(sched, group);
	bring_back(sched, &others);
	return err;
}

void cpmu_precedence_fill(struct cpmu_sched *sched)
{
	if (sched->free && !sched->tasks_turn) {
		struct aside tasks = set_aside(sched, TASKS);

		cpmu_sched_fill(sched);
		bring_back(sched, &tasks);
	}
	serve_tasks(sched, false);
}

static bool has_waiting(const struct cpmu_sched *sched, bool side)
{
	const struct cpmu_pile *pile;
	unsigned long i;

	for (pile = sched->piles; pile < sched->piles + 2; pile++)
		for (i = 0; i < pile->size; i++)
			if (pile->groups[i]->cpu_wide == side)
				return true;
	return false;
}

static bool deal_cpu_wide(struct cpmu_sched *sched)
{
	struct aside tasks;
	bool new_round;

	lift_tasks(sched);
	tasks = set_aside(sched, TASKS);
	new_round = cpmu_sched_deal(sched);
	bring_back(sched, &tasks);
	if (tasks.waiting)
		serve_tasks(sched, true);
	return new_round;
}

bool cpmu_precedence_deal(struct cpmu_sched *sched)
{
	if (sched->alternating && !--sched->alternating)
		cpmu_precedence_end(sched);
	sched->tasks_turn = sched->alternating && !sched->tasks_turn;

	if (sched->tasks_turn) {
		cpmu_sched_lift(sched, hand_of(sched, CPU_WIDE));
		serve_tasks(sched, true);
		return true;
	}
	if (has_waiting(sched, CPU_WIDE))
		return deal_cpu_wide(sched) && !sched->alternating;
	return serve_tasks(sched, true);
}
