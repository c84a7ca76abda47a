// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "guest.h"
#include "puppet.h"

static void *obey(void *argument)
{
	struct puppet *puppet = argument;

	become_real_time();
	puppet->tid = gettid();
	for (;;) {
		sem_post(&puppet->done);
		sem_wait(&puppet->go);
		if (!puppet->work)
			return NULL;
		puppet->work(puppet->amount);
		if (puppet->next)
			sem_post(&puppet->next->go);
	}
}

static bool is_asleep(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	return strstr(read_text(path), ") S ");
}

static void await(struct puppet *puppet)
{
	sem_wait(&puppet->done);
	wait_until(is_asleep(puppet->tid));
	puppet->next = NULL;
}

void puppet_start(struct puppet *puppet)
{
	sem_init(&puppet->go, 0, 0);
	sem_init(&puppet->done, 0, 0);
	if (pthread_create(&puppet->thread, NULL, obey, puppet))
		fail("cannot start a thread");
	await(puppet);
}

void puppet_run(struct puppet *puppet, void (*work)(uint64_t), uint64_t amount)
{
	puppet->work = work;
	puppet->amount = amount;
	sem_post(&puppet->go);
	await(puppet);
}

void puppet_run_both(struct puppet *first, struct puppet *second,
		     void (*work)(uint64_t), uint64_t amount)
{
	second->work = work;
	second->amount = amount;
	first->next = second;
	puppet_run(first, work, amount);
	await(second);
}

void puppet_end(struct puppet *puppet)
{
	puppet->work = NULL;
	sem_post(&puppet->go);
	pthread_join(puppet->thread, NULL);
	wait_until(tgkill(getpid(), puppet->tid, 0) < 0);
}
