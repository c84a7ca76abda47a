/* SPDX-License-Identifier: GPL-2.0-only */
/* The leases that we hold on one CPU, and bringing them in line with the demand. */
#ifndef CPMU_POOL_H
#define CPMU_POOL_H

#include "../core/capacity.h"
#include "lender.h"

/*
 * The engine, which counts on the leases. A CPU has CPMU_MAX_COUNTERS slots for
 * them. A lease is attached to the engine after it is taken, and detached before
 * it is returned; those calls wait for the CPU, which must be online.
 */
struct cpmu_lease_user {
	struct cpmu_lease *(*slot)(int cpu, unsigned int slot);
	u32 (*attached)(int cpu);
	void (*attach)(int cpu, unsigned int slot); /* and tries it */
	/* Detaches @count of @slots, the unused ones first, and returns which. */
	u32 (*detach)(int cpu, u32 slots, unsigned int count);
	/* Leaves the leases that no event is on counting nothing. */
	void (*idle_spares)(int cpu);
	/* Before the leases of a CPU go with it, and when it is back. */
	void (*set_leaving)(int cpu, bool leaving);
	perf_overflow_handler_t overflow;
};

struct cpmu_pool_request {
	struct cpmu_demand demand;
	unsigned int max_counters;
	unsigned int room; /* what a task's events of the kernel's driver need */
	bool fresh; /* the leases that we hold were for events now closed */
};

/* It starts zeroed. The caller serialises all use, and keeps the CPU online. */
struct cpmu_pool {
	struct cpmu_shape shape;
	struct cpmu_lender lender;
	unsigned int others; /* counters under pinned per-CPU events */
	bool no_cycle_counter; /* the kernel's driver keeps it to itself */
};

/* Before any other call. */
void cpmu_pool_set_user(const struct cpmu_lease_user *engine);

/* Returns whether others hold counters that the request could use. */
bool cpmu_pool_fill(struct cpmu_pool *pool, int cpu,
		    const struct cpmu_pool_request *request,
		    struct cpmu_capacity *capacity);

void cpmu_pool_clear(int cpu);
void cpmu_pool_set_leaving(int cpu, bool leaving);

/* The programmable counters that we hold. Without the lock these are snapshots. */
unsigned int cpmu_pool_held(int cpu);
unsigned int cpmu_pool_firm(int cpu);
unsigned int cpmu_pool_starved(int cpu);

#endif /* CPMU_POOL_H */
