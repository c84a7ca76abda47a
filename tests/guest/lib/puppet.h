/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread that works only when told. Each call returns with the thread asleep,
 * so that its counts stand still while a test compares them.
 */
#ifndef TESTS_GUEST_PUPPET_H
#define TESTS_GUEST_PUPPET_H

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

struct puppet {
	pthread_t thread;
	pid_t tid;
	sem_t go, done;
	void (*work)(uint64_t);
	uint64_t amount;
	struct puppet *next;
};

/* It inherits the caller's CPUs, and has a higher priority. */
void puppet_start(struct puppet *puppet);

/* Has it call work(@amount). */
void puppet_run(struct puppet *puppet, void (*work)(uint64_t), uint64_t amount);

/* The same in both, with a switch straight from @first to @second. */
void puppet_run_both(struct puppet *first, struct puppet *second,
		     void (*work)(uint64_t), uint64_t amount);

/* Returns when the thread's id is free again. */
void puppet_end(struct puppet *puppet);

#endif
