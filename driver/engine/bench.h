/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lease that is away or starved sits on the bench: we keep it, but the scheduler
 * does without it. Call cpmu_rotate_follow() after each of these.
 */
#ifndef CPMU_BENCH_H
#define CPMU_BENCH_H

#include "cpu.h"

void cpmu_bench_add(struct cpmu_cpu *cpu, unsigned int slot, u64 now);

/* Gives the scheduler those that can count again. Returns whether there were any. */
bool cpmu_bench_recall(struct cpmu_cpu *cpu);

#endif /* CPMU_BENCH_H */
