// SPDX-License-Identifier: MIT
/* A thread's part of a profile, from its first marker to its end or the close. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "message.h"
#include "profile.h"

#define FIRST_DEPTH 16
#define NO_EPOCH UINT64_MAX

__thread __attribute__((tls_model("initial-exec"))) struct cpmu_recent
	cpmu_recent = { .epoch = NO_EPOCH };

static size_t depth_of(const struct cpmu_thread *thread)
{
	return ((char *)thread->top - (char *)thread->frames) /
	       thread->frame_size;
}

static bool resize_frames(struct cpmu_thread *thread, size_t most)
{
	size_t depth = depth_of(thread), count = 1 + most + CPMU_SPARE_FRAMES;
	struct cpmu_frame *frames = realloc(thread->frames,
					    count * thread->frame_size);

	if (!frames)
		return false;
	/* This also keeps their page faults out of the regions. */
	memset(cpmu_frame_at(thread, frames, (ptrdiff_t)thread->nr_frames), 0,
	       (count - thread->nr_frames) * thread->frame_size);
	thread->frames = frames;
	thread->nr_frames = count;
	thread->top = cpmu_frame_at(thread, frames, (ptrdiff_t)depth);
	thread->limit = cpmu_frame_at(thread, frames, (ptrdiff_t)most);
	return true;
}

int cpmu_thread_grow(struct cpmu_thread *thread)
{
	size_t most = thread->nr_frames - 1 - CPMU_SPARE_FRAMES;

	/* A rehearsal has moved the limit, and must not lose its frames. */
	if (thread->top < thread->limit)
		return 0;
	if (depth_of(thread) < most) {
		thread->limit = cpmu_frame_at(thread, thread->frames,
					      (ptrdiff_t)most);
		return 0;
	}
	if (most == CPMU_MAX_DEPTH)
		return CPMU_ERROR_INVALID;
	return resize_frames(thread, MIN(2 * most, CPMU_MAX_DEPTH)) ?
		       0 :
		       CPMU_ERROR_SYSTEM;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void fill_in(struct cpmu_record *record,
		    const struct cpmu_thread *thread, const char *name)
{
	const char *why = thread->reader ? cpmu_reader_why(thread->reader) :
					   thread->failure.text;

	record->thread = gettid();
	record->way = thread->way;
	record->uncounted = !thread->reader;
	prctl(PR_GET_NAME, record->comm);
	cpmu_append(record->name, sizeof(record->name), "%s", name);
	cpmu_append(record->why, sizeof(record->why), "%s", why ?: "");
	atomic_store(&record->sequence, 2);
}

static struct cpmu_site *add_site(struct cpmu_thread *thread, const char *name,
				  const char *literal, struct cpmu_site *first)
{
	struct cpmu_site *site =
		calloc(1,
		       sizeof(*site) + thread->nr_pairs * sizeof(*site->share));

	if (!site)
		return NULL;
	cpmu_append(site->name, sizeof(site->name), "%s", name);
	site->literal = literal ?: site->name;
	if (first) {
		site->record = first->record;
		site->sibling = first->sibling;
		first->sibling = site;
		return site;
	}
	site->record = cpmu_profile_add_record(thread->profile);
	if (!site->record || !tsearch(site, &thread->sites, compare_names)) {
		free(site);
		return NULL;
	}
	fill_in(site->record, thread, name);
	return site;
}

struct cpmu_site *cpmu_thread_site(struct cpmu_thread *thread, const char *name,
				   bool *new)
{
	const struct cpmu_profile *profile = thread->profile;
	struct cpmu_site **found = tfind(name, &thread->sites, compare_names);
	struct cpmu_site *first = found ? *found : NULL, *site = first;
	const char *literal = (uintptr_t)name >= profile->literals &&
					      (uintptr_t)name <
						      profile->literals_end ?
				      name :
				      NULL;

	while (site && site->literal != (literal ?: site->name))
		site = site->sibling;
	*new = !site;
	return site ?: add_site(thread, name, literal, first);
}

static void free_sites(void *first)
{
	for (struct cpmu_site *site = first, *next; site; site = next) {
		next = site->sibling;
		free(site);
	}
}

/* The readers that it had in parents were left at the fork. */
static void free_thread(struct cpmu_thread *thread)
{
	if (thread)
		cpmu_reader_close(thread->reader);
	while (thread) {
		struct cpmu_thread *forked = thread->forked;

		tdestroy(thread->sites, free_sites);
		free(thread->frames);
		free(thread->now);
		free(thread);
		thread = forked;
	}
}

static struct cpmu_thread *make_thread(struct cpmu_profile *profile)
{
	struct cpmu_thread *thread = calloc(1, sizeof(*thread));
	size_t nr_pairs = cpmu_nr_pairs(&profile->plan);

	if (!thread)
		return NULL;
	thread->profile = profile;
	thread->owner = pthread_self();
	thread->nr_pairs = nr_pairs;
	thread->lapses = profile->plan.count;
	thread->nr_busy_pairs = profile->plan.way == CPMU_WAY_ROTATED ?
					nr_pairs :
					(profile->plan.count + 1) / 2;
	thread->start_offset = sizeof(struct cpmu_frame) +
			       nr_pairs * sizeof(struct cpmu_tab);
	thread->frame_size = thread->start_offset +
			     nr_pairs * sizeof(cpmu_pair);
	thread->now = calloc(3 * nr_pairs, sizeof(cpmu_pair));
	if (!thread->now || !resize_frames(thread, FIRST_DEPTH)) {
		free_thread(thread);
		return NULL;
	}
	thread->detour = thread->now + nr_pairs;
	thread->failure_cost = thread->detour + nr_pairs;
	thread->reader = cpmu_reader_open(&profile->plan, &thread->failure);
	if (thread->reader) {
		thread->failure.code = 0;
		cpmu_reader_read(thread->reader, (uint64_t *)thread->now);
		thread->way = cpmu_reader_read(thread->reader,
					       (uint64_t *)thread->now);
	}
	return thread;
}

static void enlist(struct cpmu_thread *thread)
{
	static atomic_ulong epochs;
	struct cpmu_process *process = thread->profile->process;

	pthread_mutex_lock(&process->lock);
	if (!process->epoch)
		process->epoch = ++epochs;
	thread->epoch = process->epoch;
	thread->link = &process->threads;
	thread->next = process->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	process->threads = thread;
	pthread_mutex_unlock(&process->lock);
}

static struct cpmu_thread *join(struct cpmu_profile *profile,
				struct cpmu_thread *forked)
{
	int saved = errno, cancel;
	struct cpmu_thread *thread;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	thread = make_thread(profile);
	if (thread && !pthread_setspecific(profile->key, thread)) {
		thread->forked = forked;
		enlist(thread);
	} else {
		free_thread(thread);
		thread = NULL;
		cpmu_profile_lose_call(profile);
	}
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return thread;
}

struct cpmu_thread *cpmu_thread_find(struct cpmu_profile *profile)
{
	struct cpmu_thread *thread = pthread_getspecific(profile->key);

	if (!thread || thread->epoch != profile->process->epoch)
		thread = join(profile, thread);
	if (thread)
		cpmu_recent = (struct cpmu_recent){ thread->epoch, thread };
	return thread;
}

void cpmu_thread_end(struct cpmu_thread *thread)
{
	struct cpmu_process *process = thread->profile->process;

	/* A later destructor of this thread may have markers. */
	cpmu_recent.epoch = NO_EPOCH;
	pthread_mutex_lock(&process->lock);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	pthread_mutex_unlock(&process->lock);
	free_thread(thread);
}
