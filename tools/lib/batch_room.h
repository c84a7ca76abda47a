/* SPDX-License-Identifier: MIT */
/* Asks the driver whether a batch fits on the counters. */
#ifndef CPMU_BATCH_ROOM_H
#define CPMU_BATCH_ROOM_H

#include "batch.h"
#include "set.h"

struct cpmu_room {
	const struct cpmu_set *set; /* for its machine */
	const struct cpmu_event *events; /* what the numbers stand for */
	unsigned int taken; /* counters that the driver has, but we cannot */
	size_t most; /* events in a batch, with software ones; 0 for any */
	bool on_every_core; /* an event that some cores lack fits only alone */
};

/* The counters under pinned events of ours, and those that little cores lack. */
unsigned int cpmu_room_taken(void);

/* For struct cpmu_batching; @data is a struct cpmu_room. */
int cpmu_room_fits(const void *data, const size_t *events, size_t count,
		   struct cpmu_error *error);

/* Every CPU has this event, and it takes one programmable counter. */
struct cpmu_event cpmu_user_instructions(const struct cpmu_machine *machine);

bool cpmu_event_takes_counter(const struct cpmu_event *event);

/* Where it is lacking, it would stop its whole group. */
bool cpmu_some_cores_lack(const struct cpmu_set *set,
			  const struct cpmu_event *event);

#endif /* CPMU_BATCH_ROOM_H */
