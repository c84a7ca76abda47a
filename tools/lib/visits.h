/* SPDX-License-Identifier: MIT */
/*
 * On a core that cannot count a group, the driver gives the same times as for a
 * group that waits its turn. Scaling would then make up a count. So we watch
 * whether a thread has been on such a core.
 */
#ifndef CPMU_VISITS_H
#define CPMU_VISITS_H

#include "group.h"

/* The CPUs on which a group cannot be counted */
struct cpmu_unfit {
	cpu_set_t lacking; /* one of its events */
	cpu_set_t small; /* they have too few counters */
};

struct cpmu_lookout {
	int cpu, fd;
	uint64_t time; /* that the thread had spent there, at the last read */
};

/* It starts zeroed. */
struct cpmu_visits {
	struct cpmu_lookout *lookouts;
	size_t count;
	cpu_set_t seen; /* since its owner last cleared it */
};

struct cpmu_unfit cpmu_find_unfit(const struct cpmu_request *request);

/* Watches for the request's thread on @cpus, from now or from its exec. */
int cpmu_visits_open(struct cpmu_visits *visits, const cpu_set_t *cpus,
		     const struct cpmu_request *request,
		     struct cpmu_error *error);
void cpmu_visits_close(struct cpmu_visits *visits);

/* Adds to @seen the CPUs that the thread has been on since the last read. */
void cpmu_visits_read(struct cpmu_visits *visits);

#endif /* CPMU_VISITS_H */
