/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Frequency mode: the period that gives the rate of samples asked for.
 *
 * It follows from two averages: a short one of the events in a nanosecond on a
 * counter, which follows the program, and a long one of the share of the time
 * on a counter, which spans many rotations.
 */
#ifndef CPMU_CORE_FREQUENCY_H
#define CPMU_CORE_FREQUENCY_H

#include "../events/types.h"

/* It starts zeroed. */
struct cpmu_frequency {
	u64 new_events; /* since the last sample */
	u64 last_on, last_all;
	u64 events, time; /* the short average */
	u64 on, all; /* the long one */
};

static inline void cpmu_frequency_count(struct cpmu_frequency *frequency,
					u64 events)
{
	frequency->new_events += events;
}

/*
 * Call it at each sample, with the nanoseconds that the event has had @on a
 * counter, and in @all on or waiting for one. Returns the period.
 */
u64 cpmu_frequency_period(struct cpmu_frequency *frequency, u64 on, u64 all,
			  u64 hertz);

#endif /* CPMU_CORE_FREQUENCY_H */
