// SPDX-License-Identifier: GPL-2.0-only
/*
 * The core adds a leader and then its siblings, and need not tell us in a
 * transaction. So the leader's add() gives the whole group to the scheduler, and
 * each member then takes the counter that it finds waiting. Members leave one by
 * one, as any of them can be closed while the others count on.
 *
 * Carried events come and go with their leader. They may form groups of their own,
 * which the core knows nothing of.
 */
#include <linux/sched.h>

#include "../core/precedence.h"
#include "../engine/arrival.h"
#include "../engine/loss.h"
#include "../engine/rotate.h"
#include "../engine/slices.h"
#include "../kernel/context.h"
#include "../lease/demand.h"
#include "debugfs.h"
#include "groups.h"
#include "report.h"
#include "settled.h"
#include "visit.h"

static_assert(CUSTOM_PMU_MAX_GROUPS <= CPMU_MAX_GROUPS);

/* What a leader has among its siblings. */
struct siblings {
	bool software; /* the core keeps such members running, so we must too */
	bool foreign; /* on 6.1 another PMU's event can join us unseen */
	unsigned int carried_groups;
};

static void start_group(struct cpmu_event *first)
{
	cpmu_group_reset(&first->group);
	cpmu_group_join(&first->group, &first->member);
}

/* Its members are then added, and do not run. */
static void disband(struct cpmu_group *group)
{
	struct cpmu_member *member;

	for (member = group->members; member; member = member->next)
		member->group = NULL;
	cpmu_group_reset(group);
	group->known = false;
}

static void clear_lists(struct cpmu_event *leader)
{
	leader->next_carried = NULL;
	leader->next_companion = NULL;
	leader->nr_carried = 0;
	leader->nr_halves = 0;
}

static void carry(struct cpmu_event *leader, struct cpmu_event *ev)
{
	if (!ev->carrier) {
		refcount_inc(&leader->users);
		ev->carrier = leader;
		ev->clock = leader->event;
	}
	leader->nr_carried++;
	ev->member.group = NULL;
	if (ev->subject) {
		ev->next_companion = leader->next_companion;
		leader->next_companion = ev;
	}
}

/* Forms the groups, and lists the carried events. */
static struct siblings gather(struct cpmu_event *leader)
{
	struct cpmu_event *first = leader, *last_carried = leader, *ev;
	struct perf_event *event = leader->event, *sibling;
	struct siblings siblings = {
		.software = cpmu_has_software_leader(event),
	};

	clear_lists(leader);
	start_group(leader);
	for_each_sibling_event(sibling, event) {
		if (sibling->pmu != event->pmu) {
			if (!cpmu_is_enabled(sibling))
				continue;
			if (is_software_event(sibling))
				siblings.software = true;
			else
				siblings.foreign = true;
			continue;
		}

		ev = to_cpmu_event(sibling);
		if (!cpmu_is_carried(sibling)) {
			if (ev->first && cpmu_is_enabled(sibling))
				cpmu_group_join(&leader->group, &ev->member);
			continue;
		}

		carry(leader, ev);
		if (cpmu_is_companion(sibling)) {
			leader->nr_halves += cpmu_is_sketch_half(sibling);
			continue;
		}
		last_carried->next_carried = ev;
		last_carried = ev;
		if (cpmu_starts_group(sibling)) {
			first = ev;
			start_group(first);
			siblings.carried_groups++;
		} else if (ev->first == first) {
			cpmu_group_join(&first->group, &ev->member);
		}
	}
	last_carried->next_carried = NULL;
	return siblings;
}

static bool can_count_here(struct cpmu_group *group)
{
	struct cpmu_member *member;
	int cpu = smp_processor_id();

	for (member = group->members; member; member = member->next) {
		struct cpmu_event *ev = cpmu_member_event(member);

		if (!ev->everywhere &&
		    cpmu_backend.check(ev->event->attr.config, cpu))
			return false;
	}
	return cpmu_demand_may_lease(cpu);
}

static enum cpmu_role role_of(struct cpmu_event *first, bool has_software)
{
	const struct perf_event_attr *attr = &first->event->attr;

	if (attr->pinned || has_software ||
	    cpmu_hooks_hold(first) == CPMU_HOLD_ON)
		return CPMU_ROLE_FIXED;
	if (attr->config == cpmu_backend.cycles && !first->group.members->next)
		return CPMU_ROLE_FAVOURED;
	return CPMU_ROLE_ROTATING;
}

