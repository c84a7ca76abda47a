/* SPDX-License-Identifier: GPL-2.0-only */
/* Random numbers that are quick and repeatable. Nothing secret rests on them. */
#ifndef CPMU_CORE_RANDOM_H
#define CPMU_CORE_RANDOM_H

#include "../events/types.h"

struct cpmu_random {
	u64 state; /* any value is a seed */
};

/* From 0 to @limit - 1, from the high half of Knuth's 64-bit LCG. */
static inline u32 cpmu_random_below(struct cpmu_random *random, u32 limit)
{
	random->state = random->state * 6364136223846793005ULL + 1;
	return (random->state >> 32) * limit >> 32;
}

#endif /* CPMU_CORE_RANDOM_H */
