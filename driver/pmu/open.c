// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing an event: each request is honoured or refused here. */
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "../../include/uapi/custom_pmu.h"
#include "../engine/event.h"
#include "orphans.h"
#include "../engine/sample.h"
#include "../lease/demand.h"

static struct kmem_cache *event_cache;

static int check_attr(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->precise_ip || attr->exclude_idle || attr->sigtrap ||
	    attr->exclusive || attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return -EOPNOTSUPP;
	if (attr->config1 > CUSTOM_PMU_COMPANION_SPREAD_HIGH || attr->config2 ||
	    cpmu_attr_config3(attr) || cpmu_attr_config4(attr))
		return -EINVAL;
	if (cpmu_is_companion(event))
		return attr->config || attr->sample_period ? -EINVAL : 0;
	return cpmu_backend.check(attr->config, -1);
}

static int check_leader(const struct perf_event *event)
{
	const struct perf_event *leader = event->group_leader;

	if (leader == event)
		return cpmu_is_companion(event) ? -EINVAL : 0;
	if (leader->pmu != event->pmu || cpmu_is_companion(leader))
		return -EINVAL;

	/* The core refuses this too, but only after making the task a context. */
	if (READ_ONCE(leader->ctx->task) != event->hw.target)
		return -EINVAL;
	return 0;
}

/* What the group needs with @event, counting the members that are disabled. */
static int group_need(struct perf_event *event, struct cpmu_by_kind *group)
{
	struct perf_event *leader = event->group_leader, *sibling;

	*group = (struct cpmu_by_kind){};
	cpmu_by_kind_add(group, to_cpmu_event(event)->member.kind);
	if (leader == event)
		return 0;

	cpmu_by_kind_add(group, to_cpmu_event(leader)->member.kind);
	for_each_sibling_event(sibling, leader) {
		if (is_software_event(sibling))
			continue;
		if (sibling->pmu != event->pmu)
			return -EINVAL;
		if (!cpmu_is_companion(sibling))
			cpmu_by_kind_add(group,
					 to_cpmu_event(sibling)->member.kind);
	}
	return 0;
}

static bool can_be_subject(struct perf_event *candidate,
			   struct perf_event *companion)
{
	if (candidate->pmu != companion->pmu || cpmu_is_companion(candidate))
		return false;
	return !companion->parent ||
	       to_cpmu_event(cpmu_family(candidate)) ==
		       to_cpmu_event(companion->parent)->subject;
}

/* An inherited companion finds none if its family's has been closed. */
static struct cpmu_event *find_subject(struct perf_event *companion)
{
	struct perf_event *leader = companion->group_leader, *sibling;
	struct cpmu_event *subject = NULL;

	if (leader == companion)
		return NULL;
	if (can_be_subject(leader, companion))
		subject = to_cpmu_event(leader);
	for_each_sibling_event(sibling, leader)
		if (can_be_subject(sibling, companion))
			subject = to_cpmu_event(sibling);
	return subject;
}

static struct cpmu_event *hold_event(struct cpmu_event *ev)
{
	if (ev)
		refcount_inc(&ev->users);
	return ev;
}

static void drop_event(struct cpmu_event *ev)
{
	if (!ev || !refcount_dec_and_test(&ev->users))
		return;
	kfree(ev->spread);
	kmem_cache_free(event_cache, ev);
}

/* The core holds the mutex of the leader's context. */
static int attach_companion(struct cpmu_event *ev)
{
	struct cpmu_event *subject = find_subject(ev->event);

	if (subject && !subject->spread) {
		subject->spread = kzalloc(sizeof(*subject->spread),
					  GFP_KERNEL_ACCOUNT);
		if (!subject->spread)
			return -ENOMEM;
	}
	ev->subject = hold_event(subject);
	return 0;
}

