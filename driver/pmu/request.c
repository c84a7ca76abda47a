// SPDX-License-Identifier: GPL-2.0-only
#include "../kernel/context.h"
#include "request.h"

static int check_features(const struct perf_event_attr *attr)
{
	if (attr->precise_ip)
		return cpmu_refuse(-EOPNOTSUPP, "no precise sampling");
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return cpmu_refuse(-EOPNOTSUPP, "no branch stacks");
	if (attr->exclude_idle || attr->sigtrap || attr->exclusive)
		return cpmu_refuse(-EOPNOTSUPP,
				   "no exclude_idle, sigtrap or exclusive");
	return 0;
}

static bool is_known_config1(u64 config1)
{
	return config1 <= CUSTOM_PMU_COMPANION_SPREAD_HIGH ||
	       config1 == CUSTOM_PMU_INVENTORY ||
	       config1 == CUSTOM_PMU_CARRIED ||
	       config1 == (CUSTOM_PMU_CARRIED | CUSTOM_PMU_NEW_GROUP) ||
	       config1 == (CUSTOM_PMU_CARRIED | CUSTOM_PMU_COMPANION_SLICES);
}

static int check_config(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	int err;

	if (!is_known_config1(attr->config1) || attr->config2 ||
	    cpmu_attr_config3(attr) || cpmu_attr_config4(attr))
		return cpmu_refuse(-EINVAL, "reserved bits after config");
	if (cpmu_is_companion(event)) {
		u64 most = cpmu_is_carried(event) ? CUSTOM_PMU_SKETCH_HALVES :
						    0;

		if (attr->config > most || attr->sample_period)
			return cpmu_refuse(-EINVAL,
					   "config or period on a companion");
		return 0;
	}

	err = cpmu_backend.check(attr->config, -1);
	if (err == -EOPNOTSUPP)
		return cpmu_refuse(err, "this CPU lacks the event");
	if (err)
		return cpmu_refuse(err, "a reserved bit or event in config");
	return 0;
}

static int check_leader(const struct perf_event *event)
{
	const struct perf_event *leader = event->group_leader;

	if (cpmu_is_inventory(event)) {
		if (leader != event || !event->hw.target || event->attr.inherit)
			return cpmu_refuse(-EINVAL,
					   "an inventory is of one task, alone");
	} else if (cpmu_has_software_leader(event)) {
		if (event->attr.config1)
			return cpmu_refuse(-EINVAL,
					   "config1 under a software leader");
	} else if (leader->pmu != event->pmu) {
		return cpmu_refuse(-EINVAL, "the leader is another PMU's");
	} else if (leader->attr.config1) {
		return cpmu_refuse(-EINVAL,
				   "a companion or a carried event cannot lead");
	}

	if (leader == event)
		return 0;
	if (IS_ERR(cpmu_task_of(leader)))
		return cpmu_refuse(-ESRCH, "the leader's task has exited");

	/* The core refuses this too, but only after making the task a context. */
	if (cpmu_task_of(leader) != event->hw.target)
		return cpmu_refuse(-EINVAL, "the leader has another target");
	return 0;
}

static unsigned int count_groups(struct perf_event *leader)
{
	struct perf_event *sibling;
	unsigned int groups = 1;

	for_each_sibling_event(sibling, leader)
		groups += sibling->pmu == leader->pmu &&
			  cpmu_starts_group(sibling);
	return groups;
}

static int check_carried(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_event *leader = event->group_leader;

	if (!attr->disabled || attr->enable_on_exec)
		return cpmu_refuse(-EINVAL,
				   "a carried event must stay disabled");
	if (attr->inherit_stat || attr->remove_on_exec)
		return cpmu_refuse(-EINVAL,
				   "carried with inherit_stat, remove_on_exec");
	if (attr->sample_period || leader->attr.sample_period)
		return cpmu_refuse(-EINVAL,
				   "a carried event or its leader samples");
	if (!cpmu_starts_group(event))
		return 0;
	if (leader->attr.pinned)
		return cpmu_refuse(-EINVAL, "a pinned leader has one group");
	if (count_groups(leader) >= CUSTOM_PMU_MAX_GROUPS)
		return cpmu_refuse(-EINVAL, "the leader has too many groups");
	return 0;
}

int cpmu_check_request(const struct perf_event *event)
{
	int err = check_features(&event->attr) ?:
			  check_config(event)  ?:
						 check_leader(event);

	return !err && cpmu_is_carried(event) ? check_carried(event) : err;
}

int cpmu_count_group(struct cpmu_event *ev, struct cpmu_by_kind *group)
{
	struct perf_event *leader = ev->event->group_leader, *sibling;

	*group = (struct cpmu_by_kind){};
	cpmu_by_kind_add(group, ev->member.kind);
	if (ev->first)
		cpmu_by_kind_add(group, ev->first->member.kind);
	else if (!cpmu_has_software_leader(ev->event))
		return 0;

	for_each_sibling_event(sibling, leader) {
		if (is_software_event(sibling))
			continue;
		if (sibling->pmu != ev->event->pmu)
			return cpmu_refuse(-EINVAL,
					   "the group has another PMU's event");
		if (to_cpmu_event(sibling)->first == ev->first)
			cpmu_by_kind_add(group,
					 to_cpmu_event(sibling)->member.kind);
	}
	return 0;
}

/* The newest sibling of ours that passes @test, or else the leader. */
static struct perf_event *find_last(struct perf_event *event,
				    bool (*test)(const struct perf_event *))
{
	struct perf_event *sibling;

	cpmu_for_each_sibling_reverse(sibling, event->group_leader)
		if (sibling->pmu == event->pmu && test(sibling))
			return sibling;
	return event->group_leader;
}

static bool counts(const struct perf_event *event)
{
	return !cpmu_is_companion(event);
}

static bool has_leader(const struct perf_event *event)
{
	return event->group_leader != event &&
	       event->group_leader->pmu == event->pmu;
}

struct cpmu_event *cpmu_find_first(struct perf_event *event)
{
	struct perf_event *first;

	if (!has_leader(event) || cpmu_starts_group(event))
		return NULL;
	if (!cpmu_is_carried(event))
		return to_cpmu_event(event->group_leader);

	first = find_last(event, cpmu_starts_group);
	if (event->parent && to_cpmu_event(cpmu_family(first)) !=
				     to_cpmu_event(event->parent)->first)
		return NULL;
	return to_cpmu_event(first);
}

struct cpmu_event *cpmu_find_subject(struct perf_event *companion)
{
	struct perf_event *subject;

	if (!has_leader(companion))
		return NULL;
	subject = find_last(companion, counts);
	if (companion->parent &&
	    to_cpmu_event(cpmu_family(subject)) !=
		    to_cpmu_event(companion->parent)->subject)
		return NULL;
	return to_cpmu_event(subject);
}
