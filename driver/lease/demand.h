/* SPDX-License-Identifier: GPL-2.0-only */
/* What the open events need on each CPU, and the worker that leases it. */
#ifndef CPMU_DEMAND_H
#define CPMU_DEMAND_H

#include "../hw/backend.h"
#include "../core/capacity.h"

/*
 * Claims a counter on @cpu, or with -1 on all, for an event whose group has
 * @need. Returns -EBUSY if we can have no counter, and -EINVAL if too few. The
 * first waits for the worker, so its caller must hold no context's mutex.
 */
int cpmu_supply_lease_and_claim(struct cpmu_claim *claim, int cpu,
				const struct cpmu_room *need);
int cpmu_supply_claim(struct cpmu_claim *claim, int cpu,
		      const struct cpmu_room *need);
void cpmu_supply_release(const struct cpmu_claim *claim, int cpu);

/* Has the worker look at @cpu's leases. From any context but an NMI or add(). */
void cpmu_supply_review(int cpu);

/* Whether it has yet to finish doing so. From any context. */
bool cpmu_supply_is_pending(int cpu);

struct cpmu_shape cpmu_supply_shape(int cpu);
unsigned int cpmu_supply_capacity(int cpu);

int cpmu_supply_init(void);
void cpmu_supply_exit(void);

#endif /* CPMU_DEMAND_H */
