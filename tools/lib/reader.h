/* SPDX-License-Identifier: MIT */
/*
 * A thread's own counters, read as cheaply as the machine allows.
 *
 * A read gives plan->nr_words words. The first plan->count are the events' counts,
 * and the rest are for cpmu_plan_judge(). Words may be subtracted and added, word by
 * word, across reads and across the threads of one plan. An absent event's is junk.
 */
#ifndef CPMU_READER_H
#define CPMU_READER_H

#include "set.h"

/* From the cheapest to the dearest */
enum cpmu_way {
	CPMU_WAY_USER, /* no system call */
	CPMU_WAY_READ, /* one read() for all events */
	CPMU_WAY_ROTATED, /* they do not fit, and each group has its own times */
};

/* What to count, and how. Threads share it. */
struct cpmu_plan {
	struct cpmu_set *set; /* it has no target; cpmu_pmu() names the PMU */
	struct cpmu_event *events;
	size_t count;
	size_t nr_words; /* count + 1, unless they are rotated */
	enum cpmu_way way; /* the best that a thread can hope for */
	const char *why; /* it is not CPMU_WAY_USER, or NULL */
	bool guarded; /* it holds the guard of fault_guard.h */
	bool spares_descriptors;
	char *text; /* the event string, if they are rotated */
};

/* The word after the counts adds up the reads that found some counts missing. */
#define CPMU_LAPSE_EVICTED 1ULL
#define CPMU_LAPSE_AWAY (1ULL << 32 | 1) /* on a CPU that cannot count them */
#define CPMU_LAPSE_FAILED (1ULL << 48 | 1)

/* After that, each of @count rotated events has its times. */
static inline size_t cpmu_word_enabled(size_t count, size_t event)
{
	return count + 1 + 2 * event;
}

static inline size_t cpmu_word_running(size_t count, size_t event)
{
	return cpmu_word_enabled(count, event) + 1;
}

/* @flags may have CPMU_MODULE_PMU or CPMU_KERNEL_PMU. A failure leaves nothing open. */
int cpmu_plan_open(struct cpmu_plan *plan, const char *events,
		   unsigned int flags, struct cpmu_error *error);

/* After its readers. */
void cpmu_plan_close(struct cpmu_plan *plan);

/*
 * For those who plan a batch at a time: a set with no target. It is on the kernel's
 * PMU even if the module is loaded, where that lets user mode read the events.
 */
struct cpmu_set *cpmu_plan_create_set(const char *events, unsigned int flags,
				      struct cpmu_error *error);

/*
 * Completes a plan that has its set, and events that fit. It marks those that cannot
 * be counted as absent. A @why forbids user mode. cpmu_plan_unpin() undoes it.
 */
int cpmu_plan_pin(struct cpmu_plan *plan, struct cpmu_error *error);
void cpmu_plan_unpin(struct cpmu_plan *plan);

/*
 * Gives counts and statuses to a sum of differences of reads. They are left in
 * plan->set, for cpmu_get() and cpmu_metrics_evaluate(), so callers take turns.
 */
void cpmu_plan_judge(struct cpmu_plan *plan, const uint64_t *words);

/* "user mode", "read()" or "read() for each group" */
const char *cpmu_way_name(enum cpmu_way way);

struct cpmu_reader;

/*
 * Starts counting for the calling thread. Unless the events are rotated it keeps one
 * descriptor for each kind of core. It fails rather than leave the process less than
 * a quarter of its descriptors, or 256 if that is less.
 */
struct cpmu_reader *cpmu_reader_open(const struct cpmu_plan *plan,
				     struct cpmu_error *error);

/* Any thread may close it, once its own has stopped reading. NULL is allowed. */
void cpmu_reader_close(struct cpmu_reader *reader);

/* Closes it in the child of a fork(), which lacks its mappings and must not read. */
void cpmu_reader_abandon(struct cpmu_reader *reader);

/*
 * Only for the thread that opened it. It cannot fail: what goes wrong is in the words.
 * Returns the way of this read, whose cost is the same each time. A reader in user
 * mode makes one CPMU_WAY_READ after an eviction or a move to another kind of core,
 * and goes on so for good once the kernel has forbidden user mode.
 */
enum cpmu_way cpmu_reader_read(struct cpmu_reader *reader, uint64_t *words);

/* The dearest way that it has had to settle for, and unless that is user mode, why. */
enum cpmu_way cpmu_reader_way(const struct cpmu_reader *reader);
const char *cpmu_reader_why(const struct cpmu_reader *reader);

/* Whether the kernel accepted the event. */
bool cpmu_reader_has(const struct cpmu_reader *reader, size_t event);

/* For how long pinned events have been enabled. It ends the reads. */
int cpmu_reader_time(struct cpmu_reader *reader, uint64_t *time,
		     struct cpmu_error *error);

#endif /* CPMU_READER_H */
