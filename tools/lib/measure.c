// SPDX-License-Identifier: MIT
/* Routines too short to scale: medians of many calls, on pinned counters. */
#include <stdlib.h>

#include "batch_room.h"
#include "message.h"

struct trial {
	void (*routine)(void *);
	void *argument;
	unsigned int calls;
	unsigned int kept; /* calls that had the counters throughout */
	struct cpmu_reading *before; /* one for each event */
	uint64_t *counts; /* @calls for each event */
	uint64_t time; /* of the calls that were kept */
};

static void empty_routine(void *argument)
{
	(void)argument;
}

static int read_pinned(struct cpmu_group *group, struct cpmu_error *error)
{
	int ret = cpmu_group_read(group, error);

	if (!ret && group->evicted)
		return cpmu_fail(error, CPMU_ERROR_NO_COUNTER,
				 "other pinned events hold the counters");
	return ret;
}

/* Not inlined, so that both routines run between the same instructions. */
static __attribute__((noinline)) int call_once(struct cpmu_group *group,
					       size_t count,
					       struct trial *trial,
					       struct cpmu_error *error)
{
	void (*volatile routine)(void *) = trial->routine;
	uint64_t enabled = 0, running = 0;
	int ret = read_pinned(group, error);

	if (ret)
		return ret;
	for (size_t i = 0; i < count; i++) {
		if (group->slots[i] != CPMU_NO_SLOT)
			trial->before[i] = cpmu_group_reading(group, i);
	}
	routine(trial->argument);
	ret = read_pinned(group, error);

	for (size_t i = 0; i < count && !ret; i++) {
		const struct cpmu_reading *before = &trial->before[i];
		struct cpmu_reading after;

		if (group->slots[i] == CPMU_NO_SLOT)
			continue;
		after = cpmu_group_reading(group, i);
		trial->counts[i * trial->calls + trial->kept] = after.raw -
								before->raw;
		enabled = after.enabled - before->enabled;
		running = after.running - before->running;
	}
	if (!ret && running >= enabled) {
		trial->kept++;
		trial->time += enabled;
	}
	return ret;
}

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static uint64_t median(struct trial *trial, size_t event)
{
	uint64_t *counts = &trial->counts[event * trial->calls];

	qsort(counts, trial->kept, sizeof(*counts), compare);
	return counts[(trial->kept - 1) / 2];
}

static void set_values(const struct cpmu_group *group, size_t count,
		       struct trial *real, struct trial *empty,
		       struct cpmu_value *values)
{
	for (size_t i = 0; i < count; i++) {
		struct cpmu_value *value = &values[i];
		uint64_t overhead;

		if (group->slots[i] == CPMU_NO_SLOT)
			continue;
		overhead = median(empty, i);
		value->raw = median(real, i);
		value->count = value->raw > overhead ? value->raw - overhead :
						       0;
		value->has_count = true;
		value->status = CPMU_EXACT;
		value->reason = NULL;
		value->time_enabled = real->time;
		value->time_running = real->time;
	}
}

static bool allocate(struct trial *trial, size_t count)
{
	trial->before = calloc(count, sizeof(*trial->before));
	trial->counts = calloc(count * trial->calls, sizeof(*trial->counts));
	return trial->before && trial->counts;
}

static int run_pass(struct cpmu_group *group, size_t count, struct trial real,
		    struct cpmu_value *values, struct cpmu_error *error)
{
	struct trial empty = { .routine = empty_routine, .calls = real.calls };
	int ret = allocate(&real, count) && allocate(&empty, count) ?
			  cpmu_group_start(group, error) :
			  cpmu_fail_memory(error);

