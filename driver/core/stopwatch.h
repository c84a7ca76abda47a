/* SPDX-License-Identifier: GPL-2.0-only */
/* Time that passes only between a start and a stop, on any CPU's clock. */
#ifndef CPMU_CORE_STOPWATCH_H
#define CPMU_CORE_STOPWATCH_H

#include "../events/types.h"

/* It starts zeroed. */
struct cpmu_stopwatch {
	u64 total;
	u64 started; /* 0 while it is stopped */
};

static inline u64 cpmu_stopwatch_read(const struct cpmu_stopwatch *watch,
				      u64 now)
{
	if (!watch->started || now < watch->started)
		return watch->total;
	return watch->total + now - watch->started;
}

static inline void cpmu_stopwatch_start(struct cpmu_stopwatch *watch, u64 now)
{
	watch->started = now;
}

static inline void cpmu_stopwatch_stop(struct cpmu_stopwatch *watch, u64 now)
{
	watch->total = cpmu_stopwatch_read(watch, now);
	watch->started = 0;
}

/* The callers' clocks are read at different moments, and can be out of order. */
static inline u64 cpmu_elapsed(u64 before, u64 after)
{
	return after > before ? after - before : 0;
}

#endif /* CPMU_CORE_STOPWATCH_H */
