// SPDX-License-Identifier: MIT
/* Opening a set's groups for a thread or a CPU. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "heirs.h"
#include "message.h"
#include "refusal.h"
#include "set.h"

static int check_target(const struct cpmu_set *set, pid_t thread, int cpu,
			struct cpmu_error *error)
{
	char path[48];

	if (thread < -1 || cpu < -1 || (thread == -1 && cpu == -1))
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "a target needs a thread or a CPU");
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d", cpu);
	if (cpu >= 0 && access(path, F_OK))
		return cpmu_fail(error, CPMU_ERROR_NO_TARGET,
				 "there is no CPU %d", cpu);
	for (size_t i = 0; i < set->nr_spans; i++) {
		const struct cpmu_span *span = &set->spans[i];

		if (span->cgroup >= 0 && span->nr_confined < span->count)
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"only some of the group of '%.120s' have a cgroup",
				set->list.events[span->first].name);
		if (span->cgroup >= 0 && thread != -1)
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"a cgroup is counted on CPUs, not on threads");
	}
	return 0;
}

static bool make_room(struct cpmu_set *set)
{
	size_t more = 2 * set->max_targets + 1;
	struct cpmu_target *targets;

	if (set->nr_targets < set->max_targets)
		return true;
	targets = reallocarray(set->targets, more, sizeof(*targets));
	if (!targets)
		return false;
	set->targets = targets;
	set->max_targets = more;
	return true;
}

static void close_groups(const struct cpmu_set *set, struct cpmu_group *groups)
{
	for (size_t i = 0; groups && i < set->nr_spans; i++)
		cpmu_group_close(&groups[i]);
}

void cpmu_target_close(const struct cpmu_set *set, struct cpmu_target *target)
{
	close_groups(set, target->groups);
	cpmu_visits_close(&target->visits);
	cpmu_tripwire_close(&target->hotplug);
	free(target->groups);
	free(target->tallies);
	free(target->leaders);
}

static void list_leaders(const struct cpmu_set *set, struct cpmu_target *target)
{
	target->nr_leaders = 0;
	for (size_t i = 0; i < set->nr_spans; i++) {
		for (const struct cpmu_group *group = &target->groups[i]; group;
		     group = group->twin) {
			int leader = cpmu_group_leader(group);

			if (leader >= 0)
				target->leaders[target->nr_leaders++] = leader;
		}
	}
}

static struct cpmu_request request_for(const struct cpmu_set *set,
				       const struct cpmu_target *target,
				       size_t span_number)
{
	const struct cpmu_span *span = &set->spans[span_number];
	struct cpmu_request request = cpmu_set_request(set, span->first,
						       span->count);

	request.thread = target->thread;
	request.cpu = target->cpu;
	request.cgroup = span->cgroup;
	if (set->machine.provider != CPMU_BY_MODULE)
		return request;
	request.tag = set->tag;
	request.carry = target->carried && span->cgroup < 0;
	/* Its own exec closes a thread's set, and it is there to see an eviction. */
	request.losses = set->flags & CPMU_INHERIT ||
			 target->thread != gettid();
	return request;
}

/* Each group that can be carried goes to the last leader that has room for it. */
static int open_groups(const struct cpmu_set *set, struct cpmu_target *target,
		       struct cpmu_error *error)
{
	struct cpmu_group *carrier = NULL;
	int ret = 0;

	for (size_t i = 0; i < set->nr_spans && !ret; i++) {
		struct cpmu_request request = request_for(set, target, i);

		request.carrier = carrier;
		ret = cpmu_group_open(&target->groups[i], &request, error);
		target->pinned |= target->groups[i].pinned;

		if (carrier && !cpmu_group_can_carry(carrier))
			carrier = NULL;
		if (!carrier && cpmu_group_can_carry(&target->groups[i]))
			carrier = &target->groups[i];
	}
	return ret;
}

/* Sets @forked if a child lives that was born meanwhile, and so has only some. */
static int open_watching_forks(const struct cpmu_set *set,
			       struct cpmu_target *target, bool *forked,
			       struct cpmu_error *error)
{
	struct cpmu_tripwire wire = cpmu_tripwire_begin(target->thread, -1);
	int ret = open_groups(set, target, error);

	*forked = !ret && cpmu_tripwire_finish(&wire) &&
		  cpmu_tripwire_is_broken(&wire);
	cpmu_tripwire_close(&wire);
	return ret;
}

/* A target that forks all the time may leave time to open only a group at once. */
static int open_between_forks(const struct cpmu_set *set,
			      struct cpmu_target *target,
			      struct cpmu_error *error)
{
	struct cpmu_anchor anchor = cpmu_anchor_open(set, target->thread);
	bool forked;
	int ret = open_watching_forks(set, target, &forked, error);