	/* In turns, so that a drift in the machine's state meets both. */
	for (unsigned int i = 0; i < real.calls && !ret; i++) {
		ret = call_once(group, count, &empty, error);
		if (!ret)
			ret = call_once(group, count, &real, error);
	}
	if (!ret &&
	    (real.kept <= real.calls / 2 || empty.kept <= real.calls / 2))
		ret = cpmu_fail(
			error, CPMU_ERROR_NO_COUNTER,
			"the counters were away during most calls: does this kind of core have the events, and does the module's lease_cpus allow this CPU?");
	if (!ret)
		set_values(group, count, &real, &empty, values);

	free(real.before);
	free(real.counts);
	free(empty.before);
	free(empty.counts);
	return ret;
}

/* @values has one for each event of @request. */
static int measure_request(struct cpmu_set *set,
			   const struct cpmu_request *request,
			   const struct trial *trial, struct cpmu_value *values,
			   struct cpmu_error *error)
{
	struct cpmu_group group;
	int ret = cpmu_group_open(&group, request, error);

	for (size_t i = 0; i < request->count && !ret; i++) {
		if (!request->events[i].absent &&
		    group.slots[i] == CPMU_NO_SLOT)
			cpmu_value_withhold(
				&values[i], CPMU_NOT_SUPPORTED,
				cpmu_event_why_refused(&set->machine,
						       &request->events[i]));
	}
	if (!ret && request->count && group.nr_fds)
		ret = run_pass(&group, request->count, *trial, values, error);
	for (size_t i = 0; i < request->count; i++)
		values[i].note = cpmu_remark_zero(&set->remarks, &set->machine,
						  &request->events[i],
						  &values[i]);
	cpmu_group_close(&group);
	return ret;
}

static int measure_batch(struct cpmu_set *set, const struct cpmu_batch *batch,
			 const struct trial *trial, struct cpmu_error *error)
{
	struct cpmu_request request = cpmu_set_request(set, 0, batch->count);
	struct cpmu_event *events = calloc(batch->count, sizeof(*events));
	struct cpmu_value *values = calloc(batch->count, sizeof(*values));
	int ret = events && values ? 0 : cpmu_fail_memory(error);

	for (size_t i = 0; i < batch->count && !ret; i++) {
		events[i] = set->list.events[batch->events[i]];
		values[i] = set->totals[batch->events[i]];
	}
	request.events = events;
	if (!ret)
		ret = measure_request(set, &request, trial, values, error);
	for (size_t i = 0; i < batch->count && !ret; i++)
		set->totals[batch->events[i]] = values[i];
	free(events);
	free(values);
	return ret;
}

/* A group that is too large stays whole, and fails with its own message. */
static int measure_set(struct cpmu_set *set, const struct trial *trial,
		       struct cpmu_error *error)
{
	const struct cpmu_room room = { set, .events = set->list.events };
	struct cpmu_batching batching = { cpmu_room_fits, .room = &room };
	struct cpmu_use *uses = calloc(set->list.count, sizeof(*uses));
	int ret;

	if (!uses)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < set->list.count; i++)
		uses[i] = (struct cpmu_use){ i,
					     .bundle = room.events[i].group };
	ret = cpmu_batch(&batching, uses, set->list.count, error);
	for (size_t i = 0; i < batching.nr_batches && !ret; i++)
		ret = measure_batch(set, &batching.batches[i], trial, error);
	cpmu_batching_free(&batching);
	free(uses);
	return ret;
}

struct cpmu_set *cpmu_measure(const char *events, void (*routine)(void *),
			      void *argument, unsigned int calls,
			      struct cpmu_error *error)
{
	struct trial trial = { .routine = routine,
			       .argument = argument,
			       .calls = calls };
	struct cpmu_set *set;

	if (!routine || !calls || calls > CPMU_MAX_CALLS) {
		cpmu_set_error(
			error, CPMU_ERROR_INVALID,
			"cpmu_measure() needs a routine, and from 1 to %d calls",
			CPMU_MAX_CALLS);
		return NULL;
	}
	set = cpmu_create(events, CPMU_UNROTATED, error);
	if (set && measure_set(set, &trial, error)) {
		cpmu_close(set);
		return NULL;
	}
	return set;
}
