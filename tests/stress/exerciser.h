/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes that make random system calls on our PMU, and check the answers. */
#ifndef TESTS_STRESS_EXERCISER_H
#define TESTS_STRESS_EXERCISER_H

#include "stress.h"

struct exercise {
	uint64_t stream; /* of random numbers; 0 and 1 are taken */
	long calls; /* it closes everything after about so many */
	long first_opens; /* how many of them come before any other */
	bool privileged;
	bool writes_parameters;
	bool repeats; /* after a pause, until stop_exercisers() */
};

/* Of all the exercisers of this scenario. */
extern struct totals {
	_Atomic long calls, user_calls;
	_Atomic long opened, refused, readings, torn, tasks;
	_Atomic bool stop;
} * totals;

void prepare_exercisers(void);
void start_exerciser(struct exercise exercise);

/* Waits for those that end by themselves, too. */
void stop_exercisers(void);

#endif
