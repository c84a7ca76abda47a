// SPDX-License-Identifier: MIT
/* Routines too short to scale: many calls, on pinned counters. */
#include "measure.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "batch_room.h"
#include "message.h"
#include "reader.h"
#include "distribution.h"

/* A pass in user mode ends so if a call has had the cost of a read() in it. */
#define INTERRUPTED 1

/* That call is lost, and more than half must be left. */
#define FEWEST_USER_CALLS 3

struct trial {
	void (*routine)(void *);
	void *argument;
	unsigned int calls;
	unsigned int made;
	unsigned int kept; /* calls that had the counters throughout */
	uint64_t *counts; /* @calls for each event */
	uint64_t elapsed; /* in the kept calls */
};

/* The calls for one batch of events */
struct pass {
	struct cpmu_plan plan;
	struct cpmu_reader *reader;
	struct trial real, empty;
	uint64_t *before, *after; /* the words of two reads */
	uint64_t time_enabled; /* of its readers */
	unsigned int forks; /* when its reader was opened */
};

/* Those that led to this process. A child has none of a reader's pages. */
static unsigned int forks;

static void count_fork(void)
{
	forks++;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void empty_routine(void *argument)
{
	(void)argument;
}

/* Not inlined, so that both routines run between the same instructions. */
static __attribute__((noinline)) int call_once(struct pass *pass,
					       struct trial *trial)
{
	void (*volatile routine)(void *) = trial->routine;
	size_t count = pass->plan.count;
	uint64_t began = now();
	enum cpmu_way first = cpmu_reader_read(pass->reader, pass->before);

	if (pass->before[count] && pass->before[count] < CPMU_LAPSE_AWAY)
		return CPMU_ERROR_NO_COUNTER;
	if (first != pass->plan.way)
		return INTERRUPTED;
	trial->made++;
	routine(trial->argument);
	if (pass->forks != forks)
		return CPMU_ERROR_INVALID;
	if (cpmu_reader_read(pass->reader, pass->after) != pass->plan.way)
		return INTERRUPTED;
	if (pass->after[count] != pass->before[count])
		return 0;
	trial->elapsed += now() - began;
	for (size_t i = 0; i < count; i++)
		trial->counts[i * trial->calls + trial->kept] = pass->after[i] -
								pass->before[i];
	trial->kept++;
	return 0;
}

static int check_kept(const struct pass *pass, struct cpmu_error *error)
{
	unsigned int half = pass->real.calls / 2;

	if (pass->real.kept > half && pass->empty.kept > half)
		return 0;
	return cpmu_fail(
		error, CPMU_ERROR_NO_COUNTER,
		"the counters were away during most calls: does this kind of core have the events, and does the module's lease_cpus allow this CPU?");
}

static int make_calls(struct pass *pass, struct cpmu_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct cpmu_error unwanted;
	uint64_t time = 0;
	int ret = 0;

	pthread_once(&once, watch_forks);
	pass->forks = forks;
	error = error ?: &unwanted;
	pass->reader = cpmu_reader_open(&pass->plan, error);
	if (!pass->reader)
		return error->code;
	pass->empty.kept = 0;

	/* In turns, so that a drift in the machine's state meets both. */
	for (unsigned int i = 0; i < pass->real.calls && !ret; i++) {
		ret = call_once(pass, &pass->empty);
		if (!ret && i == pass->real.made)
			ret = call_once(pass, &pass->real);
	}
	if (pass->forks != forks) {
		cpmu_reader_abandon(pass->reader);
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"this is a child of the routine: only its parent is measured");
	}
	if (ret == CPMU_ERROR_NO_COUNTER)
		cpmu_set_error(error, ret,
			       "other pinned events hold the counters");
	if (ret >= 0)
		ret = cpmu_reader_time(pass->reader, &time, error) ?: ret;
	pass->time_enabled += time;
	if (!ret)
		ret = check_kept(pass, error);
	if (ret == INTERRUPTED)
		pass->plan.why = cpmu_reader_why(pass->reader) ?:
					 "the thread changed kinds of core";
	cpmu_reader_close(pass->reader);
	return ret;
}

/* Takes the cost of the reads out of the first @calls, or with @add puts it in. */
static void shift_calls(struct pass *pass, unsigned int calls, bool add)
{
	for (size_t i = 0; calls && i < pass->plan.count; i++) {
		uint64_t *real = &pass->real.counts[i * pass->real.calls];
		uint64_t cost =
			cpmu_median(&pass->empty.counts[i * pass->empty.calls],
				    pass->empty.kept);

		for (unsigned int j = 0; j < calls; j++)
			real[j] = add ? real[j] + cost :
					real[j] - MIN(real[j], cost);
	}
}

/*
 * To go on leaving such calls out would be to leave out the longest. To start again
 * would call the routine more often than it may have inputs for.
 */
static int finish_with_read(struct pass *pass, struct cpmu_error *error)
{
	unsigned int in_user_mode = pass->empty.kept ? pass->real.kept : 0;
	int ret;

	shift_calls(pass, in_user_mode, false);
	pass->real.kept = in_user_mode;
	pass->plan.way = CPMU_WAY_READ;
	ret = make_calls(pass, error);
	if (!ret)
		shift_calls(pass, in_user_mode, true);
	return ret;
}

