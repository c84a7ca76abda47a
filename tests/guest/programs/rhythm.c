// SPDX-License-Identifier: GPL-2.0-only
/*
 * rhythm KIND MICROSECONDS MILLISECONDS [SEED]: runs the phases of rhythm.h for
 * about MILLISECONDS. With P for MICROSECONDS, the kinds are
 *
 *   fixed        phases that alternate with the period P
 *   uniform      the same on average, each up to a half longer or shorter
 *   exponential  the same on average, of exponential lengths
 *   bursts       a busy 20 microseconds, once in P on average
 *   naps         a busy and a quiet thread, which each run for P and then sleep
 *   spawns       one thread after another, each busy or quiet for P on average
 */
#include <math.h>
#include <pthread.h>

#include "lib/guest.h"
#include "lib/rhythm.h"

#define BURST (20 * US)

static uint64_t period, length;

static uint64_t exponential(uint64_t mean)
{
	return (uint64_t)(-log(1 - drand48()) * (double)mean);
}

static uint64_t fixed_length(bool busy)
{
	return period / 2;
}

static uint64_t uniform_length(bool busy)
{
	return period / 4 + lrand48() % (period / 2);
}

static uint64_t exponential_length(bool busy)
{
	return exponential(period / 2);
}

static uint64_t burst_length(bool busy)
{
	return busy ? BURST : exponential(period);
}

static void run_phase(bool busy, uint64_t time)
{
	if (busy)
		busy_phase(time);
	else
		quiet_phase(time);
}

static void run_phases(uint64_t (*length_of)(bool busy))
{
	bool busy = true;

	for (uint64_t left = length; left; busy = !busy) {
		uint64_t time = length_of(busy);

		time = time < left ? time : left;
		run_phase(busy, time);
		left -= time;
	}
}

static void *nap(void *busy)
{
	for (uint64_t end = now_ns() + length; now_ns() < end;) {
		run_phase(busy, period);
		usleep(1);
	}
	return NULL;
}

static void *live_briefly(void *unused)
{
	run_phase(lrand48() % 2, exponential(period));
	return unused;
}

static pthread_t start(void *(*routine)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, routine, NULL))
		fail("cannot start a thread");
	return thread;
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc != 5)
		fail("usage: rhythm KIND MICROSECONDS MILLISECONDS [SEED]");
	period = strtoull(argv[2], NULL, 10) * US;
	length = strtoull(argv[3], NULL, 10) * MS;
	srand48(argc == 5 ? strtol(argv[4], NULL, 10) : 0);
	if (!period)
		fail("the period is 0");

	if (!strcmp(argv[1], "fixed")) {
		run_phases(fixed_length);
	} else if (!strcmp(argv[1], "uniform")) {
		run_phases(uniform_length);
	} else if (!strcmp(argv[1], "exponential")) {
		run_phases(exponential_length);
	} else if (!strcmp(argv[1], "bursts")) {
		run_phases(burst_length);
	} else if (!strcmp(argv[1], "naps")) {
		pthread_t quiet = start(nap);

		nap(&quiet);
		pthread_join(quiet, NULL);
	} else if (!strcmp(argv[1], "spawns")) {
		for (uint64_t end = now_ns() + length; now_ns() < end;)
			pthread_join(start(live_briefly), NULL);
	} else {
		fail("unknown kind '%s'", argv[1]);
	}
	return 0;
}
