/* SPDX-License-Identifier: MIT */
/* The inside of a set. */
#ifndef CPMU_SET_H
#define CPMU_SET_H

#include "gaps.h"
#include "group.h"
#include "parse.h"
#include "remarks.h"
#include "tripwire.h"

/* Neighbouring events that are opened as one group. */
struct cpmu_span {
	size_t first, count;
	int cgroup; /* a descriptor, or -1 */
	size_t nr_confined;
	struct cpmu_unfit unfit; /* found when the first thread is attached */
};

/* One event on one target. Its value is what @last adds to @base. */
struct cpmu_tally {
	struct cpmu_reading base, last;
	struct cpmu_reading earlier; /* from descriptors that were replaced */
	bool evicted; /* at some read since the last reset */
	unsigned int gaps; /* likewise: a set of enum cpmu_gap */
	struct cpmu_value value;
};

struct cpmu_target {
	pid_t thread;
	int cpu;
	bool carried; /* its leaders carry events where they can */
	bool pinned; /* one of its groups is */
	bool started;
	bool cpu_uncounted; /* since the last read, its CPU has run without its events */
	struct cpmu_tripwire hotplug; /* only for a CPU */
	int *leaders; /* the descriptors that start and stop its groups */
	size_t nr_leaders;
	struct cpmu_group *groups; /* one for each span */
	struct cpmu_tally *tallies; /* one for each event */
	struct cpmu_visits visits; /* to the CPUs that are unfit for a span */
};

struct cpmu_set {
	struct cpmu_machine machine;
	struct cpmu_cores cores;
	unsigned int flags;
	uint64_t tag; /* of its events, and of no other set's */
	struct cpmu_event_list list;
	struct cpmu_span *spans;
	size_t nr_spans;
	struct cpmu_target *targets;
	size_t nr_targets, max_targets;
	struct cpmu_value *totals; /* one for each event */
	struct cpmu_distribution
		*distributions; /* likewise, but only from cpmu_measure() */
	const char *why_module; /* readers do not use the kernel's PMU, or NULL */
	bool knows_unfit;
	struct cpmu_remarks remarks;
	char user_mode_note[160];
};

/* A request for @count events from @first on, for the calling thread. */
struct cpmu_request cpmu_set_request(const struct cpmu_set *set, size_t first,
				     size_t count);

/* The number of the span that holds @event. */
size_t cpmu_set_span(const struct cpmu_set *set, size_t event);

/* Whether the target's CPU has the event, so that it is open. */
bool cpmu_set_has(const struct cpmu_set *set, size_t target, size_t event);

/* Updates the @last of each of @target's tallies. */
int cpmu_set_read_target(const struct cpmu_set *set, struct cpmu_target *target,
			 struct cpmu_error *error);

/*
 * For a started set of CPUs with CPMU_NO_FD, whose cgroups are still open: @cpu is
 * online, or has just been. If it is not being counted, it is from now on, perhaps as
 * a new target, and its values are marked. Returns false if it has no target.
 */
bool cpmu_set_follow_cpu(struct cpmu_set *set, int cpu);

/* As cpmu_get(), over some targets. It is for between a read and the next interval. */
struct cpmu_value cpmu_set_sum(struct cpmu_set *set, size_t event,
			       const size_t *targets, size_t count);

/* Whether the driver can tell it of an exec that drops its events. */
bool cpmu_set_hears_of_exec(const struct cpmu_set *set);

static inline int cpmu_target_enable(struct cpmu_target *target, bool on,
				     struct cpmu_error *error)
{
	int ret = 0;

	target->started = on;
	for (size_t i = 0; i < target->nr_leaders && !ret; i++)
		ret = cpmu_leader_enable(target->leaders[i], on, error);
	return ret;
}

void cpmu_target_close(const struct cpmu_set *set, struct cpmu_target *target);

int cpmu_set_check_attached(const struct cpmu_set *set,
			    struct cpmu_error *error);

/* The next start would make the kernel forget that a pinned group lost out. */
int cpmu_set_note_evictions(struct cpmu_set *set, struct cpmu_error *error);

/* Why an event that always rises has no count, if it did not */
#define CPMU_STOOD_STILL \
	"the counter stood still, as under some hypervisors: see 'cpmu doctor'"

/* The value of an event that has not been read. */
struct cpmu_value cpmu_blank_value(const struct cpmu_event *event);

/* Gives @value a status that has no count. */
void cpmu_value_withhold(struct cpmu_value *value, enum cpmu_status status,
			 const char *reason);

#endif /* CPMU_SET_H */
