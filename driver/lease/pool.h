/* SPDX-License-Identifier: GPL-2.0-only */
/* The leases that we hold on one CPU, and bringing them in line with a wish. */
#ifndef CPMU_POOL_H
#define CPMU_POOL_H

#include "../core/capacity.h"
#include "lease.h"

struct cpmu_order {
	struct cpmu_wish wish;
	unsigned int max_counters;
	bool eager; /* take all that we may, for events yet to be opened */
	bool fresh; /* the leases that we hold were for events now closed */
};

/* It starts zeroed. The caller serialises all use, and keeps the CPU online. */
struct cpmu_inventory {
	struct cpmu_shape shape;
	struct cpmu_lender lender;
	bool no_cycle_counter; /* the kernel's driver keeps it to itself */
};

/* Returns whether others hold counters that the order could use. */
bool cpmu_inventory_fill(struct cpmu_inventory *inventory, int cpu,
			 const struct cpmu_order *order,
			 struct cpmu_capacity *capacity);

void cpmu_inventory_clear(int cpu);

/* The programmable counters that we hold. Without the lock it is a snapshot. */
unsigned int cpmu_inventory_held(int cpu);

#endif /* CPMU_POOL_H */
