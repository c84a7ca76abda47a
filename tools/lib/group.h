/* SPDX-License-Identifier: MIT */
/* A group of events, open in the kernel for one target. */
#ifndef CPMU_GROUP_H
#define CPMU_GROUP_H

#include <linux/perf_event.h>

#include "cores.h"
#include "estimate.h"
#include "event.h"

struct cpmu_group;

struct cpmu_request {
	const struct cpmu_machine *machine;
	const struct cpmu_cores *cores;
	const struct cpmu_event *events;
	size_t count;
	unsigned int flags; /* enum cpmu_flag */
	pid_t thread;
	int cpu;
	int cgroup; /* a descriptor, or -1 */
	uint64_t tag; /* see CUSTOM_PMU_INVENTORY */
	bool losses; /* ask the driver: see CUSTOM_PMU_LOST_EXEC */
	bool carry; /* let a leader carry the events: see CUSTOM_PMU_CARRIED */
	bool user_reads; /* ask the kernel's PMU to let user mode read them */
	struct cpmu_group *carrier; /* a group whose leader may, or NULL */
	/*
	 * It is opened only to see whether it fits. With CPMU_UNROTATED, the kernel's
	 * PMU must have room now, and on every kind of core.
	 */
	bool trial;
	const struct cpmu_core_kind
		*kind; /* its PMU, for cpmu_group_open_one() */
};

#define CPMU_NO_SLOT (-1)

/* How often to open events again that were half inherited */
#define CPMU_OPEN_TRIES 20

struct cpmu_group {
	/* Descriptors, in the order that they were opened; -1 if a mapping took over */
	int *fds;
	int nr_fds;
	/* Each event's place in fds, or CPMU_NO_SLOT if the target lacks it */
	int *slots;
	/* If so, a companion follows each event */
	bool rotatable;
	bool sketched; /* and the halves of its sketch follow that */
	bool pinned;
	bool evicted; /* pinned, and at the last read it had lost its counters */
	bool carried; /* its events are, but for a leader */
	struct cpmu_reading *readings; /* one for each descriptor */

	/* The group that has its leader: itself, if that is fds[0] */
	struct cpmu_group *carrier;
	int first_value; /* where fds[0] comes in a read() of that leader */

	/* Only where it has the leader */
	int nr_values, nr_groups; /* with those that the leader carries */
	uint64_t *buffer; /* what read() gave */
	int reporter; /* the place in fds that is read alone for @lost, or CPMU_NO_SLOT */
	uint64_t lost; /* see CUSTOM_PMU_LOST_EXEC */
	uint64_t mended; /* the evictions in @lost that a later start has undone */

	/* The kernel has a PMU for each kind of core, and a thread needs them all. */
	struct cpmu_group *twin; /* the same events on the next kind, or NULL */

	size_t fitted; /* after CPMU_ERROR_TOO_MANY, the events that did fit */
};

int cpmu_perf_open(struct perf_event_attr *attr, pid_t thread, int cpu,
		   int leader, unsigned long flags);

/* The CPUs that lack @event, if others have it. */
cpu_set_t cpmu_event_lacking(const struct cpmu_cores *cores,
			     const struct cpmu_event *event);

/* The group begins disabled, and must not move. After a failure it holds nothing. */
int cpmu_group_open(struct cpmu_group *group,
		    const struct cpmu_request *request,
		    struct cpmu_error *error);
void cpmu_group_close(struct cpmu_group *group);

/* The same without twins, for twins.c */
int cpmu_group_open_one(struct cpmu_group *group,
			const struct cpmu_request *request,
			struct cpmu_error *error);
void cpmu_group_close_one(struct cpmu_group *group);

/* Whether its leader could carry another group. */
bool cpmu_group_can_carry(const struct cpmu_group *group);

/* The descriptor that starts and stops it, or -1 if that is another group's. */
int cpmu_group_leader(const struct cpmu_group *group);
int cpmu_leader_enable(int leader, bool enable, struct cpmu_error *error);

/* For a group that has its own leader, with its twins. */
int cpmu_group_start(const struct cpmu_group *group, struct cpmu_error *error);

/*
 * One read() gives all the counts of a group; a carried one is read after its
 * carrier. Times of a carried group, and spreads, take more.
 */
int cpmu_group_read(struct cpmu_group *group, struct cpmu_error *error);

/* What the last read said of the group's leader: a set of enum cpmu_gap. */
unsigned int cpmu_group_gaps(const struct cpmu_group *group);

/* After a stop and a read: the next start puts it back on in every thread. */
void cpmu_group_forget_evictions(struct cpmu_group *group);

/* What the last read said of an event that has a slot. */
struct cpmu_reading cpmu_group_reading(const struct cpmu_group *group,
				       size_t event);

#endif /* CPMU_GROUP_H */