	for (int tries = 1; forked && tries <= CPMU_OPEN_TRIES; tries++) {
		close_groups(set, target->groups);
		target->carried &= tries < CPMU_OPEN_TRIES;
		ret = open_watching_forks(set, target, &forked, error);
	}
	cpmu_anchor_close(&anchor);
	return ret;
}

/* The tripwire comes first, so that no hotplug falls between the two. */
static int open_cpu(const struct cpmu_set *set, struct cpmu_target *target,
		    struct cpmu_error *error)
{
	struct cpmu_request request = request_for(set, target, 0);

	target->hotplug = cpmu_tripwire_begin(-1, target->cpu);
	if (!cpmu_tripwire_finish(&target->hotplug))
		return cpmu_fail_open(&request, 0, errno, error);
	return open_groups(set, target, error);
}

static int open_target(const struct cpmu_set *set, struct cpmu_target *target,
		       struct cpmu_error *error)
{
	if (target->thread == -1)
		return open_cpu(set, target, error);
	if (set->flags & CPMU_INHERIT && !(set->flags & CPMU_START_ON_EXEC))
		return open_between_forks(set, target, error);
	return open_groups(set, target, error);
}

/* A thread that may move between big and little cores */
static int watch_visits(struct cpmu_set *set, struct cpmu_target *target,
			struct cpmu_error *error)
{
	struct cpmu_request request = request_for(set, target, 0);
	cpu_set_t cpus = {};

	if ((!set->cores.nr_kinds && !set->cores.by_midr.count) ||
	    target->cpu >= 0)
		return 0;
	for (size_t i = 0; i < set->nr_spans; i++) {
		struct cpmu_span *span = &set->spans[i];
		struct cpmu_request its = cpmu_set_request(set, span->first,
							   span->count);

		if (!set->knows_unfit)
			span->unfit = cpmu_find_unfit(&its);
		CPU_OR(&cpus, &cpus, &span->unfit.lacking);
		CPU_OR(&cpus, &cpus, &span->unfit.small);
	}
	set->knows_unfit = true;
	return cpmu_visits_open(&target->visits, &cpus, &request, error);
}

/* Arm's driver admits a disabled group with one event too many, and never runs it. */
static int check_sizes(const struct cpmu_set *set, struct cpmu_error *error)
{
	if (set->machine.provider != CPMU_BY_KERNEL ||
	    !set->machine.kinds.count || set->nr_targets)
		return 0;
	for (size_t i = 0; i < set->nr_spans; i++) {
		struct cpmu_request request =
			cpmu_set_request(set, set->spans[i].first,
					 set->spans[i].count);
		struct cpmu_group group;

		if (request.count == 1)
			continue;
		request.flags = 0;
		request.trial = true;
		if (cpmu_group_open(&group, &request, error) ==
		    CPMU_ERROR_TOO_MANY)
			return CPMU_ERROR_TOO_MANY;
		cpmu_group_close(&group);
	}
	return 0;
}

/* cpmu_fd() opens a target again, which would miss its children or its exec. */
static bool may_carry(const struct cpmu_set *set)
{
	return set->flags & CPMU_NO_FD ||
	       !(set->flags & (CPMU_INHERIT | CPMU_START_ON_EXEC));
}

int cpmu_attach(struct cpmu_set *set, pid_t thread, int cpu,
		struct cpmu_error *error)
{
	struct cpmu_target target = { .thread = thread ? thread : gettid(),
				      .cpu = cpu,
				      .hotplug = CPMU_NO_TRIPWIRE,
				      .carried = may_carry(set) };
	int ret = check_target(set, thread, cpu, error) ?:
							  check_sizes(set, error);

	if (ret)
		return ret;
	// NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): never 0
	target.groups = calloc(set->nr_spans, sizeof(*target.groups));
	target.tallies = calloc(set->list.count, sizeof(*target.tallies));
	target.leaders = calloc(set->nr_spans * (set->cores.nr_kinds ?: 1),
				sizeof(*target.leaders));
	if (!target.groups || !target.tallies || !target.leaders ||
	    !make_room(set))
		ret = cpmu_fail_memory(error);
	else
		ret = watch_visits(set, &target, error);
	if (!ret)
		ret = open_target(set, &target, error);
	if (ret) {
		cpmu_target_close(set, &target);
		return ret;
	}

	list_leaders(set, &target);
	set->targets[set->nr_targets++] = target;
	for (size_t i = 0; i < set->list.count; i++) {
		struct cpmu_value *value = &target.tallies[i].value;

		*value = cpmu_blank_value(&set->list.events[i]);
		if (set->list.events[i].absent ||
		    cpmu_set_has(set, set->nr_targets - 1, i))
			continue;
		cpmu_value_withhold(
			value, CPMU_NOT_SUPPORTED,
			cpmu_event_why_refused(&set->machine,
					       &set->list.events[i]));
		set->totals[i] = *value;
	}
	return (int)set->nr_targets - 1;
}

