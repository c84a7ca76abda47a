/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The checked job: a process that counts stretches of known length on a pinned
 * event and on rotated ones, and samples them, while it moves between CPUs. A
 * stretch that was wholly on a counter is exact, and no other counts too much.
 */
#ifndef TESTS_STRESS_WITNESS_H
#define TESTS_STRESS_WITNESS_H

/* The first call needs a free counter, to measure the stretch's overhead. */
void start_witness(void);
void stop_witness(void);

/* Waits for a sample, and an exact stretch of each kind, on @cpu. */
void await_witness(int cpu);

/* Of all the witnesses of this scenario. */
long exact_stretches(void);

#endif
