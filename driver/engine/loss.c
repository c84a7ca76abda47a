// SPDX-License-Identifier: GPL-2.0-only
#include "../kernel/context.h"
#include "loss.h"

static void tell_member(struct perf_event *member, u64 loss)
{
	if (!cpmu_asks_for_losses(member))
		return;
	if (loss == CUSTOM_PMU_LOST_COUNTER)
		atomic64_add(loss, cpmu_lost_of(member));
	else
		atomic64_or(loss, cpmu_lost_of(member));
}

static void tell_group(struct perf_event *leader, u64 loss)
{
	struct perf_event *sibling;

	if (is_software_event(leader) || is_sampling_event(leader))
		return;
	tell_member(leader, loss);
	for_each_sibling_event(sibling, leader)
		tell_member(sibling, loss);
}

static void tell_of_eviction(struct perf_event *leader)
{
	tell_group(leader, CUSTOM_PMU_LOST_COUNTER);
}

void cpmu_loss_of_counter(struct cpmu_event *leader)
{
	if (!leader->event->attr.pinned)
		return;
	tell_of_eviction(leader->event);

	/* The core stops those too, and does not ask us. */
	cpmu_visit_pinned_to_come(leader->event, tell_of_eviction);
}

void cpmu_loss_by_pause(struct cpmu_event *ev)
{
	tell_group(ev->event->group_leader, CUSTOM_PMU_LOST_PAUSED);
}

void cpmu_loss_if_exec_drops(struct cpmu_event *leader)
{
	if (cpmu_exec_drops(leader->event))
		tell_group(leader->event, CUSTOM_PMU_LOST_EXEC);
}
