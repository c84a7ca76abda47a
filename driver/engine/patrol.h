/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A look at a CPU's leases now and then, for what nobody tells us: that one has gone
 * or come back, that a host starves one, or that another's group is waiting.
 *
 * It rides on the kernel's own tick. So it adds no interrupt, and wakes no CPU.
 */
#ifndef CPMU_PATROL_H
#define CPMU_PATROL_H

#include "cpu.h"

void cpmu_patrol_init(struct cpmu_cpu *cpu);

/* On its CPU, from the first lease until the last has gone. */
void cpmu_patrol_start(struct cpmu_cpu *cpu);
void cpmu_patrol_stop(struct cpmu_cpu *cpu);

#endif /* CPMU_PATROL_H */
