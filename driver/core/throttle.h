/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How often an event interrupts, for the kernel to compare with its limit.
 *
 * The kernel counts a counter's interrupts in each tick. Under rotation no event
 * would have a counter for long enough to reach the limit, and yet together they
 * could take all of a CPU. So we also count over a tick's worth of the event's
 * time on a counter. That is the clock of every @now here.
 */
#ifndef CPMU_CORE_THROTTLE_H
#define CPMU_CORE_THROTTLE_H

#include "stopwatch.h"

/* Reading the clock costs too much to do at each interrupt. */
#define CPMU_THROTTLE_BATCH 8

/* It starts zeroed. */
struct cpmu_throttle {
	u64 tick, tick_start;
	u64 aged;
	u32 in_tick; /* a storm of NMIs can keep the next tick from coming */
	u32 recent;
};

/* Whether cpmu_throttle_age() must come before the next count. */
static inline bool cpmu_throttle_is_stale(const struct cpmu_throttle *throttle,
					  u64 tick)
{
	return tick != throttle->tick ||
	       !(throttle->in_tick % CPMU_THROTTLE_BATCH);
}

static inline void cpmu_throttle_age(struct cpmu_throttle *throttle, u64 tick,
				     u64 now, u32 tick_length)
{
	u64 left = cpmu_elapsed(cpmu_elapsed(throttle->aged, now), tick_length);

	throttle->recent = throttle->recent * left / tick_length;
	throttle->aged = now;
	if (tick == throttle->tick && throttle->in_tick)
		return;
	throttle->tick = tick;
	throttle->tick_start = now;
	throttle->in_tick = 0;
}

/* Counts an interrupt, and returns how many there are to a tick. */
static inline u32 cpmu_throttle_count(struct cpmu_throttle *throttle)
{
	throttle->in_tick++;
	throttle->recent++;
	return throttle->in_tick > throttle->recent ? throttle->in_tick :
						      throttle->recent;
}

/* At the limit: returns for how long to stop, and starts afresh. */
static inline u64 cpmu_throttle_pause(struct cpmu_throttle *throttle, u64 now,
				      u32 tick_length)
{
	u64 left = cpmu_elapsed(cpmu_elapsed(throttle->tick_start, now),
				tick_length);

	*throttle = (struct cpmu_throttle){};
	return left > tick_length / 8 ? left : tick_length / 8;
}

#endif /* CPMU_CORE_THROTTLE_H */
