// SPDX-License-Identifier: MIT
/* First fit, with bundles before single events, which then fill the gaps. */
#include "batch.h"

#include <stdlib.h>

#include "message.h"

/* Each try opens events, so a batch that has refused this often counts as full. */
#define MOST_REFUSALS 4

#define UNPLACED SIZE_MAX

size_t cpmu_batch_find(const struct cpmu_batch *batch, size_t event)
{
	size_t place = 0;

	while (place < batch->count && batch->events[place] != event)
		place++;
	return place;
}

static bool has_all(const struct cpmu_batch *batch, const struct cpmu_use *uses,
		    size_t count)
{
	while (count &&
	       cpmu_batch_find(batch, uses[count - 1].event) < batch->count)
		count--;
	return !count;
}

static bool add_event(struct cpmu_batch *batch, size_t event)
{
	size_t *events;

	if (cpmu_batch_find(batch, event) < batch->count)
		return true;
	events = reallocarray(batch->events, batch->count + 1, sizeof(*events));
	if (!events)
		return false;
	batch->events = events;
	batch->events[batch->count++] = event;
	return true;
}

/* What to place, and how. The functions that take it return as fits() does. */
struct offer {
	struct cpmu_use *uses;
	size_t count;
	bool forced; /* it goes in even if it does not fit */
	struct cpmu_error *error;
};

static int settle(const struct offer *offer, size_t batch)
{
	for (size_t i = 0; i < offer->count; i++)
		offer->uses[i].batch = batch;
	return 1;
}

static int try_batch(struct cpmu_batching *batching, size_t number,
		     const struct offer *offer)
{
	struct cpmu_batch *batch = &batching->batches[number];
	size_t before = batch->count;
	int ret;

	for (size_t i = 0; i < offer->count; i++) {
		if (!add_event(batch, offer->uses[i].event))
			return cpmu_fail_memory(offer->error);
	}
	ret = batching->fits(batching->room, batch->events, batch->count,
			     offer->error);
	if (ret > 0 || (!ret && offer->forced)) {
		batch->too_large = !ret;
		return settle(offer, number);
	}
	batch->count = before;
	batch->refusals++;
	return ret;
}

static int try_new_batch(struct cpmu_batching *batching, const size_t *common,
			 const struct offer *offer)
{
	struct cpmu_batch *batch = &batching->batches[batching->nr_batches];
	int ret = common && !add_event(batch, *common) ?
			  cpmu_fail_memory(offer->error) :
			  try_batch(batching, batching->nr_batches, offer);

	if (ret > 0) {
		batching->nr_batches++;
	} else {
		free(batch->events);
		*batch = (struct cpmu_batch){};
	}
	return ret;
}

static int try_old_batches(struct cpmu_batching *batching,
			   const struct offer *offer)
{
	int ret = 0;

	for (size_t i = 0; i < batching->nr_batches; i++) {
		if (has_all(&batching->batches[i], offer->uses, offer->count))
			return settle(offer, i);
	}
	for (size_t i = 0; i < batching->nr_batches && !ret; i++) {
		const struct cpmu_batch *batch = &batching->batches[i];

		if (!batch->too_large && (batch->refusals < MOST_REFUSALS ||
					  i + 1 == batching->nr_batches))
			ret = try_batch(batching, i, offer);
	}
	return ret;
}

/* Returns 0 for a bundle that is to be split. */
static int place(struct cpmu_batching *batching, struct offer offer)
{
	bool whole = offer.count == 1 || !batching->may_split;
	int ret = try_old_batches(batching, &offer);

	if (!ret && (batching->common || !whole))
		ret = try_new_batch(batching, batching->common, &offer);
	offer.forced = true;
	return !ret && whole ? try_new_batch(batching, NULL, &offer) : ret;
}

static int place_bundles(struct cpmu_batching *batching, struct offer all)
{
	struct offer one = all;
	int ret = 0;

	for (size_t i = 0; i < all.count && ret >= 0; i += one.count) {
		one.uses = &all.uses[i];
		for (one.count = 0;
		     i + one.count < all.count &&
		     one.uses[one.count].bundle == one.uses->bundle;
		     one.count++)
			one.uses[one.count].batch = UNPLACED;
		if (one.count > 1)
			ret = place(batching, one);
	}
	return ret;
}

static int place_the_rest(struct cpmu_batching *batching, struct offer all)
{
	struct offer one = { .count = 1, .error = all.error };
	int ret = 0;

	for (size_t i = 0; i < batching->nr_batches; i++)
		batching->batches[i].refusals = 0;
	for (size_t i = 0; i < all.count && ret >= 0; i++) {
		one.uses = &all.uses[i];
		if (one.uses->batch == UNPLACED)
			ret = place(batching, one);
	}
	return ret;
}

int cpmu_batch(struct cpmu_batching *batching, struct cpmu_use *uses,
	       size_t count, struct cpmu_error *error)
{
	const struct offer all = { uses, count, .error = error };
	int ret;

	/* One more, for the batch that is being tried */
	batching->batches = calloc(count + 1, sizeof(*batching->batches));
	if (!batching->batches)
		return cpmu_fail_memory(error);

	/* The usual case takes one try. */
	ret = try_new_batch(batching, batching->common, &all);
	if (!ret && batching->common)
		ret = try_new_batch(batching, NULL, &all);
	if (!ret) {
		ret = place_bundles(batching, all);
		if (ret >= 0)
			ret = place_the_rest(batching, all);
	}
	return ret < 0 ? ret : 0;
}

void cpmu_batching_free(struct cpmu_batching *batching)
{
	for (size_t i = 0; i < batching->nr_batches; i++)
		free(batching->batches[i].events);
	free(batching->batches);
	batching->batches = NULL;
	batching->nr_batches = 0;
}
