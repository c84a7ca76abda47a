// SPDX-License-Identifier: MIT
#include "turn.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void reset_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

int cpmu_turn_begin(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int turn;

	pthread_once(&once, watch_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &turn);
	pthread_mutex_lock(&lock);
	return turn;
}

void cpmu_turn_end(int turn)
{
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(turn, NULL);
}
