// SPDX-License-Identifier: MIT
#include "reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "message.h"
#include "pinned.h"
#include "turn.h"

/* Of the descriptors that the process may have, a quarter or this many stay free. */
#define MOST_SPARED 256

struct cpmu_reader {
	struct cpmu_pinned pinned; /* first, and its view is first in it */
	const struct cpmu_plan *plan;
	struct cpmu_set *rotated; /* instead of the pinned group, or NULL */
};

const char *cpmu_way_name(enum cpmu_way way)
{
	static const char *const names[] = {
		[CPMU_WAY_USER] = "user mode",
		[CPMU_WAY_READ] = "read()",
		[CPMU_WAY_ROTATED] = "read() for each group",
	};

	return names[way];
}

/* Returns the CPMU_LAPSE_* since the last read, or 0. */
static uint64_t read_rotated(struct cpmu_set *set, uint64_t *words)
{
	struct cpmu_target *target = set->targets;
	size_t count = set->list.count;
	uint64_t lapse = cpmu_set_read_target(set, target, NULL) ?
				 CPMU_LAPSE_FAILED :
				 0;

	if (!lapse && CPU_COUNT(&target->visits.seen))
		lapse = CPMU_LAPSE_AWAY;
	for (size_t i = 0; i < count; i++) {
		const struct cpmu_tally *tally = &target->tallies[i];

		words[i] = tally->last.raw;
		words[cpmu_word_enabled(count, i)] = tally->last.enabled;
		words[cpmu_word_running(count, i)] = tally->last.running;
		if (!lapse && tally->evicted)
			lapse = CPMU_LAPSE_EVICTED;
	}
	cpmu_next_interval(set);
	if (lapse == CPMU_LAPSE_EVICTED)
		cpmu_start(set, NULL);
	return lapse;
}

/* Returns an enum cpmu_way. */
static __attribute__((noinline)) int read_by_call(struct cpmu_view *view,
						  uint64_t *words,
						  enum cpmu_view_result result)
{
	struct cpmu_reader *reader = (struct cpmu_reader *)view;
	int programs_errno = errno, cancel;

	/* To be cancelled in the destructor of a cpmu::region would end the program. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (reader->rotated)
		view->last_word += read_rotated(reader->rotated, words);
	else
		cpmu_pinned_read(&reader->pinned, result, words);
	words[reader->plan->count] = view->last_word;
	pthread_setcancelstate(cancel, NULL);
	errno = programs_errno;
	return reader->rotated ? CPMU_WAY_ROTATED : CPMU_WAY_READ;
}

static size_t descriptors_to_open(const struct cpmu_plan *plan)
{
	if (plan->set->machine.provider != CPMU_BY_MODULE)
		return plan->count * (plan->set->cores.nr_kinds ?: 1);
	return plan->count * (plan->way == CPMU_WAY_ROTATED ? 2 : 1);
}

static int check_descriptors(const struct cpmu_plan *plan,
			     struct cpmu_error *error)
{
	size_t spared, wanted;
	struct rlimit limit;

	if (!plan->spares_descriptors || getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	spared = MIN(limit.rlim_cur / 4, MOST_SPARED);
	wanted = spared + descriptors_to_open(plan);
	for (int fd = MIN(limit.rlim_cur, INT_MAX); wanted && fd--;)
		wanted -= fcntl(fd, F_GETFD) < 0;
	if (!wanted)
		return 0;
	return cpmu_fail(
		error, CPMU_ERROR_SYSTEM,
		"too many open files: this thread's counters would leave the program fewer than %zu of its %ju descriptors; raise 'ulimit -n'",
		spared, (uintmax_t)limit.rlim_cur);
}

static int open_counters(struct cpmu_reader *reader, struct cpmu_error *error)
{
	const struct cpmu_plan *plan = reader->plan;

	if (plan->way != CPMU_WAY_ROTATED)
		return cpmu_pinned_open(&reader->pinned, plan, error);
	reader->rotated = cpmu_create(plan->text, plan->set->flags, error);
	if (!reader->rotated)
		return error->code;
	if (reader->rotated->machine.provider != plan->set->machine.provider)
		return cpmu_fail(error, CPMU_ERROR_NO_MODULE,
				 "custom_pmu was loaded or unloaded meanwhile");
	if (cpmu_attach(reader->rotated, 0, -1, error) < 0)
		return error->code;
	return cpmu_start(reader->rotated, error);
}

/* The first read makes the view, and the second finds whether it may be used. */
static int find_way(struct cpmu_reader *reader, struct cpmu_error *error)
{
	uint64_t *words = calloc(reader->plan->nr_words, sizeof(*words));

	if (!words)
		return cpmu_fail_memory(error);
	reader->pinned.view.otherwise = read_by_call;
	cpmu_reader_read(reader, words);
	cpmu_reader_read(reader, words);
	free(words);
	return 0;
}

struct cpmu_reader *cpmu_reader_open(const struct cpmu_plan *plan,
				     struct cpmu_error *error)
{
	struct cpmu_reader *reader = calloc(1, sizeof(*reader));
	struct cpmu_error unwanted;
	int turn, ret;

	error = error ?: &unwanted;
	if (!reader) {
		(void)cpmu_fail_memory(error);
		return NULL;
	}
	reader->plan = plan;

	/* Many at once would take all the descriptors, if only for a moment. */
	turn = cpmu_turn_begin();
	ret = check_descriptors(plan, error) ?: open_counters(reader, error);
	if (ret || find_way(reader, error)) {
		cpmu_reader_close(reader);
		reader = NULL;
	}
	cpmu_turn_end(turn);
	return reader;
}

static void close_reader(struct cpmu_reader *reader, bool mapped)
{
	if (!reader)
		return;
	cpmu_pinned_close(&reader->pinned, mapped);
	cpmu_close(reader->rotated);
	free(reader);
}

void cpmu_reader_close(struct cpmu_reader *reader)
{
	close_reader(reader, true);
}

void cpmu_reader_abandon(struct cpmu_reader *reader)
{
	close_reader(reader, false);
}

enum cpmu_way cpmu_reader_read(struct cpmu_reader *reader, uint64_t *words)
{
	struct cpmu_view *view = &reader->pinned.view;

	return view->leader ? cpmu_view_read(view, words) :
			      read_by_call(view, words, CPMU_VIEW_STALE);
}

enum cpmu_way cpmu_reader_way(const struct cpmu_reader *reader)
{
	if (reader->rotated)
		return CPMU_WAY_ROTATED;
	return reader->pinned.why ? CPMU_WAY_READ : CPMU_WAY_USER;
}

const char *cpmu_reader_why(const struct cpmu_reader *reader)
{
	return reader->rotated ? reader->plan->why : reader->pinned.why;
}

bool cpmu_reader_has(const struct cpmu_reader *reader, size_t event)
{
	return reader->rotated ?
		       cpmu_set_has(reader->rotated, 0, event) :
		       reader->pinned.group.slots[event] != CPMU_NO_SLOT;
}

int cpmu_reader_time(struct cpmu_reader *reader, uint64_t *time,
		     struct cpmu_error *error)
{
	int ret = cpmu_group_read(&reader->pinned.group, error);

	*time = reader->pinned.group.readings->enabled;
	return ret;
}
