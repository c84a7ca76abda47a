// SPDX-License-Identifier: GPL-2.0-only
/*
 * timing switch|call: prints the nanoseconds of one context switch, or of one
 * call of empty(). Under icount, a nanosecond is an instruction.
 */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 21
#define STEPS 100

__attribute__((noipa)) void empty(void)
{
	/* A lone return would share its probe with the entry. */
	__asm__ volatile("nop");
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (int)(*(const long *)a - *(const long *)b);
}

/* The median leaves out the batches that a tick or another process fell into. */
static long time_step(void (*step)(void))
{
	long times[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		long start = now_ns();

		for (int i = 0; i < STEPS; i++)
			step();
		times[batch] = now_ns() - start;
	}
	qsort(times, BATCHES, sizeof(*times), compare);
	return times[BATCHES / 2] / STEPS;
}

static void yield(void)
{
	sched_yield();
}

/* Under SCHED_FIFO, each yield goes to the other process. */
__attribute__((noipa)) long time_switch(void)
{
	const struct sched_param priority = { .sched_priority = 1 };
	long round_trip;
	pid_t partner;

	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		exit(EXIT_FAILURE);
	partner = fork();
	if (partner < 0)
		exit(EXIT_FAILURE);
	if (!partner) {
		for (;;)
			yield();
	}
	round_trip = time_step(yield);
	kill(partner, SIGKILL);
	return round_trip / 2;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return EXIT_FAILURE;
	printf("%ld\n",
	       strcmp(argv[1], "switch") ? time_step(empty) : time_switch());
	return EXIT_SUCCESS;
}
