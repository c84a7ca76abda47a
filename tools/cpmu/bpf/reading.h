/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU's clock and counters, as both the BPF programs and cpmu see them. */
#ifndef CPMU_READING_H
#define CPMU_READING_H

#include <linux/types.h>

#define MAX_COUNTERS 8

/* Counter n is in slot n, and the time in nanoseconds comes after them. */
#define TIME_SLOT MAX_COUNTERS
#define NR_SLOTS (MAX_COUNTERS + 1)

struct reading {
	__u64 slot[NR_SLOTS];
};

static inline void reading_add(struct reading *sum, const struct reading *term)
{
	for (int i = 0; i < NR_SLOTS; i++)
		sum->slot[i] += term->slot[i];
}

static inline void reading_subtract(struct reading *difference,
				    const struct reading *term)
{
	for (int i = 0; i < NR_SLOTS; i++)
		difference->slot[i] -= term->slot[i];
}

#endif /* CPMU_READING_H */
