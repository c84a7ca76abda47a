// SPDX-License-Identifier: GPL-2.0-only
#include "counter.h"
#include "slices.h"

enum cpmu_state cpmu_counter_first_state(struct cpmu_cpu *cpu,
					 struct cpmu_event *ev, u64 time)
{
	u64 now = cpmu_now_at(ev, time), until = cpmu_throttled_until(ev);

	if (ev->samples)
		cpmu_stopwatch_start(&ev->time_on, now);
	if (now >= until)
		return ev->samples ? CPMU_STATE_SAMPLING : CPMU_STATE_COUNTING;
	cpu->unthrottle_due = min_not_zero(cpu->unthrottle_due, until);
	return CPMU_STATE_THROTTLED;
}

void cpmu_counter_fail(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	cpmu_set_state(ev, CPMU_STATE_UNTRUSTED);
	cpmu_cpu_ask_repair(cpu);
}

/* Whether the event was put on in the present pause, and so has no mark yet. */
static bool has_yet_to_begin(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	return cpu->to_mark & cpmu_counter_bit(cpu, ev->counter);
}

void cpmu_counter_update(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	bool wrapped;

	if (unlikely(has_yet_to_begin(cpu, ev)))
		return;
	cpmu_counter_credit(ev, cpmu_lease_total(&ev->counter->lease, &wrapped),
			    false);

	/* The interrupt is on its way, or has been lost. */
	if (unlikely(wrapped))
		cpmu_cpu_ask_repair_once(cpu);
}

void cpmu_counter_evict(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	cpmu_counter_take_off(cpu, ev, cpmu_time_at(ev, now), true,
			      CPMU_STATE_WAITING, false);
}

void cpmu_counter_restart(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now)
{
	u64 time = cpmu_time_at(ev, now);

	cpmu_counter_take_off(cpu, ev, time, false, CPMU_STATE_WAITING, false);
	cpmu_counter_put_on(cpu, ev->member.counter, ev, time, false, false);
}

void cpmu_group_distrust(struct cpmu_cpu *cpu, struct cpmu_group *group)
{
	struct cpmu_member *member;

	for (member = group->members; member; member = member->next)
		if (cpmu_member_event(member)->counter)
			cpmu_set_state(cpmu_member_event(member),
				       CPMU_STATE_UNTRUSTED);
	cpmu_cpu_ask_repair_once(cpu);
}

/* Whether its lease came back later than the time that it has yet to be given. */
static bool missed_some(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	const struct cpmu_lease *lease = &ev->counter->lease;

	return cpmu_lease_was_away(lease) && !has_yet_to_begin(cpu, ev) &&
	       (s64)(cpmu_lease_moved_at(lease) -
		     cpmu_now_at(ev, ev->times.since)) > 0;
}

/* It shares its times with no other, so it can keep whatever it has counted. */
static bool runs_alone(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	return !ev->member.group->members->next && cpmu_event_is_running(ev) &&
	       !has_yet_to_begin(cpu, ev);
}

static void keep_until_loss(struct cpmu_event *ev)
{
	const struct cpmu_lease *lease = &ev->counter->lease;

	cpmu_counter_credit(ev, cpmu_lease_folded(lease), false);
	cpmu_counter_keep_time(ev,
			       cpmu_time_at(ev, cpmu_lease_moved_at(lease)));
}

void cpmu_counter_examine(struct cpmu_cpu *cpu, struct cpmu_event *ev)
{
	struct cpmu_lease *lease = &ev->counter->lease;

	if (ev->counter->watched && runs_alone(cpu, ev))
		cpmu_times_skip(&ev->times, cpmu_lease_take_absence(lease));

	if (cpmu_lease_is_away(lease)) {
		if (runs_alone(cpu, ev) && !cpmu_lease_was_away(lease))
			keep_until_loss(ev);
	} else if (!cpmu_lease_intact(lease)) {
		cpu->foreign_selector = true;
	} else if (!missed_some(cpu, ev)) {
		cpmu_lease_catch_up(lease);
		ev->counter->watched = !cpmu_lease_was_away(lease);
		return;
	}
	cpmu_group_distrust(cpu, ev->member.group);
}

void cpmu_group_verify(struct cpmu_cpu *cpu, struct cpmu_group *group)
{
	struct cpmu_member *member;

	for (member = group->members; member; member = member->next)
		if (cpmu_member_event(member)->counter)
			cpmu_counter_verify(cpu, cpmu_member_event(member));
}

void cpmu_counters_verify(struct cpmu_cpu *cpu)
{
	u32 slots = cpu->sched.usable;

	while (slots) {
		struct cpmu_event *ev =
			cpu->counters[cpmu_pop_counter(&slots)].owner;

		if (ev)
			cpmu_counter_verify(cpu, ev);
	}
}

void cpmu_counter_end_slice(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			    u64 now)
{
	if (ev->counter) {
		cpmu_counter_collect(cpu, ev, false);
		cpmu_counter_keep_time(ev, cpmu_time_at(ev, now));
	}
	cpmu_record_slice(cpu, ev, cpmu_event_age(ev, now));
}
