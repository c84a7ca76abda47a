/* SPDX-License-Identifier: GPL-2.0-only */
/* The timer that ends slices and throttling. Any @now is local_clock(). */
#ifndef CPMU_ROTATE_H
#define CPMU_ROTATE_H

#include "cpu.h"

void cpmu_rotate_init(struct cpmu_cpu *cpu);

/* At the end of a pause, if any group waits or is throttled. */
void cpmu_rotate_resume(struct cpmu_cpu *cpu);

/*
 * At the end of a pause that @began by enabling a set. Deals a hand, if a slice
 * ended while the set was disabled.
 */
void cpmu_rotate_rejoin(struct cpmu_cpu *cpu, u64 began);

/* Whether groups have had to take turns here within the last slice. */
bool cpmu_rotate_is_live(const struct cpmu_cpu *cpu, u64 now);

/* Makes the counters, and then the timer, follow what the scheduler decided. */
void cpmu_rotate_follow(struct cpmu_cpu *cpu, u64 now);

#endif /* CPMU_ROTATE_H */
