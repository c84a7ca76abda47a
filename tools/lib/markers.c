// SPDX-License-Identifier: MIT
/*
 * The begin and the end of a region. A begin reads last and an end reads first. For
 * one name each takes the same path every time, so share.c can measure its cost.
 * All other work is a detour, which has two reads of its own around it.
 */
#include <errno.h>
#include <string.h>

#include "profile.h"

#define COLD __attribute__((cold, noinline))

/* The read's cost is partly in every open region. */
static COLD void note_dear_read(struct cpmu_thread *thread)
{
	for (struct cpmu_frame *frame = thread->top; frame != thread->frames;
	     frame = cpmu_frame_at(thread, frame, -1)) {
		struct cpmu_record *record = frame->site->record;

		if (record->rough)
			continue;
		record->rough = true;
		record->way = cpmu_reader_way(thread->reader);
		strncpy(record->why, cpmu_reader_why(thread->reader) ?: "",
			sizeof(record->why) - 1);
	}
}

static inline void read_into(struct cpmu_thread *thread, cpmu_pair *words)
{
	if (thread->reader &&
	    cpmu_reader_read(thread->reader, (uint64_t *)words) != thread->way)
		note_dear_read(thread);
}

/* The calling thread, or NULL without memory. */
static inline struct cpmu_thread *thread_of(struct cpmu_profile *profile)
{
	if (__builtin_expect(cpmu_recent.epoch != profile->process->epoch, 0))
		return cpmu_thread_find(profile);
	if (!cpmu_recent.thread)
		__builtin_unreachable();
	return cpmu_recent.thread;
}

/* It starts at the last read. */
static void start_detour(struct cpmu_thread *thread)
{
	for (size_t i = 0; i < thread->nr_pairs; i++)
		thread->top->tabs[i].spent -= thread->now[i];
}

static void finish_detour(struct cpmu_thread *thread, const cpmu_pair *cost)
{
	read_into(thread, thread->now);
	for (size_t i = 0; i < thread->nr_pairs; i++)
		thread->top->tabs[i].spent += thread->now[i] + cost[i];
}

/* A literal cannot have changed. */
static inline bool is_named(const struct cpmu_site *site, const char *name)
{
	return __builtin_expect(name == site->literal, 1) ||
	       (name && !strcmp(name, site->name));
}

static bool is_name(const char *name)
{
	return name && *name &&
	       strnlen(name, CPMU_MAX_NAME + 1) <= CPMU_MAX_NAME;
}

static struct cpmu_site *cache_site(struct cpmu_thread *thread,
				    const char *name)
{
	struct cpmu_cached *slot = cpmu_cache_slot(thread, name);
	bool new;
	struct cpmu_site *site = cpmu_thread_site(thread, name, &new);

	if (!site)
		return NULL;
	*slot = (struct cpmu_cached){ name, site };
	if (new)
		cpmu_measure_share(thread, site, name);
	return site;
}

static int make_ready(struct cpmu_thread *thread, const char *name)
{
	int ret;

	if (!is_name(name)) {
		if (!thread->rehearsing)
			cpmu_profile_lose_call(thread->profile);
		return CPMU_ERROR_INVALID;
	}
	ret = thread->refused ? CPMU_ERROR_INVALID : cpmu_thread_grow(thread);
	if (!ret && cache_site(thread, name))
		return 0;

	/* Its end must not close an outer call of the same name. */
	thread->refused++;
	thread->limit = thread->top;
	cpmu_profile_lose_call(thread->profile);
	return ret ?: CPMU_ERROR_SYSTEM;
}

static COLD int detour_to_begin(struct cpmu_thread *thread, const char *name)
{
	int saved = errno, ret;

	read_into(thread, thread->now);
	start_detour(thread);
	ret = make_ready(thread, name);
	finish_detour(thread, ret ? thread->failure_cost : thread->detour);
	errno = saved;
	return ret;
}

/* So that a call can replace the counts of those inside it, in a recursion. */
static inline void note_earlier(struct cpmu_frame *frame, size_t from,
				size_t to)
{
	const struct cpmu_sums *sums = frame->site->record->sums;

	do
		frame->tabs[from].earlier = sums[from].inclusive;
	while (++from < to);
}

