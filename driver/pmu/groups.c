// SPDX-License-Identifier: GPL-2.0-only
/*
 * The core adds a leader and then its siblings, and need not tell us in a
 * transaction. So the leader's add() enrols the whole group, and each member
 * then loads the counter that it finds waiting. Members leave one by one, as
 * any of them can be closed while the others count on.
 */
#include <linux/sched.h>

#include "../core/slice.h"
#include "../engine/counter.h"
#include "groups.h"
#include "../engine/rotate.h"
#include "../lease/demand.h"

struct company {
	bool software; /* the core keeps such members running, so we must too */
	bool foreign; /* on 6.1 another PMU's event can join us unseen */
	bool unsupported; /* this CPU lacks a member's event */
};

static void join(struct cpmu_group *group, struct perf_event *event,
		 struct company *company)
{
	struct cpmu_event *ev = to_cpmu_event(event);

	if (cpmu_is_companion(event))
		return;
	cpmu_group_join(group, &ev->member);
	if (!ev->everywhere &&
	    cpmu_backend.check(event->attr.config, smp_processor_id()))
		company->unsupported = true;
}

static struct company gather(struct cpmu_event *ev)
{
	struct perf_event *leader = ev->event, *sibling;
	struct company company = {};

	cpmu_group_empty(&ev->group);
	join(&ev->group, leader, &company);
	for_each_sibling_event(sibling, leader) {
		if (sibling->state <= PERF_EVENT_STATE_OFF)
			continue;
		if (is_software_event(sibling))
			company.software = true;
		else if (sibling->pmu != leader->pmu)
			company.foreign = true;
		else
			join(&ev->group, sibling, &company);
	}
	return company;
}

static enum cpmu_role role_of(struct cpmu_event *ev, struct company company)
{
	const struct perf_event_attr *attr = &ev->event->attr;

	if (attr->pinned || company.software ||
	    cpmu_hooks_hold(ev) == CPMU_HOLD_ON)
		return CPMU_ROLE_FIXED;
	if (attr->config == cpmu_backend.cycles && !ev->group.members->next)
		return CPMU_ROLE_FAVOURED;
	return CPMU_ROLE_ROTATING;
}

static bool is_cpu_wide(const struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return false;
#endif
	return !(event->attach_state & PERF_ATTACH_TASK);
}

static void start_first_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	u64 end = ev->times.settled + cpmu_slice_first(&cpu->sched.random);
	struct cpmu_member *member;

	for (member = ev->group.members; member; member = member->next)
		cpmu_member_event(member)->slice_end = end;
}

/* A group that is left empty is added, and does not run. */
static int enrol_group(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_group *group = &ev->group;
	struct company company = gather(ev);
	int err = -EAGAIN;

	if (company.foreign || !group->members)
		goto sit_out;
	if (company.unsupported || READ_ONCE(cpu->off_limits) ||
	    cpmu_hooks_hold(ev) == CPMU_HOLD_OFF) {
		err = company.software ? -EAGAIN : 0;
		goto sit_out;
	}

	group->role = role_of(ev, company);
	group->cpu_wide = is_cpu_wide(ev->event);

	/* A sibling cannot wait for its lease, and a pinned group fails for good. */
	group->patient = group->role == CPMU_ROLE_FIXED && !company.software &&
			 group->members->next &&
			 cpmu_demand_is_pending(smp_processor_id());
	if (!group->known)
		start_first_slice(cpu, ev);
	err = cpmu_sched_add(&cpu->sched, group);
	if (err)
		goto sit_out;

	/* Having waited where there is no counter, it should not wait elsewhere. */
	if (!cpu->sched.usable)
		group->known = false;
	ev->plain = group->known &&
		    ev->event->attach_state & PERF_ATTACH_TASK &&
		    ev->everywhere && !ev->event->nr_siblings && !ev->samples &&
		    !ev->watched;
	return 0;

sit_out:
	cpmu_group_empty(group);
	group->known = false;
	return err;
}

/*
 * Between two threads with inherited events the core swaps their contexts, and
 * does not call us. A residual would pass to the other thread, and inherit_stat
 * would swap times that are not settled yet. The context's lock is held.
 */
static void forbid_context_swap(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;

	if (ev->pins_context || !(event->attach_state & PERF_ATTACH_TASK) ||
	    !(ev->samples || event->attr.inherit_stat))
		return;
	event->ctx->pin_count++;
	ev->pins_context = true;
}

int cpmu_enrol(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	struct perf_event *event = ev->event;
	int err = 0;

	/* The short cuts keep no account of slices. */
	if (ev->plain) {
		ev->slice_start = event->total_time_running;
		ev->slice_count = 0;
	}
	ev->plain = false;
	if (ev->subject)
		ev->subject->watched = true;
	forbid_context_swap(ev);
	cpmu_stopwatch_start(&ev->time_added, now);
	if (event->group_leader == event && !cpmu_is_companion(event))
		err = enrol_group(cpu, ev);
	ev->added = !err;

	if (cpu->sched.moved)
		cpmu_rotate_follow(cpu, now);
	else if (ev->member.group && ev->member.group->on)
		cpmu_counter_load(cpu, ev, now);
	if (ev->member.group &&
	    (cpmu_sched_waiting(&cpu->sched) || cpu->unthrottle_due))
		cpmu_rotate_arm(cpu, now);
	return err;
}

/* After a task's group has left: for the groups that stay on the CPU. */
static void serve_cpu_wide(struct cpmu_cpu *cpu, u64 now)
{
	cpmu_sched_fill(&cpu->sched, true);
	if (cpu->sched.moved)
		cpmu_rotate_follow(cpu, now);
}

/* When the core gives up on a group halfway, it never calls us for the rest. */
static void drop_unadded(struct cpmu_cpu *cpu, struct cpmu_group *group)
{
	struct cpmu_member *member, *next;

	for (member = group->members; member; member = next) {
		next = member->next;
		if (!cpmu_member_event(member)->added)
			cpmu_sched_remove(&cpu->sched, member);
	}
}

void cpmu_withdraw(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	struct cpmu_group *group = ev->member.group;
	bool leads = group == &ev->group, was_on = ev->lease;

	if (!group)
		return;
	if (leads)
		drop_unadded(cpu, group);
	if (ev->samples)
		cpmu_stopwatch_stop(&ev->time_added, now);

	if (was_on) {
		if (leads)
			cpmu_group_verify(cpu, group);
		else
			cpmu_counter_verify(cpu, ev);
		cpmu_counter_unload(cpu, ev, now, true);
		if (ev->watched && current->flags & PF_EXITING)
			cpmu_counter_end_slice(cpu, ev, now);
	}
	cpmu_sched_remove(&cpu->sched, &ev->member);

	if (!was_on || !cpmu_sched_waiting(&cpu->sched))
		return;
	if (!group->members && !group->cpu_wide && cpu->sched.nr_cpu_wide)
		serve_cpu_wide(cpu, now);
	if (!cpu->timer_due)
		cpmu_rotate_arm(cpu, now);
}