static void destroy_event(struct perf_event *event)
{
	struct cpmu_event *ev = to_cpmu_event(event);

	cpmu_hooks_forget(ev);
	if (ev->samples)
		cpmu_sample_forget(ev);
	if (ev->pins_context) {
		raw_spin_lock_irq(&event->ctx->lock);
		event->ctx->pin_count--;
		raw_spin_unlock_irq(&event->ctx->lock);
	}
	if (ev->admitted)
		cpmu_demand_release(&ev->need, event->cpu);
	if (!event->parent)
		cpmu_orphans_closed(event);

	drop_event(ev->subject);
	drop_event(ev->leader);
	drop_event(ev);
}

static unsigned int exclude_bits(const struct perf_event_attr *attr)
{
	return (attr->exclude_user ? CPMU_EXCLUDE_USER : 0) |
	       (attr->exclude_kernel ? CPMU_EXCLUDE_KERNEL : 0) |
	       (attr->exclude_hv ? CPMU_EXCLUDE_HV : 0) |
	       (attr->exclude_host ? CPMU_EXCLUDE_HOST : 0) |
	       (attr->exclude_guest ? CPMU_EXCLUDE_GUEST : 0);
}

/* perfmon_capable(), but with nothing denied there is nothing to audit. */
static bool may_monitor_system(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static void describe(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	unsigned int exclude = exclude_bits(&event->attr);
	u64 config = event->attr.config;

	ev->member.kind = cpmu_backend.kind(config);
	ev->setting = cpmu_setting(config, exclude);
	ev->parked = cpmu_setting(config, exclude | CPMU_EXCLUDE_ALL_MODES);
	ev->samples = is_sampling_event(event);

	if (event->parent) {
		ev->hidden = to_cpmu_event(event->parent)->hidden;
		ev->everywhere = to_cpmu_event(event->parent)->everywhere;
	} else {
		ev->hidden = !may_monitor_system();
		ev->everywhere = cpmu_backend.on_every_cpu(config);
	}
}

/* Only a leader may wait for counters: a sibling holds its context's mutex. */
static int admit(struct cpmu_event *ev)
{
	struct perf_event *event = ev->event;
	struct cpmu_by_kind group;
	int err = group_need(event, &group);

	if (err)
		return err;
	ev->need.kind = ev->member.kind;
	if (event->group_leader != event) {
		err = cpmu_demand_admit(&ev->need, event->cpu, &group);
	} else {
		if (event->hw.target)
			err = cpmu_lease_prepare_task(event->hw.target);
		if (!err)
			err = cpmu_demand_admit_leader(&ev->need, event->cpu,
						       &group);
	}
	ev->admitted = !err;
	return err;
}

/* An inherited event relies on its parent's checks: failing it would fail fork(). */
int cpmu_event_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;
	struct cpmu_event *ev;
	int err = 0;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (!event->parent)
		err = check_attr(event) ?: check_leader(event);
	if (err)
		return err;

	ev = kmem_cache_zalloc(event_cache, GFP_KERNEL);
	if (!ev)
		return -ENOMEM;
	refcount_set(&ev->users, 1);
	ev->event = event;
	event->pmu_private = ev;

	if (cpmu_is_companion(event)) {
		err = attach_companion(ev);
	} else {
		describe(ev);
		if (!event->parent)
			err = admit(ev);
	}
	if (err) {
		event->pmu_private = NULL;
		drop_event(ev);
		return err;
	}

	if (leader != event && leader->pmu == event->pmu)
		ev->leader = hold_event(to_cpmu_event(leader));

	/* With a context the core refuses BPF programs, which we could not run. */
	if (!event->overflow_handler_context)
		event->overflow_handler_context = event->pmu;
	event->destroy = destroy_event;
	if (!event->parent)
		cpmu_orphans_opened();
	cpmu_hooks_watch(ev);
	return 0;
}

int cpmu_event_cache_create(void)
{
	event_cache =
		kmem_cache_create("custom_pmu_event", sizeof(struct cpmu_event),
				  0, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT, NULL);
	return event_cache ? 0 : -ENOMEM;
}

void cpmu_event_cache_destroy(void)
{
	kmem_cache_destroy(event_cache);
}
