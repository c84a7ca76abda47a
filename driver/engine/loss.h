/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When perf's core stops an event, its time enabled stops too, so its times do not
 * show that the target ran on. We tell the reader: see CUSTOM_PMU_LOST_EXEC.
 *
 * All of it runs where the event is active, with interrupts off.
 */
#ifndef CPMU_LOSS_H
#define CPMU_LOSS_H

#include <linux/sched.h>

#include "event.h"

static inline bool cpmu_asks_for_losses(struct perf_event *event)
{
	return event->attr.read_format & PERF_FORMAT_LOST &&
	       !is_sampling_event(event);
}

/* Its add() is about to fail. */
void cpmu_loss_of_counter(struct cpmu_event *leader);

/* It is on a counter of a PMU that the kernel has left paused. */
void cpmu_loss_by_pause(struct cpmu_event *ev);

void cpmu_loss_if_exec_drops(struct cpmu_event *leader);

/* In del(), which is the only call that an exec makes for an event that it drops. */
static __always_inline void cpmu_loss_check_exec(struct cpmu_event *leader)
{
	if (unlikely(current->in_execve))
		cpmu_loss_if_exec_drops(leader);
}

#endif /* CPMU_LOSS_H */