/*
 * A group goes on where it left off, also after being disabled: a region may be far
 * shorter than a slice. But if it was waiting, and the rotation has since come to
 * rest, there may be no reason to wait any more.
 */
static void resume_place(struct cpmu_cpu *cpu, struct cpmu_event *first,
			 u64 time)
{
	struct cpmu_group *group = &first->group;
	u64 away = time - first->reported_at, end = first->slice_end;
	struct cpmu_member *member;

	if (group->known && !away)
		return;
	if (!group->on && !cpmu_rotate_is_live(cpu, cpmu_now_at(first, time)))
		group->known = false;

	if (!group->known)
		end = time + cpmu_draw_first_slice(cpu, first, time);
	else if (end)
		end += away;
	for (member = group->members; member; member = member->next)
		cpmu_member_event(member)->slice_end = end;
}

static int schedule_group(struct cpmu_cpu *cpu, struct cpmu_event *first,
			  u64 time, bool has_software)
{
	struct cpmu_group *group = &first->group;
	int err;

	if (!can_count_here(group) || cpmu_hooks_hold(first) == CPMU_HOLD_OFF) {
		disband(group);
		return has_software ? -EAGAIN : 0;
	}

	group->role = role_of(first, has_software);
	group->cpu_wide = cpmu_is_cpu_wide(first->clock);

	/* A sibling cannot wait for its lease, and a pinned group fails for good. */
	group->pinned = cpmu_is_pinned(first->event);
	group->patient = group->role == CPMU_ROLE_FIXED &&
			 (has_software ? group->pinned :
					 !!group->members->next) &&
			 cpmu_demand_is_pending(smp_processor_id());
	resume_place(cpu, first, time);
	if (group->cpu_wide || cpu->sched.nr_cpu_wide)
		err = cpmu_precedence_add(&cpu->sched, group);
	else
		err = cpmu_sched_add(&cpu->sched, group);
	if (err)
		disband(group);

	/* It waits here only for want of leases. The next CPU may have some. */
	if (!cpu->sched.usable)
		group->known = false;
	return err;
}

/*
 * The groups that had counters take them back first, or one that starts afresh
 * would find them free. Returns the others as a list, in their order.
 */
static struct cpmu_group *
schedule_carried_hand(struct cpmu_cpu *cpu, struct cpmu_event *leader, u64 time)
{
	struct cpmu_group *others, **link = &others;
	struct cpmu_event *ev;

	cpmu_for_each_carried(ev, leader) {
		if (!cpmu_event_is_first(ev))
			continue;
		if (ev->group.on) {
			schedule_group(cpu, ev, time, false);
		} else {
			*link = &ev->group;
			link = &ev->group.next;
		}
	}
	*link = NULL;
	return others;
}

static void disband_all(struct cpmu_event *leader)
{
	struct cpmu_event *ev;

	disband(&leader->group);
	cpmu_for_each_carried(ev, leader)
		if (cpmu_event_is_first(ev))
			disband(&ev->group);
	clear_lists(leader);
}

/* If it fails, none of the leader's groups is in the scheduler. */
static int schedule_groups(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			   u64 time)
{
	struct siblings siblings = gather(leader);
	bool goes_first = leader->group.on || siblings.software ||
			  !siblings.carried_groups;
	struct cpmu_group *group;

	if (siblings.foreign ||
	    (siblings.carried_groups &&
	     cpu->sched.nr_groups + siblings.carried_groups >=
		     CPMU_MAX_GROUPS) ||
	    (goes_first &&
	     schedule_group(cpu, leader, time, siblings.software))) {
		disband_all(leader);
		return -EAGAIN;
	}
	if (!siblings.carried_groups)
		return 0;

	/* These rotate, and are within the limit, so the scheduler takes them. */
	group = schedule_carried_hand(cpu, leader, time);
	if (!goes_first)
		schedule_group(cpu, leader, time, false);
	for (; group; group = group->next)
		schedule_group(cpu, cpmu_group_event(group), time, false);
	return 0;
}

/*
 * A swap of two threads' contexts would pass a residual to the other thread, and
 * inherit_stat would swap times that we keep ourselves.
 */
static void forbid_context_swap(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;

	if (ev->pins_context || !cpmu_follows_task(event) ||
	    !(ev->samples || event->attr.inherit_stat))
		return;
	cpmu_context_pin(event);
	ev->pins_context = true;
}

