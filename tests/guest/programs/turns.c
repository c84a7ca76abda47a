// SPDX-License-Identifier: GPL-2.0-only
/*
 * turns ROUNDS INSTRUCTIONS: two threads take turns on CPU 0. Of each round's
 * INSTRUCTIONS, "major" runs three quarters and "minor" one.
 */
#include <pthread.h>
#include <semaphore.h>

#include "lib/guest.h"

static struct player {
	const char *name;
	int quarters;
	sem_t turn;
	pthread_t thread;
} players[2] = { { "major", 3 }, { "minor", 1 } };

static uint64_t rounds, instructions;

static void *play(void *argument)
{
	struct player *self = argument, *other = &players[self == players];

	must(prctl(PR_SET_NAME, self->name));
	for (uint64_t round = 0; round < rounds; round++) {
		sem_wait(&self->turn);
		straight(instructions / 4 * self->quarters /
			 STRAIGHT_INSTRUCTIONS);
		sem_post(&other->turn);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		fail("usage: turns ROUNDS INSTRUCTIONS");
	rounds = strtoull(argv[1], NULL, 10);
	instructions = strtoull(argv[2], NULL, 10);
	if (instructions / 4 < STRAIGHT_INSTRUCTIONS)
		fail("too few instructions");

	/* So that nothing comes between them, and neither preempts the other. */
	pin(0);
	become_real_time();
	for (int i = 0; i < 2; i++)
		sem_init(&players[i].turn, 0, !i);
	for (int i = 0; i < 2; i++)
		if (pthread_create(&players[i].thread, NULL, play, &players[i]))
			fail("cannot start a thread");
	for (int i = 0; i < 2; i++)
		pthread_join(players[i].thread, NULL);
	return 0;
}
