/* SPDX-License-Identifier: GPL-2.0-only */
/* Leases coming, going and failing under a CPU's events. */
#ifndef CPMU_ENGINE_LEASES_H
#define CPMU_ENGINE_LEASES_H

#include "../lease/pool.h"

extern const struct cpmu_lease_user cpmu_engine;

/* The work of struct cpmu_cpu's @repair. */
void cpmu_repair_leases(struct irq_work *work);

/* On the CPU that suspends last, with interrupts off. */
void cpmu_suspend_leases(void);
void cpmu_resume_leases(void);

#endif /* CPMU_ENGINE_LEASES_H */
