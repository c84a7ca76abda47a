/* SPDX-License-Identifier: GPL-2.0-only */
/* How many events remain until a thread's next sample. */
#ifndef CPMU_CORE_RESIDUAL_H
#define CPMU_CORE_RESIDUAL_H

#include "../events/types.h"

enum cpmu_residual_state {
	CPMU_RESIDUAL_UNSET,
	CPMU_RESIDUAL_VALID,
	CPMU_RESIDUAL_PENDING, /* a period has ended, and its sample is owed */
};

/* It starts zeroed, and so unset. */
struct cpmu_residual {
	enum cpmu_residual_state state;
	u64 left; /* of the current period; at 0 the next event ends it */
	u64 period; /* the length of the current period */
	u64 weight; /* that of the period whose sample is owed */
};

/* Starts a full period. A sample that is owed stays owed. */
void cpmu_residual_restart(struct cpmu_residual *residual, u64 period);

/*
 * Counts @events, and goes on in periods of @period if the current one ends.
 * Only one sample can be owed: returns the number of others.
 */
u64 cpmu_residual_consume(struct cpmu_residual *residual, u64 events,
			  u64 period);

/* Returns the weight of the sample that was owed, or 0 if none was. */
static inline u64 cpmu_residual_take(struct cpmu_residual *residual)
{
	if (residual->state != CPMU_RESIDUAL_PENDING)
		return 0;
	residual->state = CPMU_RESIDUAL_VALID;
	return residual->weight;
}

/* After how many events the counter should interrupt. */
static inline u64 cpmu_residual_distance(const struct cpmu_residual *residual)
{
	if (residual->state == CPMU_RESIDUAL_PENDING || !residual->left)
		return 1;
	return residual->left;
}

#endif /* CPMU_CORE_RESIDUAL_H */
