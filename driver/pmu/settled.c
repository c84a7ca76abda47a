// SPDX-License-Identifier: GPL-2.0-only
#include "settled.h"
#include "../engine/arrival.h"
#include "../engine/loss.h"
#include "report.h"

void cpmu_try_to_settle(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			u64 left)
{
	struct cpmu_event *ev;

	if (leader->samples || !cpmu_follows_task(leader->event) ||
	    cpmu_has_software_leader(leader->event) ||
	    cpmu_nr_siblings(leader->event) != leader->nr_carried)
		return;
	cpmu_for_each_in_set(ev, leader)
		if (!ev->everywhere || !ev->member.group ||
		    !ev->member.group->known)
			return;
	leader->settled = true;

	/* A lone leader's del() does not look for an exec. */
	leader->may_be_lone = !leader->nr_carried &&
			      !cpmu_asks_for_losses(leader->event);
	leader->generation = cpmu_group_generation(leader->event);
	cpu->settled_at = cpmu_now_at(leader, leader->reported_at);
	cpu->missed_deal = left && cpmu_now_at(leader, left) < cpu->slice_ended;
}

static __always_inline void remove_if_first(struct cpmu_cpu *cpu,
					    struct cpmu_event *ev)
{
	if (cpmu_event_is_first(ev))
		cpmu_sched_remove(&cpu->sched, &ev->group, ev->group.members,
				  false);
}

/* All or none. */
static bool put_groups_back(struct cpmu_cpu *cpu, struct cpmu_event *leader)
{
	struct cpmu_event *ev, *done;

	cpmu_for_each_in_set(ev, leader) {
		if (!cpmu_event_is_first(ev) ||
		    likely(cpmu_sched_put_back(&cpu->sched, &ev->group,
					       ev->group.members, false)))
			continue;
		for (done = leader; done != ev; done = done->next_carried)
			remove_if_first(cpu, done);
		return false;
	}
	return true;
}

bool cpmu_settled_add(struct cpmu_cpu *cpu, struct cpmu_event *leader)
{
	u64 time = leader->reported_at;
	struct cpmu_event *ev;

	/* A new sibling can come before we hear that a carried one was closed. */
	if (!cpmu_still_settled(leader, leader->event, leader->nr_carried) ||
	    leader->generation != cpmu_group_generation(leader->event) ||
	    !put_groups_back(cpu, leader))
		return false;
	cpmu_for_each_in_set(ev, leader)
		cpmu_event_arrive(cpu, ev, time, ev->member.group->on, false);
	return true;
}

void cpmu_settled_del(struct cpmu_cpu *cpu, struct cpmu_event *leader, u64 time)
{
	u64 enabled = cpmu_time_enabled(leader->event, time);
	struct cpmu_event *ev;

	cpmu_for_each_in_set(ev, leader) {
		if (ev->counter)
			cpmu_verify_if_first(cpu, ev);
		cpmu_event_depart(cpu, ev, time, ev->counter, false);
		remove_if_first(cpu, ev);
		if (ev != leader)
			cpmu_report_carried(ev, time, enabled);
	}
	cpmu_report_companions(cpu, leader, enabled);
	leader->lone = leader->may_be_lone;
}
