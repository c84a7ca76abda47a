/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's groups in the scheduler: add() and del() for any event. Both run between
 * cpmu_cpu_enter() and cpmu_cpu_leave(), and @now is local_clock().
 */
#ifndef CPMU_GROUPS_H
#define CPMU_GROUPS_H

#include "../engine/cpu.h"

int cpmu_enrol(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);
void cpmu_withdraw(struct cpmu_cpu *cpu, struct cpmu_event *ev, u64 now);

#endif /* CPMU_GROUPS_H */
