// SPDX-License-Identifier: GPL-2.0-only
#include "../../include/uapi/custom_pmu.h"
#include "spread.h"

/* Rates are events per nanosecond, in fixed point. */
#define RATE_SHIFT 28
#define MAX_COUNT (~0ULL >> (RATE_SHIFT + 1))

/* Longer than any slice: the event had the counter to itself. */
#define MAX_TIME (1ULL << 22)

/* So that a square fits in 64 bits. */
#define MAX_DEVIATION 0x7fffffffULL

/* @low stops here, so that the sum over any number of threads cannot wrap. */
#define MAX_LOW (1ULL << 36)

static u64 rate_of(u64 count, u64 time)
{
	while (count > MAX_COUNT) {
		count /= 2;
		time /= 2;
	}
	return (count << RATE_SHIFT) / (time ? time : 1) + 1;
}

static void add_term(struct cpmu_spread *spread, u64 term)
{
	spread->slices++;
	if (spread->low + term <= MAX_LOW) {
		spread->low += term;
		return;
	}
	spread->carry += term;
	spread->high += spread->carry >> CUSTOM_PMU_SPREAD_SHIFT;
	spread->carry &= (1ULL << CUSTOM_PMU_SPREAD_SHIFT) - 1;
}

/*
 * Turns are spread evenly over the run, so a slow drift in the rate causes no
 * error. What counts is the step from one slice to the next.
 */
void cpmu_spread_add(struct cpmu_spread *spread, u64 count, u64 time,
		     u64 *family_rate)
{
	u64 rate, before = spread->rate, step;
	unsigned __int128 deviation;

	if (!time)
		return;
	rate = rate_of(count, time);
	spread->rate = rate;
	if (!before) {
		before = __atomic_load_n(family_rate, __ATOMIC_RELAXED);
		__atomic_store_n(family_rate, rate, __ATOMIC_RELAXED);
	}
	if (!before)
		return;

	step = rate > before ? rate - before : before - rate;
	deviation = (unsigned __int128)step * (time < MAX_TIME ? time : MAX_TIME);
	deviation >>= RATE_SHIFT;
	if (deviation > MAX_DEVIATION)
		deviation = MAX_DEVIATION;
	add_term(spread, ((u64)deviation * (u64)deviation + 1) / 2);
}
