// SPDX-License-Identifier: GPL-2.0-only
/*
 * family PROCESSES THREADS TURNS: forks processes that each start threads.
 * Each thread spins TURNS times in all, and moves from CPU to CPU meanwhile.
 */
#include <pthread.h>

#include "lib/guest.h"

#define MAX_THREADS 64
#define MOVES 10

static uint64_t turns;
static int cpus;

static void *wander(void *unused)
{
	for (int move = 0; move < MOVES; move++) {
		pin((gettid() + move) % cpus);
		spin(turns / MOVES + (move ? 0 : turns % MOVES));
	}
	return unused;
}

static void run_threads(long count)
{
	pthread_t threads[MAX_THREADS];

	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, wander, NULL))
			fail("cannot start a thread");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	long processes, threads;

	if (argc != 4)
		fail("usage: family PROCESSES THREADS TURNS");
	processes = strtol(argv[1], NULL, 10);
	threads = strtol(argv[2], NULL, 10);
	turns = strtoull(argv[3], NULL, 10);
	if (threads > MAX_THREADS || turns < MOVES)
		fail("at most %d threads, at least %d turns", MAX_THREADS,
		     MOVES);
	cpus = nr_cpus();

	for (long i = 0; i < processes; i++) {
		if (!must(fork())) {
			run_threads(threads);
			return 0;
		}
	}
	for (long i = 0; i < processes; i++)
		reap(-1);
	return 0;
}
