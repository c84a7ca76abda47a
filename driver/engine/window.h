/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One window for all of a CPU's events.
 *
 * perf's core pauses a PMU, by pmu_disable() and pmu_enable(), around a whole
 * context switch. The kernel's drivers stop their counters there. We only read
 * ours, all at once and in the same order at both ends. So every event that leaves
 * in the pause counts until its start, every event that arrives counts from its
 * end, and none sees the work of adding and removing the others. An event that
 * stays counts right through.
 */
#ifndef CPMU_WINDOW_H
#define CPMU_WINDOW_H

#include "cpu.h"

/* For this CPU. They are struct pmu's callbacks. */
void cpmu_window_pause(struct pmu *unused);
void cpmu_window_resume(struct pmu *unused);

#endif /* CPMU_WINDOW_H */