static __attribute__((noinline)) int begin(struct cpmu_profile *profile,
					   const char *name)
{
	struct cpmu_thread *thread = thread_of(profile);
	const struct cpmu_cached *slot;
	struct cpmu_frame *frame;

	if (!thread)
		return CPMU_ERROR_SYSTEM;
	slot = cpmu_cache_slot(thread, name);
	if (slot->name != name || !name || thread->top == thread->limit ||
	    !is_named(slot->site, name)) {
		int ret = detour_to_begin(thread, name);

		if (ret)
			return ret;
	}
	frame = cpmu_frame_at(thread, thread->top, 1);
	frame->site = slot->site;
	frame->site->record->open++;
	note_earlier(frame, 0, thread->nr_busy_pairs);
	thread->top = frame;
	read_into(thread, cpmu_frame_start(thread, frame));
	return thread->failure.code;
}

int cpmu_region_begin(struct cpmu_profile *profile, const char *name)
{
	return profile && profile->process ? begin(profile, name) : 0;
}

/* A child may end what was open at its fork. Those calls are the parent's. */
static bool end_inherited(struct cpmu_thread *thread, const char *name)
{
	struct cpmu_thread *parent = thread->forked;

	while (parent && parent->top == parent->frames)
		parent = parent->forked;
	if (!parent || thread->top != thread->frames ||
	    strcmp(name, parent->top->site->name) != 0)
		return false;
	parent->top = cpmu_frame_at(parent, parent->top, -1);
	return true;
}

static int end_nothing(struct cpmu_thread *thread, const char *name)
{
	struct cpmu_site *site;

	if (!is_name(name))
		return CPMU_ERROR_INVALID;
	if (thread->refused) {
		thread->refused--;
		return CPMU_ERROR_INVALID;
	}
	if (end_inherited(thread, name))
		return 0;
	site = cpmu_thread_grow(thread) ? NULL : cache_site(thread, name);
	if (site)
		site->record->unmatched++;
	return CPMU_ERROR_INVALID;
}

static COLD int detour_to_end(struct cpmu_thread *thread, const char *name)
{
	int saved = errno, ret;

	start_detour(thread);
	ret = end_nothing(thread, name);
	finish_detour(thread, thread->failure_cost);
	errno = saved;
	return ret;
}

static inline void close_frame(struct cpmu_thread *thread)
{
	struct cpmu_frame *frame = thread->top;
	struct cpmu_frame *outer = cpmu_frame_at(thread, frame, -1);
	struct cpmu_site *site = frame->site;
	struct cpmu_record *record = site->record;
	const cpmu_pair *now = thread->now,
			*start = cpmu_frame_start(thread, frame);
	size_t count = thread->nr_busy_pairs, i = 0;
	unsigned int sequence;

	if (((const uint64_t *)now)[thread->lapses] !=
		    ((const uint64_t *)start)[thread->lapses] &&
	    count < thread->nr_pairs) {
		note_earlier(frame, count, thread->nr_pairs);
		count = thread->nr_pairs;
	}
	sequence = cpmu_record_change(record);
	do {
		cpmu_pair gross = now[i] - start[i];
		cpmu_pair exclusive = gross - site->share[i].inside -
				      frame->tabs[i].spent;
		cpmu_pair inclusive = exclusive + frame->tabs[i].inner;

		record->sums[i].exclusive += exclusive;
		record->sums[i].inclusive = frame->tabs[i].earlier + inclusive;
		outer->tabs[i].spent += gross + site->share[i].outside;
		outer->tabs[i].inner += inclusive;
		frame->tabs[i].spent = (cpmu_pair){};
		frame->tabs[i].inner = (cpmu_pair){};
	} while (++i < count);
	record->calls++;
	record->open--;
	cpmu_record_settle(record, sequence);
	thread->top = outer;
}

static __attribute__((noinline)) int end(struct cpmu_profile *profile,
					 const char *name)
{
	struct cpmu_thread *thread = thread_of(profile);

	if (!thread)
		return CPMU_ERROR_SYSTEM;
	read_into(thread, thread->now);
	if (!thread->top->site || thread->refused ||
	    !is_named(thread->top->site, name))
		return detour_to_end(thread, name);
	close_frame(thread);
	return thread->failure.code;
}

int cpmu_region_end(struct cpmu_profile *profile, const char *name)
{
	return profile && profile->process ? end(profile, name) : 0;
}
