/* SPDX-License-Identifier: GPL-2.0-only */
/* What the open events need on each CPU, and the worker that leases it. */
#ifndef CPMU_DEMAND_H
#define CPMU_DEMAND_H

#include "pool.h"

/*
 * Adds @need to the demand on @cpu, or with -1 on all, if its whole @group
 * can run. Returns -EBUSY if we can have no counter, and -EINVAL if too few. The
 * first waits for the worker, so its caller must hold no context's mutex.
 */
int cpmu_demand_admit_leader(struct cpmu_need *need, int cpu,
			     const struct cpmu_by_kind *group);
int cpmu_demand_admit(struct cpmu_need *need, int cpu,
		      const struct cpmu_by_kind *group);
void cpmu_demand_release(const struct cpmu_need *need, int cpu);

/* Until the leases meet the demand so far. Not with the mutex of a CPU's context. */
void cpmu_demand_wait(void);

/* For a while, our events that rotate here leave this many counters to others. */
void cpmu_demand_leave_room(unsigned int counters);

/* Has the worker look at @cpu's leases. From any context but an NMI or add(). */
void cpmu_demand_review(int cpu);

/* Whether it has yet to finish doing so. From any context. */
bool cpmu_demand_is_pending(int cpu);

/* Whether lease_cpus allows it. That does not change while an event is open. */
bool cpmu_demand_may_lease(int cpu);

struct cpmu_shape cpmu_demand_shape(int cpu);
unsigned int cpmu_demand_capacity(int cpu);
unsigned int cpmu_demand_others(int cpu);

int cpmu_demand_init(const struct cpmu_lease_user *engine);
void cpmu_demand_exit(void);

#endif /* CPMU_DEMAND_H */
