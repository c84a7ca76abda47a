// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>
#include <linux/smp.h>

#include "lease.h"

static const struct cpmu_alarm no_alarm = {
	.distance = CPMU_ENDLESS,
	.period = CPMU_ENDLESS,
};

static struct cpmu_setting idle_setting(enum cpmu_kind kind)
{
	return cpmu_setting(cpmu_backend.idle[kind], CPMU_EXCLUDE_ALL_MODES);
}

/* An event of the kernel's driver that counts nothing. */
static struct perf_event_attr idle_attr(enum cpmu_kind kind)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_RAW,
		.size = sizeof(struct perf_event_attr),
		.config = cpmu_backend.idle[kind],
		.exclude_user = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

/* One that takes no counter either. */
static struct perf_event *create_scout(int cpu, struct task_struct *task)
{
	struct perf_event_attr attr = idle_attr(CPMU_KIND_GENERAL);

	attr.disabled = 1;
	return perf_event_create_kernel_counter(&attr, cpu, task, NULL, NULL);
}

int cpmu_lease_take(struct cpmu_lease *lease, int cpu, enum cpmu_kind kind,
		    unsigned int width, perf_overflow_handler_t handler)
{
	struct perf_event_attr attr = idle_attr(kind);
	struct perf_event *event;

	attr.pinned = 1;
	attr.sample_period = CPMU_ENDLESS;
	attr.config1 = cpmu_backend.lease_config1(width);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, handler,
						 lease);
	if (IS_ERR(event))
		return PTR_ERR(event);

	*lease = (struct cpmu_lease){
		.event = event,
		.setting = idle_setting(kind),
		.mask = cpmu_width_mask(width),
		.kind = kind,
	};
	if (!cpmu_lease_lost(lease) && cpmu_lease_well_placed(lease))
		return 0;
	cpmu_lease_return(lease);
	return -EBUSY;
}

void cpmu_lease_return(struct cpmu_lease *lease)
{
	perf_event_release_kernel(lease->event);
	lease->event = NULL;
}

bool cpmu_lease_well_placed(const struct cpmu_lease *lease)
{
	struct cpmu_footprint place = cpmu_backend.footprint(lease->event);

	if (READ_ONCE(lease->event->hw.idx) < 0)
		return true;
	return lease->kind == CPMU_KIND_CYCLES ? place.cycles : place.counters;
}

static int find_lender(struct cpmu_lender *lender, int cpu)
{
	struct perf_event *scout = create_scout(cpu, NULL);

	if (IS_ERR(scout))
		return PTR_ERR(scout);

	/* The driver is built in, and a CPU's context is never freed. */
	lender->ctx = scout->ctx;
	lender->pmu = scout->pmu;
	lender->pause_count = cpmu_pause_count(scout);
	perf_event_release_kernel(scout);
	return 0;
}

/* The core pauses a PMU only with interrupts off, so this should see no pause. */
static void look_for_pause(void *info)
{
	struct cpmu_lender *lender = info;

	lender->stuck = *lender->pause_count;
}

/* A cgroup switch forgets to end its pause if a pinned event fails in it. */
static bool is_stuck(struct cpmu_lender *lender, int cpu)
{
	bool was_stuck = lender->stuck;

	lender->stuck = false;
	if (READ_ONCE(*lender->pause_count))
		smp_call_function_single(cpu, look_for_pause, lender, true);
	if (lender->stuck && !was_stuck)
		pr_notice("CPU%d cannot count: the kernel left its PMU paused\n",
			  cpu);
	return lender->stuck;
}

/*
 * Leasing until it fails would tell as much, but would take the last counter
 * from a task's pinned event, which never recovers.
 */
int cpmu_lease_survey(struct cpmu_lender *lender, int cpu,
		      perf_overflow_handler_t handler,
		      struct cpmu_footprint *others)
{
	struct perf_event *event;
	int err = lender->ctx ? 0 : find_lender(lender, cpu);

	if (err)
		return err;
	if (is_stuck(lender, cpu))
		return -EBUSY;

	*others = (struct cpmu_footprint){};
	raw_spin_lock_irq(&lender->ctx->lock);
	list_for_each_entry(event, &lender->ctx->event_list, event_entry) {
		struct cpmu_footprint place;

		if (event->pmu != lender->pmu ||
		    event->state != PERF_EVENT_STATE_ACTIVE ||
		    !event->group_leader->attr.pinned ||
		    event->overflow_handler == handler)
			continue;
		place = cpmu_backend.footprint(event);
		others->counters += place.counters;
		others->cycles |= place.cycles;
	}
	raw_spin_unlock_irq(&lender->ctx->lock);
	return 0;
}

/*
 * Where a task has one hardware context, that points at the PMU whose event
 * created it, and outlives the event. So let the kernel's PMU create it.
 */
