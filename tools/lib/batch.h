/* SPDX-License-Identifier: MIT */
/*
 * Splits events into batches, each of which fits on the counters at once: the
 * passes of cpmu_measure() and of cpmu stat, and the groups of metrics' inputs.
 * Events are only numbers here; batch_room.h knows what fits.
 */
#ifndef CPMU_BATCH_H
#define CPMU_BATCH_H

#include "cpmu.h"

/* One use of an event. Uses that land in the same batch share its counter. */
struct cpmu_use {
	size_t event;
	size_t bundle; /* neighbours with the same number want to be together */
	size_t batch; /* the result */
};

struct cpmu_batch {
	size_t *events; /* each once */
	size_t count;
	bool too_large; /* it is a bundle that could not be split */
	unsigned int refusals;
};

struct cpmu_batching {
	/* Returns 1 if @events fit together, 0 if not, or an error. */
	int (*fits)(const void *room, const size_t *events, size_t count,
		    struct cpmu_error *error);
	const void *room;
	bool may_split; /* a bundle that does not fit */
	/*
	 * An event for every batch, or NULL. Bundles are split for its sake. It
	 * is left out if all the others then make one batch, and from the batch
	 * of an event that leaves it no counter.
	 */
	const size_t *common;

	/* The result, which starts zeroed */
	struct cpmu_batch *batches;
	size_t nr_batches;
};

/* After a failure too, the caller frees the result. */
int cpmu_batch(struct cpmu_batching *batching, struct cpmu_use *uses,
	       size_t count, struct cpmu_error *error);
void cpmu_batching_free(struct cpmu_batching *batching);

/* Where @event is in @batch, or the batch's count if it is not. */
size_t cpmu_batch_find(const struct cpmu_batch *batch, size_t event);

#endif /* CPMU_BATCH_H */
