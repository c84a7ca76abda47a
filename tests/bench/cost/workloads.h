/* SPDX-License-Identifier: GPL-2.0-only */
/* What one operation costs the whole machine, on a guest with one CPU. */
#ifndef TESTS_BENCH_COST_WORKLOADS_H
#define TESTS_BENCH_COST_WORKLOADS_H

#include "lib/guest.h"

struct cost {
	double instructions, reads, writes;
};

/* The instructions of a round trip to another process, with no event or tick. */
uint64_t bare_round_trip(void);

/* These give what @events separate events on @pmu add. */
struct cost round_trip_cost(enum pmu pmu, int events);
struct cost read_cost(enum pmu pmu, int events);
struct cost rotation_cost(enum pmu pmu, int events);
struct cost sample_cost(enum pmu pmu, int events);

/* Lets the kernel and the module finish what a close or an open has begun. */
void settle(void);

#endif
