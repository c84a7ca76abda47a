/* SPDX-License-Identifier: MIT */
/* The inside of a profile, and of each thread that has used it. */
#ifndef CPMU_PROFILE_H
#define CPMU_PROFILE_H

#include <pthread.h>

#include "results.h"

/* A prime, so that it spreads the addresses of names wherever they are loaded */
#define CPMU_CACHE_SLOTS 251

/* A region as one thread knows it, by one literal or by any other text */
struct cpmu_site {
	char name[CPMU_MAX_NAME + 1]; /* first, so that a site is its own key */
	const char *literal; /* or else @name, which no caller has */
	struct cpmu_site *sibling; /* the next with this name and record */
	struct cpmu_record *record;
	/* What a begin and an end cost between their reads, and outside them */
	struct cpmu_cost {
		cpmu_pair inside, outside;
	} share[];
};

/* A call that has not ended. The begin's read follows its tabs. */
struct cpmu_frame {
	struct cpmu_site *site;
	/* The first two are zero in an unused frame. */
	struct cpmu_tab {
		cpmu_pair spent; /* in inner regions, and in markers */
		cpmu_pair inner; /* those regions' inclusive counts */
		cpmu_pair earlier; /* its record's inclusive counts at the begin */
	} tabs[];
};

struct cpmu_thread {
	struct cpmu_profile *profile;
	pthread_t owner;
	struct cpmu_thread *next, **link;
	uint64_t epoch; /* of its process */
	struct cpmu_thread *forked; /* what it was in the parent, or NULL */

	struct cpmu_reader *reader; /* NULL if it could not be opened */
	struct cpmu_error failure; /* if so; else its code is 0 */
	enum cpmu_way way; /* that the shares are for */
	size_t nr_pairs;
	size_t nr_busy_pairs; /* the rest has only the lapses, which seldom change */
	size_t lapses; /* their place among the words */
	cpmu_pair *now; /* the last read */
	cpmu_pair *detour; /* what one costs outside its own reads */
	cpmu_pair *
		failure_cost; /* likewise, with a marker that goes no further */
	bool knows_detour, rehearsing;

	/* The first frame is no region's. None may be added to @limit. */
	struct cpmu_frame *frames, *top, *limit;
	size_t frame_size, start_offset, nr_frames;
	uint64_t refused; /* begins that got no frame, and have not ended */

	void *sites; /* a tsearch() tree */
	struct cpmu_cached {
		const char
			*name; /* as it was passed; its text may have changed */
		struct cpmu_site *site;
	} cache[CPMU_CACHE_SLOTS];
};

/* The kernel zeroes it in the child of a fork(), which frees the lock too. */
struct cpmu_process {
	uint64_t epoch; /* no other has it; 0 until a thread has come */
	pthread_mutex_t lock; /* for @epoch, @threads and judging */
	struct cpmu_thread *threads; /* that have not ended */
	struct cpmu_record *_Atomic records;
	atomic_ulong nr_records, lost;
};

struct cpmu_profile {
	struct cpmu_process *process; /* NULL if the markers do nothing */
	pthread_key_t key;
	struct cpmu_profile *next; /* of those that are open */
	unsigned int users; /* see cpmu_registry_share() */
	struct cpmu_thread *threads_at_fork;
	uintptr_t literals, literals_end; /* the program's read-only memory */
	struct cpmu_plan plan;
	struct cpmu_ledger *ledger; /* or NULL */
	struct cpmu_machine machine;
	struct cpmu_selection selection;
	size_t *places; /* for each of its uses, among the events */
};

static inline struct cpmu_frame *cpmu_frame_at(const struct cpmu_thread *thread,
					       struct cpmu_frame *from,
					       ptrdiff_t steps)
{
	return (struct cpmu_frame *)((char *)from +
				     steps * (ptrdiff_t)thread->frame_size);
}

static inline cpmu_pair *cpmu_frame_start(const struct cpmu_thread *thread,
					  struct cpmu_frame *frame)
{
	return (cpmu_pair *)((char *)frame + thread->start_offset);
}

static inline struct cpmu_cached *cpmu_cache_slot(struct cpmu_thread *thread,
						  const char *name)
{
	return &thread->cache[(uint32_t)(uintptr_t)name % CPMU_CACHE_SLOTS];
}

/* profile.c */

/* An empty record in the process's list, or NULL. */
struct cpmu_record *cpmu_profile_add_record(struct cpmu_profile *profile);

/* Notes a call that is in no record. */
void cpmu_profile_lose_call(struct cpmu_profile *profile);

/* threads.c */

/* The calling thread's part of the profile that it used last, if that has @epoch */
extern __thread __attribute__((tls_model("initial-exec"))) struct cpmu_recent {
	uint64_t epoch;
	struct cpmu_thread *thread;
} cpmu_recent;

/* Finds the calling thread, or sets it up. NULL without memory. */
struct cpmu_thread *cpmu_thread_find(struct cpmu_profile *profile);

/* Closes its counters and frees it. Its records stay. */
void cpmu_thread_end(struct cpmu_thread *thread);

/* Makes room for another frame, and sets the limit. Returns an error's code. */
int cpmu_thread_grow(struct cpmu_thread *thread);

/* The site of @name, made if it is @new. NULL if there is no room. */
struct cpmu_site *cpmu_thread_site(struct cpmu_thread *thread, const char *name,
				   bool *new);

/* registry.c */

void cpmu_registry_add(struct cpmu_profile *profile);

/*
 * Under `cpmu stat --regions`, a program and its libraries get the same profile. Two
 * would need twice the counters, and count each other's markers. NULL if none is open.
 */
struct cpmu_profile *cpmu_registry_share(void);

/* Returns whether the caller was its last user. */
bool cpmu_registry_release(struct cpmu_profile *profile);

/* Deletes its key, and ends its threads. */
void cpmu_registry_remove(struct cpmu_profile *profile);

/* The destructor of the key, which holds a struct cpmu_thread */
void cpmu_registry_leave(void *data);

/* share.c */

/* The frames beyond the limit that it needs */
#define CPMU_SPARE_FRAMES 2

/* Measures the markers' share of @site, which the cache has for @name. */
void cpmu_measure_share(struct cpmu_thread *thread, struct cpmu_site *site,
			const char *name);

#endif /* CPMU_PROFILE_H */