static int run_pass(struct pass *pass, struct cpmu_error *error)
{
	int ret = cpmu_plan_pin(&pass->plan, error);
	bool any = false;

	for (size_t i = 0; i < pass->plan.count; i++)
		any |= !pass->plan.events[i].absent;
	if (!ret && any)
		ret = make_calls(pass, error);
	cpmu_plan_unpin(&pass->plan);
	return ret == INTERRUPTED ? finish_with_read(pass, error) : ret;
}

/* The pass's event @i is the set's @event. */
static void set_result(struct pass *pass, size_t i, size_t event)
{
	struct cpmu_set *set = pass->plan.set;
	struct cpmu_distribution *distribution = &set->distributions[event];
	struct cpmu_value *value = &set->totals[event];
	uint64_t *real = &pass->real.counts[i * pass->real.calls];
	uint64_t *empty = &pass->empty.counts[i * pass->empty.calls];

	*value = cpmu_blank_value(&pass->plan.events[i]);
	if (pass->plan.events[i].absent)
		return;
	value->raw = cpmu_distribute(real, pass->real.kept, empty,
				     pass->empty.kept, distribution);
	distribution->user_mode = pass->plan.way == CPMU_WAY_USER;
	distribution->why_not_user_mode = pass->plan.why;

	value->count = distribution->median;
	value->has_count = true;
	value->status = CPMU_EXACT;
	value->reason = NULL;

	/* The clock runs on while a routine sleeps, and the counters' times do not. */
	value->time_enabled = MIN(pass->real.elapsed, pass->time_enabled);
	value->time_running = value->time_enabled;
	value->note = cpmu_remark_zero(&set->remarks, &set->machine,
				       &pass->plan.events[i], value);
}

static bool allocate(struct pass *pass)
{
	size_t count = pass->plan.count, calls = pass->real.calls;

	pass->plan.events = calloc(count, sizeof(*pass->plan.events));
	pass->real.counts = calloc(count * calls, sizeof(uint64_t));
	pass->empty.counts = calloc(count * calls, sizeof(uint64_t));
	pass->before = calloc(count + 1, sizeof(uint64_t));
	pass->after = calloc(count + 1, sizeof(uint64_t));
	return pass->plan.events && pass->real.counts && pass->empty.counts &&
	       pass->before && pass->after;
}

static int measure_batch(struct cpmu_set *set, const struct cpmu_batch *batch,
			 const struct trial *trial, struct cpmu_error *error)
{
	struct pass pass = {
		.plan = { set, .count = batch->count },
		.real = *trial,
		.empty = { empty_routine, .calls = trial->calls },
	};
	int ret = allocate(&pass) ? 0 : cpmu_fail_memory(error);

	if (trial->calls < FEWEST_USER_CALLS)
		pass.plan.why = "there are too few calls to lose one";
	for (size_t i = 0; i < batch->count && !ret; i++)
		pass.plan.events[i] = set->list.events[batch->events[i]];
	if (!ret)
		ret = run_pass(&pass, error);
	for (size_t i = 0; i < batch->count && !ret; i++)
		set_result(&pass, i, batch->events[i]);
	free(pass.plan.events);
	free(pass.real.counts);
	free(pass.empty.counts);
	free(pass.before);
	free(pass.after);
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

	set->distributions = calloc(set->list.count,
				    sizeof(*set->distributions));
	if (!uses || !set->distributions) {
		free(uses);
		return cpmu_fail_memory(error);
	}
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

struct cpmu_set *cpmu_measure_on(unsigned int pmu, const char *events,
				 void (*routine)(void *), void *argument,
				 unsigned int calls, struct cpmu_error *error)
{
	struct trial trial = { .routine = routine,
			       .argument = argument,
			       .calls = calls };
	unsigned int flags = CPMU_UNROTATED | pmu;
	struct cpmu_set *set;
	int ret;

	if (!routine || !calls || calls > CPMU_MAX_CALLS) {
		cpmu_set_error(
			error, CPMU_ERROR_INVALID,
			"cpmu_measure() needs a routine, and from 1 to %d calls",
			CPMU_MAX_CALLS);
		return NULL;
	}
	set = cpmu_plan_create_set(events, flags, error);
	ret = set ? measure_set(set, &trial, error) : 0;

	/* The module may have counters that the kernel's PMU lacked. */
	if ((ret == CPMU_ERROR_NO_COUNTER || ret == CPMU_ERROR_TOO_MANY) &&
	    set->flags != flags) {
		cpmu_close(set);
		set = cpmu_create(events, flags, error);
		ret = set ? measure_set(set, &trial, error) : 0;
	}
	if (!ret)
		return set;
	cpmu_close(set);
	return NULL;
}

struct cpmu_set *cpmu_measure(const char *events, void (*routine)(void *),
			      void *argument, unsigned int calls,
			      struct cpmu_error *error)
{
	return cpmu_measure_on(0, events, routine, argument, calls, error);
}

const struct cpmu_distribution *
cpmu_get_distribution(const struct cpmu_set *set, size_t event)
{
	if (!set->distributions || event >= set->list.count ||
	    !set->totals[event].has_count)
		return NULL;
	return &set->distributions[event];
}
