/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sets that a program enables around regions of its code. A region can be as short
 * as the call that enables the set, and far shorter than a slice. Scaling by time is
 * then fair only if no hand has more of our own work in its time than another.
 */
#ifndef CPMU_REGION_H
#define CPMU_REGION_H

#include "cpu.h"

/* At the end of a pause in which a leader settled. */
void cpmu_region_begin(struct cpmu_cpu *cpu);

#endif /* CPMU_REGION_H */
