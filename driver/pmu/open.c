// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "../engine/sample.h"
#include "../kernel/context.h"
#include "../lease/demand.h"
#include "admit.h"
#include "debugfs.h"
#include "groups.h"
#include "open.h"
#include "orphans.h"
#include "request.h"

/* As the uapi header promises. Interrupts are off meanwhile. */
#define MOST_IN_INVENTORY 4096

static struct kmem_cache *event_cache;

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
	struct cpmu_event *subject = cpmu_find_subject(ev->event);

	if (subject && !subject->spread) {
		struct cpmu_spread *spread = kzalloc(sizeof(*spread),
						     GFP_KERNEL_ACCOUNT);

		if (!spread)
			return -ENOMEM;

		/* The subject may be running, and its CPU's tick may look. */
		smp_store_release(&subject->spread, spread);
	}
	if (subject && cpmu_is_sketch_half(ev->event))
		WRITE_ONCE(subject->spread->sketched, true);
	ev->subject = hold_event(subject);
	return 0;
}

static bool count_if_tagged(const struct perf_event *other, void *data)
{
	struct perf_event *inventory = data;

	if (other->attr.sig_data == inventory->attr.sig_data)
		local64_inc(&inventory->count);
	return true;
}

/* perfmon_capable(), but with nothing denied there is nothing to audit. */
static bool may_monitor_system(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/* The core's own check is stricter, but it comes after our open. */
static bool may_look_at(struct task_struct *task)
{
	const struct cred *cred;
	bool allowed;

	rcu_read_lock();
	cred = __task_cred(task);
	allowed = uid_eq(cred->uid, current_uid()) ||
		  ns_capable_noaudit(cred->user_ns, CAP_SYS_PTRACE);
	rcu_read_unlock();
	return allowed || may_monitor_system();
}

static int take_inventory(struct perf_event *event)
{
	if (!event->attr.sig_data)
		return cpmu_refuse(-EINVAL, "an inventory needs a tag");
	if (!may_look_at(event->hw.target))
		return cpmu_refuse(-EACCES, "the task is another user's");
	cpmu_task_visit(event->hw.target, NULL, MOST_IN_INVENTORY,
			count_if_tagged, event);
	return cpmu_lender_prepare_task(event->hw.target);
}

static void destroy_event(struct perf_event *event)
{
	struct cpmu_event *ev = to_cpmu_event(event);

	cpmu_hooks_forget(ev);
	if (ev->samples)
		cpmu_sample_forget(ev);
	if (ev->carrier)
		cpmu_drop_carried(ev);
	if (ev->pins_context)
		cpmu_context_unpin(event);
	if (ev->admitted)
		cpmu_demand_release(&ev->need, event->cpu);
	if (!event->parent)
		cpmu_orphans_closed(event);

	drop_event(ev->carrier);
	drop_event(ev->subject);
	drop_event(ev->first);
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
		ev->parks = to_cpmu_event(event->parent)->parks;
		ev->everywhere = to_cpmu_event(event->parent)->everywhere;
	} else {
		ev->parks = !may_monitor_system();
		ev->everywhere = cpmu_backend.on_every_cpu(config);
	}
}

/* An inherited event relies on its parent's checks: failing it would fail fork(). */
int cpmu_event_init(struct perf_event *event)
{
	struct cpmu_event *ev;
	int err = 0;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (!event->parent)
		err = cpmu_check_request(event);
	if (err)
		return err;

	ev = kmem_cache_zalloc(event_cache, GFP_KERNEL);
	if (!ev)
		return -ENOMEM;
	refcount_set(&ev->users, 1);
	cpmu_init_state(ev);
	ev->event = event;
	ev->clock = event;
	ev->count = cpmu_is_carried(event) ? &ev->unreported : &event->count;
	event->pmu_private = ev;

	if (cpmu_is_inventory(event)) {
		err = take_inventory(event);
	} else if (cpmu_is_companion(event)) {
		err = attach_companion(ev);
	} else {
		describe(ev);
		ev->first = hold_event(cpmu_find_first(event));
		if (!event->parent)
			err = cpmu_admit_event(ev);
	}
	if (err) {
		event->pmu_private = NULL;
		drop_event(ev->first);
		drop_event(ev);
		return err;
	}

	cpmu_refuse_bpf_programs(event);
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