int cpmu_lease_prepare_task(struct task_struct *task)
{
	struct perf_event *scout;

	if (!cpmu_context_would_be_ours(task))
		return 0;
	scout = create_scout(-1, task);
	if (IS_ERR(scout))
		return PTR_ERR(scout);
	perf_event_release_kernel(scout);
	return 0;
}

/* After this the kernel's driver reports no overflow, and so cannot throttle. */
static void silence(struct perf_event *event)
{
	local64_set(&event->hw.period_left, CPMU_ENDLESS);
	barrier();
	event->hw.sample_period = CPMU_ENDLESS;
}

bool cpmu_lease_restart(struct cpmu_lease *lease,
			const struct cpmu_setting *setting,
			const struct cpmu_alarm *alarm, u64 *total)
{
	struct perf_event *event = lease->event;
	bool ours_to_start;

	if (cpmu_lease_lost(lease))
		return false;

	/* x86's stop() expects a paused PMU: it warns if an NMI throttles. */
	silence(event);

	/* If it is stopped for another reason, the kernel is about to start it. */
	ours_to_start = event->state == PERF_EVENT_STATE_ACTIVE &&
			(cpmu_lease_running(lease) ||
			 cpmu_lease_throttled(lease));
	if (ours_to_start) {
		if (!cpmu_hw_can_count(event, setting)) {
			lease->unfit = true;
			return false;
		}
		cpmu_hw_stop(event, setting);
	} else {
		cpmu_hw_record(event, setting);
	}

	if (!alarm)
		alarm = &no_alarm;
	lease->setting = *setting;
	event->hw.interrupts = 0;
	event->hw.sample_period = min_t(u64, alarm->period, CPMU_ENDLESS);
	local64_set(&event->hw.period_left,
		    min_t(u64, alarm->distance, CPMU_ENDLESS));
	if (total)
		*total = cpmu_lease_folded(lease);

	if (ours_to_start)
		event->pmu->start(event, PERF_EF_RELOAD);
	return true;
}

bool cpmu_lease_select(struct cpmu_lease *lease,
		       const struct cpmu_setting *setting)
{
	if (likely(cpmu_lease_running(lease))) {
		if (cpmu_same_setting(&lease->setting, setting))
			return true;
		if (cpmu_hw_can_count(lease->event, setting) &&
		    cpmu_hw_select(lease->event, &lease->setting, setting)) {
			lease->setting = *setting;
			return true;
		}
	}
	return cpmu_lease_restart(lease, setting, NULL, NULL);
}

void cpmu_lease_idle(struct cpmu_lease *lease)
{
	struct cpmu_setting idle = idle_setting(lease->kind);

	cpmu_lease_select(lease, &idle);
}

bool cpmu_lease_disarm(struct cpmu_lease *lease)
{
	silence(lease->event);
	if (!cpmu_lease_throttled(lease))
		return false;
	cpmu_lease_restart(lease, &lease->setting, NULL, NULL);
	return true;
}

/* The kernel's driver has just reloaded the counter, by the same rules. */
void cpmu_lease_rearm(struct cpmu_lease *lease, u64 distance, u64 period)
{
	struct perf_event *event = lease->event;
	u64 value;

	distance = min_t(u64, distance, CPMU_ENDLESS);
	event->hw.sample_period = min_t(u64, period, CPMU_ENDLESS);
	if (likely(local64_read(&event->hw.period_left) == distance) ||
	    cpmu_lease_throttled(lease))
		return;

	value = cpmu_load_for(distance, lease->mask);
	local64_set(&event->hw.period_left, distance);
	local64_set(&event->hw.prev_count, value);
	cpmu_hw_write(event, value, lease->mask);
}

/* On a PMU that is_stuck(), ending our pause would start events in mid-suspend. */
static bool may_pause(const struct perf_event *event)
{
	return event->state == PERF_EVENT_STATE_ACTIVE &&
	       !*cpmu_pause_count(event);
}

void cpmu_lease_suspend(struct cpmu_lease *lease)
{
	struct perf_event *event = lease->event;

	if (!may_pause(event))
		return;
	event->pmu->pmu_disable(event->pmu);
	event->pmu->stop(event, PERF_EF_UPDATE);
	event->pmu->pmu_enable(event->pmu);
}

/* Pausing the PMU restores PerfMonV2's global enable, which is lost as well. */
void cpmu_lease_resume(struct cpmu_lease *lease)
{
	struct perf_event *event = lease->event;

	if (!may_pause(event) || cpmu_lease_running(lease))
		return;
	event->pmu->pmu_disable(event->pmu);
	event->hw.interrupts = 0;
	event->pmu->start(event, PERF_EF_RELOAD);
	event->pmu->pmu_enable(event->pmu);
}
