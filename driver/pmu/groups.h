/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's groups in the scheduler, with the events that their leaders carry. A @time
 * is by the event's clock.
 */
#ifndef CPMU_GROUPS_H
#define CPMU_GROUPS_H

#include "../engine/cpu.h"

/* In a pause, with the context locked. The first returns 0 or -EAGAIN. */
int cpmu_group_add(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time);
void cpmu_group_del(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 time);

/* Before a carried event is freed. The core calls no del() for a disabled one. */
void cpmu_drop_carried(struct cpmu_event *ev);

#endif /* CPMU_GROUPS_H */
