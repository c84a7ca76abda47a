// SPDX-License-Identifier: MIT
/*
 * A child's copies of the descriptors would keep its parent's counters taken. They are
 * closed at the fork, since later their numbers may be the program's.
 */
#include "profile.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cpmu_profile *profiles;

static void prepare(void)
{
	pthread_mutex_lock(&lock);
	for (struct cpmu_profile *it = profiles; it; it = it->next) {
		pthread_mutex_lock(&it->process->lock);
		it->threads_at_fork = it->process->threads;
	}
}

static void go_on_in_parent(void)
{
	for (struct cpmu_profile *it = profiles; it; it = it->next)
		pthread_mutex_unlock(&it->process->lock);
	pthread_mutex_unlock(&lock);
}

static void go_on_in_child(void)
{
	for (struct cpmu_profile *it = profiles; it; it = it->next) {
		for (struct cpmu_thread *thread = it->threads_at_fork; thread;
		     thread = thread->next)
			cpmu_reader_abandon(thread->reader);
	}
	pthread_mutex_init(&lock, NULL);
}

static void set_handlers(void)
{
	pthread_atfork(prepare, go_on_in_parent, go_on_in_child);
}

void cpmu_forks_watch(struct cpmu_profile *profile)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_handlers);
	pthread_mutex_lock(&lock);
	profile->next = profiles;
	profiles = profile;
	pthread_mutex_unlock(&lock);
}

void cpmu_forks_forget(const struct cpmu_profile *profile)
{
	struct cpmu_profile **link = &profiles;

	pthread_mutex_lock(&lock);
	while (*link != profile)
		link = &(*link)->next;
	*link = profile->next;
	pthread_mutex_unlock(&lock);
}
