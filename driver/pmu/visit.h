/* SPDX-License-Identifier: GPL-2.0-only */
/* Reaching an event from outside perf's callbacks. */
#ifndef CPMU_VISIT_H
#define CPMU_VISIT_H

#include "../engine/cpu.h"

typedef void (*cpmu_visit_fn)(struct cpmu_cpu *cpu, struct cpmu_event *ev,
			      void *data);

/*
 * Calls @action with the event's context locked and, if it or its carrier is added,
 * on that CPU. It waits for that CPU, so interrupts must be on.
 */
void cpmu_visit(struct cpmu_event *ev, cpmu_visit_fn action, void *data);

#endif /* CPMU_VISIT_H */
