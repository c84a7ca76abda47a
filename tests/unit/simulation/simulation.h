/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rotation without a kernel: the real scheduler, slices, spread and estimate,
 * counting a program whose rate of events is known at every instant.
 */
#ifndef TESTS_UNIT_SIMULATION_H
#define TESTS_UNIT_SIMULATION_H

#include "driver/core/random.h"

#define US 1000ULL
#define MS 1000000ULL

enum rhythm {
	RHYTHM_FIXED, /* two phases that alternate with the period */
	RHYTHM_UNIFORM, /* the same on average, each up to half longer or shorter */
	RHYTHM_EXPONENTIAL, /* the same on average, of exponential lengths */
	RHYTHM_NOISE, /* a random rate for each half period */
	RHYTHM_BURSTS, /* 20 us of events, once a period on average */
};

struct scenario {
	enum rhythm rhythm;
	u64 period;
	double quiet_rate; /* events per nanosecond; the busy rate is 1 */
	u64 length;
	const char *groups; /* their sizes, a digit each, on five counters */
	u64 thread_life; /* the mean; 0 for a single thread */
	unsigned int cpus; /* how many such runs make one estimate; 0 is 1 */
	u64 interval; /* between estimates; 0 for one at the end */
};

/* A sum over estimates. It starts zeroed. */
struct score {
	unsigned int estimates, intervals, held;
	double error, worst, margin; /* as parts of the truth */
};

/* Adds the estimates of one run, one for each group, to @score. */
void simulate(const struct scenario *scenario, struct cpmu_random *random,
	      struct score *score);

/* From 0 to 1, without either. */
double uniform(struct cpmu_random *random);

#endif
