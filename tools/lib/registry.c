// SPDX-License-Identifier: MIT
/* The profiles that are open, for what a fork and the end of a thread must do to them. */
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

/*
 * Its copies of the descriptors would keep the parent's counters taken. They are closed
 * at once, since later their numbers may be the program's.
 */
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

void cpmu_registry_add(struct cpmu_profile *profile)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_handlers);
	pthread_mutex_lock(&lock);
	profile->users = 1;
	profile->next = profiles;
	profiles = profile;
	pthread_mutex_unlock(&lock);
}

struct cpmu_profile *cpmu_registry_share(void)
{
	struct cpmu_profile *profile;

	pthread_mutex_lock(&lock);
	profile = profiles;
	while (profile && !(profile->ledger && profile->users))
		profile = profile->next;
	if (profile)
		profile->users++;
	pthread_mutex_unlock(&lock);
	return profile;
}

bool cpmu_registry_release(struct cpmu_profile *profile)
{
	bool last;

	pthread_mutex_lock(&lock);
	last = !--profile->users;
	pthread_mutex_unlock(&lock);
	return last;
}

void cpmu_registry_remove(struct cpmu_profile *profile)
{
	struct cpmu_profile **link = &profiles;

	pthread_mutex_lock(&lock);
	while (*link != profile)
		link = &(*link)->next;
	*link = profile->next;
	pthread_key_delete(profile->key);
	while (profile->process->threads)
		cpmu_thread_end(profile->process->threads);
	pthread_mutex_unlock(&lock);
}

/* A close may have freed @data since the destructor was chosen, so it is looked up. */
static struct cpmu_thread *find_own(struct cpmu_process *process,
				    const void *data)
{
	struct cpmu_thread *thread;

	pthread_mutex_lock(&process->lock);
	thread = process->threads;
	while (thread && thread != data)
		thread = thread->next;
	pthread_mutex_unlock(&process->lock);
	return thread && pthread_equal(thread->owner, pthread_self()) ? thread :
									NULL;
}

void cpmu_registry_leave(void *data)
{
	struct cpmu_thread *thread = NULL;
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_mutex_lock(&lock);
	for (struct cpmu_profile *it = profiles; it && !thread; it = it->next)
		thread = find_own(it->process, data);
	if (thread)
		cpmu_thread_end(thread);
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel, NULL);
}
