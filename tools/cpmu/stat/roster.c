// SPDX-License-Identifier: GPL-2.0-only
#include "roster.h"

#include <unistd.h>

#include "../../lib/heirs.h"
#include "../util.h"

#define MOST_SWEEPS 32

/* A thread that has ended may have left a child, so look again, but not for ever. */
#define MOST_IDLE_SWEEPS 4

/* One that inherited only some events cannot be mended, but a brief one will end. */
#define PARTIAL_HEIR_WAIT_US 1000

/* A set of enum cpmu_heritage */
#define FOUND(heritage) (1U << (heritage))
#define FOUND_UNCOUNTED (FOUND(CPMU_HAS_NONE) | FOUND(CPMU_HAS_SOME))

/* Returns a process that does not exist, or 0. */
static pid_t list_threads(const struct stat_options *options,
			  struct id_list *threads)
{
	pid_t absent = 0;

	if (options->cpus.count)
		target_threads(threads, -1);
	for (size_t i = 0; i < options->processes.count; i++) {
		if (!target_threads(threads, options->processes.ids[i]))
			absent = options->processes.ids[i];
	}
	return absent;
}

static enum cpmu_heritage heritage_of(const struct roster *roster, pid_t thread)
{
	if (!roster->counted.count)
		return CPMU_HAS_NONE;
	return cpmu_set_knows_heirs(roster->set) ?
		       cpmu_set_heritage(roster->set, thread) :
		       CPMU_HAS_SOME;
}

static bool attach(struct roster *roster, pid_t thread)
{
	if (!roster->attach(roster->context, thread))
		return false;
	id_list_add(&roster->counted, thread);
	return true;
}

/* Returns what it found among the threads that are new. */
static unsigned int sweep(struct roster *roster, bool attaching)
{
	struct id_list threads = {};
	unsigned int found = 0;

	list_threads(roster->options, &threads);
	/* The youngest are the likeliest to end soon. */
	for (size_t i = threads.count; i--;) {
		pid_t thread = threads.ids[i];
		enum cpmu_heritage heritage;

		if (id_list_has(&roster->counted, thread))
			continue;
		heritage = heritage_of(roster, thread);
		if (heritage == CPMU_HAS_ALL)
			id_list_add(&roster->counted, thread);
		if (heritage == CPMU_HAS_NONE && attaching &&
		    !attach(roster, thread))
			heritage = CPMU_HAS_ENDED;
		found |= FOUND(heritage);
	}
	id_list_free(&threads);
	return found & ~FOUND(CPMU_HAS_ALL);
}

static void attach_newborn(struct roster *roster)
{
	unsigned int found = 0;
	int sweeps = 0, idle = 0;

	do {
		if (found & FOUND(CPMU_HAS_SOME))
			usleep(PARTIAL_HEIR_WAIT_US);
		found = sweep(roster, true);
		idle = found & FOUND(CPMU_HAS_NONE) ? 0 : idle + 1;
	} while (found && cpmu_set_knows_heirs(roster->set) &&
		 ++sweeps < MOST_SWEEPS && idle < MOST_IDLE_SWEEPS);
	roster->unsettled = found & FOUND_UNCOUNTED;
	roster->elusive = found;
}

void roster_attach(struct roster *roster)
{
	struct id_list threads = {};
	pid_t absent = list_threads(roster->options, &threads);

	if (absent)
		die("there is no process %d", absent);
	for (size_t i = 0; i < threads.count; i++)
		attach(roster, threads.ids[i]);
	id_list_free(&threads);
	if (!roster->options->no_inherit)
		attach_newborn(roster);
}

bool roster_misses_threads(struct roster *roster)
{
	/* A thread that was born after the attach has inherited the events. */
	if (!cpmu_set_knows_heirs(roster->set))
		return roster->unsettled;
	return !roster->options->no_inherit &&
	       sweep(roster, false) & FOUND_UNCOUNTED;
}

void roster_free(struct roster *roster)
{
	id_list_free(&roster->counted);
}
