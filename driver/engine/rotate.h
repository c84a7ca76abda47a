/* SPDX-License-Identifier: GPL-2.0-only */
/* The timer that ends slices and throttling. Any @now is local_clock(). */
#ifndef CPMU_ROTATE_H
#define CPMU_ROTATE_H

#include "cpu.h"

void cpmu_rotate_init(struct cpmu_cpu *cpu);

/* Starts the timer, or brings it forward, if there is anything for it to do. */
void cpmu_rotate_arm(struct cpmu_cpu *cpu, u64 now);

/* Makes the counters, and then the timer, follow what the scheduler decided. */
void cpmu_rotate_follow(struct cpmu_cpu *cpu, u64 now);

#endif /* CPMU_ROTATE_H */