/* The new groups count on from what the old ones had. */
static void reopen_cpu(const struct cpmu_set *set, struct cpmu_target *target)
{
	struct cpmu_target fresh = *target;

	fresh.hotplug = CPMU_NO_TRIPWIRE;
	fresh.groups = calloc(set->nr_spans, sizeof(*fresh.groups));
	if (fresh.groups && !cpmu_set_read_target(set, target, NULL) &&
	    !open_cpu(set, &fresh, NULL)) {
		struct cpmu_target old = *target;

		*target = fresh;
		fresh = old;
		for (size_t i = 0; i < set->list.count; i++)
			target->tallies[i].earlier = target->tallies[i].last;
		list_leaders(set, target);
		cpmu_target_enable(target, true, NULL);
	}
	close_groups(set, fresh.groups);
	cpmu_tripwire_close(&fresh.hotplug);
	free(fresh.groups);
}

bool cpmu_set_follow_cpu(struct cpmu_set *set, int cpu)
{
	size_t t = 0;

	while (t < set->nr_targets && set->targets[t].cpu != cpu)
		t++;
	if (t == set->nr_targets) {
		if (cpmu_attach(set, -1, cpu, NULL) < 0)
			return false;
		cpmu_target_enable(&set->targets[t], true, NULL);
	} else if (cpmu_tripwire_is_broken(&set->targets[t].hotplug)) {
		reopen_cpu(set, &set->targets[t]);
	} else {
		return true;
	}
	set->targets[t].cpu_uncounted = true;
	return true;
}

bool cpmu_set_hears_of_exec(const struct cpmu_set *set)
{
	for (size_t i = 0; i < set->nr_spans; i++) {
		const struct cpmu_group *group = &set->targets[0].groups[i];

		if (group->reporter != CPMU_NO_SLOT &&
		    group->reporter < group->nr_fds)
			return true;
	}
	return false;
}

static int fd_of(const struct cpmu_set *set, size_t target, size_t event)
{
	size_t span = cpmu_set_span(set, event);
	const struct cpmu_group *group = &set->targets[target].groups[span];
	int slot = group->slots[event - set->spans[span].first];

	return slot == CPMU_NO_SLOT ? -1 : group->fds[slot];
}

bool cpmu_set_has(const struct cpmu_set *set, size_t target, size_t event)
{
	return fd_of(set, target, event) >= 0;
}

/* Opens an ordinary group for each of @target's that is carried. */
static bool open_replacements(const struct cpmu_set *set,
			      const struct cpmu_target *target,
			      struct cpmu_group *groups)
{
	for (size_t i = 0; i < set->nr_spans; i++) {
		struct cpmu_request request = request_for(set, target, i);

		request.carry = false;
		if (target->groups[i].carried &&
		    cpmu_group_open(&groups[i], &request, NULL))
			return false;
	}
	return true;
}

static void replace_group(const struct cpmu_span *span,
			  struct cpmu_target *target, struct cpmu_group *group,
			  const struct cpmu_group *replacement)
{
	cpmu_group_close(group);
	*group = *replacement;
	group->carrier = group;
	for (size_t i = span->first; i < span->first + span->count; i++)
		target->tallies[i].earlier = target->tallies[i].last;
}

/*
 * A carried event's descriptor cannot be enabled, read as a group or given to BPF.
 * So this replaces such groups by ordinary ones, and keeps what they had counted.
 */
static bool stop_carrying(const struct cpmu_set *set,
			  struct cpmu_target *target)
{
	struct cpmu_group *groups = calloc(set->nr_spans, sizeof(*groups));
	bool ok = groups && open_replacements(set, target, groups) &&
		  !cpmu_set_read_target(set, target, NULL);

	if (!ok)
		close_groups(set, groups);
	for (size_t i = 0; ok && i < set->nr_spans; i++) {
		if (target->groups[i].carried)
			replace_group(&set->spans[i], target,
				      &target->groups[i], &groups[i]);
	}
	for (size_t i = 0; ok && target->started && i < set->nr_spans; i++) {
		if (groups[i].nr_fds)
			cpmu_leader_enable(cpmu_group_leader(&target->groups[i]),
					   true, NULL);
	}
	list_leaders(set, target);
	free(groups);
	return ok;
}

int cpmu_fd(const struct cpmu_set *set, size_t target, size_t event)
{
	struct cpmu_target *its;

	if (target >= set->nr_targets || event >= set->list.count ||
	    set->flags & CPMU_NO_FD)
		return -1;
	its = &set->targets[target];
	if (its->groups[cpmu_set_span(set, event)].twin)
		return -1;
	if (its->groups[cpmu_set_span(set, event)].carried &&
	    !stop_carrying(set, its))
		return -1;
	return fd_of(set, target, event);
}
