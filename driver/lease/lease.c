// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>

#include "lease.h"

static const struct cpmu_alarm no_alarm = {
	.distance = CPMU_ENDLESS,
	.period = CPMU_ENDLESS,
};

static struct cpmu_setting idle_setting(enum cpmu_kind kind)
{
	return cpmu_setting(cpmu_backend.idle[kind], CPMU_EXCLUDE_ALL_MODES);
}

struct perf_event_attr cpmu_idle_attr(enum cpmu_kind kind)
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

int cpmu_lease_take(struct cpmu_lease *lease, int cpu, enum cpmu_kind kind,
		    unsigned int width, perf_overflow_handler_t handler)
{
	struct perf_event_attr attr = cpmu_idle_attr(kind);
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

/* The kernel's driver loads half the range, which shows what width it uses. */
bool cpmu_lease_has_width(const struct cpmu_lease *lease)
{
	u64 half = min_t(u64, lease->mask >> 1, CPMU_ENDLESS);
	u64 loaded = local64_read(&lease->event->hw.prev_count);

	return cpmu_delta(loaded, 0, lease->mask) == half;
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
	ours_to_start = cpmu_is_active(event) && (cpmu_lease_running(lease) ||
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
		if (cpmu_hw_same(&lease->setting, setting))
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

/* On a PMU that the kernel left paused, ending our pause would start events in mid-suspend. */
static bool may_pause(const struct perf_event *event)
{
	return cpmu_is_active(event) && !*cpmu_pause_count(event);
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
