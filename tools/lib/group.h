/* SPDX-License-Identifier: MIT */
/* A group of events, open in the kernel for one target. */
#ifndef CPMU_GROUP_H
#define CPMU_GROUP_H

#include <linux/perf_event.h>

#include "estimate.h"
#include "event.h"

struct cpmu_request {
	const struct cpmu_machine *machine;
	const struct cpmu_event *events;
	size_t count;
	unsigned int flags; /* enum cpmu_flag */
	pid_t thread;
	int cpu;
	int cgroup; /* a descriptor, or -1 */
};

#define CPMU_NO_SLOT (-1)

struct cpmu_group {
	/* Descriptors, the leader first, in the order that read() reports */
	int *fds;
	int nr_fds;
	/* Each event's place in fds, or CPMU_NO_SLOT if the target lacks it */
	int *slots;
	/* If so, two companions follow each event, and the last counts slices */
	bool rotatable;
	bool pinned;
	bool evicted; /* pinned, and at the last read it had lost its counters */
	uint64_t *buffer; /* what read() gave */
	size_t fitted; /* after CPMU_ERROR_TOO_MANY, the events that did fit */
};

int cpmu_perf_open(struct perf_event_attr *attr, pid_t thread, int cpu,
		   int leader, unsigned long flags);

/* The group begins disabled. After a failure it holds nothing. */
int cpmu_group_open(struct cpmu_group *group,
		    const struct cpmu_request *request,
		    struct cpmu_error *error);
void cpmu_group_close(struct cpmu_group *group);

int cpmu_group_enable(const struct cpmu_group *group, bool enable,
		      struct cpmu_error *error);

/* One read() for the whole group. */
int cpmu_group_read(struct cpmu_group *group, struct cpmu_error *error);

/* What the last read said of an event that has a slot. */
struct cpmu_reading cpmu_group_reading(const struct cpmu_group *group,
				       size_t event);

#endif /* CPMU_GROUP_H */