/* If the scheduler has moved other groups, cpmu_rotate_follow() puts it on. */
static void arrive(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time)
{
	struct cpmu_group *group = ev->member.group;

	ev->reported_at = time;
	cpmu_event_arrive(cpu, ev, time,
			  group && group->on && !cpu->sched.moved, false);
	if (group)
		cpu->sched.nr_cpu_wide += group->cpu_wide;
}

int cpmu_group_add(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time)
{
	struct perf_event *event = ev->event;
	u64 left = ev->reported_at;
	struct cpmu_event *carried;
	int err = 0;

	cpmu_unsettle(ev);
	forbid_context_swap(ev);
	if ((event->group_leader == event && !cpmu_is_companion(event)) ||
	    cpmu_has_software_leader(event))
		err = schedule_groups(cpu, ev, time);

	if (!err) {
		if (ev->samples) {
			cpu->nr_samplers[cpmu_is_cpu_wide(ev->event)]++;
			cpmu_stopwatch_start(&ev->time_added,
					     cpmu_now_at(ev, time));
		}
		arrive(cpu, ev, time);
		cpmu_for_each_carried(carried, ev)
			arrive(cpu, carried, time);
		if (cpmu_event_is_first(ev))
			cpmu_try_to_settle(cpu, ev, left);
	} else {
		cpmu_loss_of_counter(ev);
	}
	if (cpu->sched.moved)
		cpmu_rotate_follow(cpu, cpmu_now_at(ev, time));
	return err;
}

static void depart(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time)
{
	struct cpmu_group *group = ev->member.group;

	if (ev->counter)
		cpmu_verify_if_first(cpu, ev);
	cpmu_event_depart(cpu, ev, time, ev->counter, false);
	if (!group)
		return;
	cpu->sched.nr_cpu_wide -= group->cpu_wide;
	cpmu_sched_remove_member(&cpu->sched, &ev->member);
}

/* When the core gives up on a group halfway, it never calls us for the rest. */
static void drop_unadded(struct cpmu_cpu *cpu, struct cpmu_group *group)
{
	struct cpmu_member *member, *next;

	for (member = group->members; member; member = next) {
		next = member->next;
		if (!cpmu_event_is_added(cpmu_member_event(member)))
			cpmu_sched_remove_member(&cpu->sched, member);
	}
}

/* The core removes such a subject after its leader has made the last report. */
static void end_slices_of_siblings(struct cpmu_cpu *cpu,
				   struct cpmu_event *leader, u64 time)
{
	struct cpmu_event *ev;

	cpmu_for_each_carried_companion(ev, leader) {
		if (!ev->subject->counter || !cpmu_exit_ends_slice(ev->subject))
			continue;
		cpmu_counter_verify(cpu, ev->subject);
		cpmu_counter_end_slice(cpu, ev->subject,
				       cpmu_now_at(leader, time));
	}
}

void cpmu_group_del(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time)
{
	u64 enabled = cpmu_time_enabled(ev->event, time);
	struct cpmu_event *carried;

	cpmu_unsettle(ev);
	if (cpmu_event_is_first(ev)) {
		drop_unadded(cpu, &ev->group);
		cpmu_loss_check_exec(ev);
	}
	if (ev->samples) {
		cpu->nr_samplers[cpmu_is_cpu_wide(ev->event)]--;
		cpmu_stopwatch_stop(&ev->time_added, cpmu_now_at(ev, time));
	}
	depart(cpu, ev, time);

	cpmu_for_each_carried(carried, ev) {
		depart(cpu, carried, time);
		cpmu_report_carried(carried, time, enabled);
	}
	end_slices_of_siblings(cpu, ev, time);
	cpmu_report_companions(cpu, ev, enabled);
}

/* It is in no list if its leader has gathered since it was detached. */
static void unlist(struct cpmu_event *ev)
{
	struct cpmu_event *at;

	for (at = ev->carrier; at; at = at->next_carried)
		if (at->next_carried == ev)
			at->next_carried = ev->next_carried;
	for (at = ev->carrier; at; at = at->next_companion)
		if (at->next_companion == ev)
			at->next_companion = ev->next_companion;
}

static void drop_carried(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			 void *data)
{
	u64 now = local_clock();

	ev->closed = true;
	cpmu_unsettle(ev->carrier);
	unlist(ev);
	if (!cpmu_event_is_added(ev))
		return;
	depart(cpu, ev, cpmu_time_at(ev, now));
	cpmu_precedence_fill(&cpu->sched);
	cpmu_rotate_follow(cpu, now);
}

void cpmu_drop_carried(struct cpmu_event *ev)
{
	cpmu_visit(ev, drop_carried, NULL);
}
