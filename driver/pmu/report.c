// SPDX-License-Identifier: GPL-2.0-only
#include "report.h"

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
	default:
		value = spread->slices;
	}
	if (value != companion->reported)
		local64_add(value - companion->reported,
			    &companion->event->count);
	companion->reported = value;
}

void cpmu_report_carried_companion(struct cpmu_event *companion)
{
	static const struct cpmu_spread none;
	const struct cpmu_spread *spread = companion->subject ?
						   companion->subject->spread :
						   &none;

	cpmu_report_companion(companion);
	cpmu_set_disabled_times(companion->event, spread->low, spread->high);
}

void cpmu_report_companions(struct cpmu_event *leader)
{
	struct cpmu_event *ev;

	cpmu_for_each_carried_companion(ev, leader)
		if (unlikely(ev->subject->spread->slices != ev->reported))
			cpmu_report_carried_companion(ev);
}
