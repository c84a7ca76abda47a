// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"
#include "../engine/slices.h"

#define SUMS_PER_HALF (CUSTOM_PMU_SKETCH_SUMS / CUSTOM_PMU_SKETCH_HALVES)

void cpmu_deduct_since_cpu_left(struct cpmu_event *ev, u64 time)
{
	u64 left_at = this_cpu_ptr(cpmu_cpus)->left_at;
	s64 gone = time - cpmu_time_at(ev, left_at);

	/* The hotplug has failed, and the event counts on. */
	if (!left_at)
		ev->excused = 0;
	else if (gone > 0)
		cpmu_shorten_time_enabled(ev->event,
					  min_t(u64, gone,
						time - ev->reported_at));
}

void cpmu_report_companion(struct cpmu_event *companion)
{
	const struct cpmu_spread *spread;
	u64 value;

	if (!companion->subject)
		return;
	spread = companion->subject->spread;

	switch (companion->event->attr.config1) {
	case CUSTOM_PMU_COMPANION_SPREAD_LOW:
		value = spread->low;
		break;
	case CUSTOM_PMU_COMPANION_SPREAD_HIGH:
		value = spread->high;
		break;
	case CUSTOM_PMU_COMPANION_SLICES:
		value = spread->slices;
		break;
	default:
		value = spread->summary;
	}
	if (value != companion->reported)
		local64_add(value - companion->reported,
			    &companion->event->count);
	companion->reported = value;
}

static void report_sketch(struct cpmu_event *companion,
			  const struct cpmu_spread *spread)
{
	struct perf_event *event = companion->event;
	const u64 *sums =
		&spread->sums[SUMS_PER_HALF * (event->attr.config - 1)];

	local64_add(sums[0] - companion->reported_sum, &event->count);
	companion->reported_sum = sums[0];
	companion->reported = spread->summary;
	cpmu_set_disabled_times(event, sums[1], sums[2]);
}

void cpmu_report_carried_companion(struct cpmu_event *companion)
{
	static const struct cpmu_spread none;
	const struct cpmu_spread *spread = companion->subject ?
						   companion->subject->spread :
						   &none;

	if (cpmu_is_sketch_half(companion->event)) {
		report_sketch(companion, spread);
		return;
	}
	cpmu_report_companion(companion);
	cpmu_set_disabled_times(companion->event, spread->low, spread->high);
}

void cpmu_report_companions(struct cpmu_cpu *cpu, struct cpmu_event *leader,
			    u64 enabled)
{
	struct cpmu_event *ev;

	if (cpmu_review_is_due(leader, enabled))
		cpmu_review_spreads(cpu, leader, enabled);
	cpmu_for_each_carried_companion(ev, leader)
		if (unlikely(ev->subject->spread->summary != ev->reported))
			cpmu_report_carried_companion(ev);
}
