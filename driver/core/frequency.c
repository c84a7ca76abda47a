// SPDX-License-Identifier: GPL-2.0-only
#include "frequency.h"

#define SECOND 1000000000ULL
#define MAX_PERIOD (1ULL << 62)
#define FACTOR_SHIFT 16

/* A sample corrects this part of the error in its own interval. */
#define DAMPING 16

/* One long gap may halve the period, and no more. */
#define LONGEST_GAP (1 + DAMPING / 2)

/*
 * The correction is linear in the interval, so that the mean interval comes out
 * right even when rotation leaves gaps. Only the climb from perf's first period,
 * which is 1, goes by ratio.
 */
static u64 correction(struct cpmu_frequency *frequency, u64 interval,
		      u64 wanted)
{
	if (interval >= wanted / 2)
		frequency->settled = true;
	if (!frequency->settled)
		return (wanted << FACTOR_SHIFT) / (interval + wanted / 16 + 1);

	if (interval > LONGEST_GAP * wanted)
		interval = LONGEST_GAP * wanted;
	return (((DAMPING + 1) * wanted - interval) << FACTOR_SHIFT) /
	       (DAMPING * wanted);
}

u64 cpmu_frequency_adjust(struct cpmu_frequency *frequency, u64 period, u64 now,
			  u64 hertz)
{
	u64 last = frequency->last_sample, wanted = SECOND / hertz;
	unsigned __int128 next = period;

	frequency->last_sample = now;
	if (!last || now < last || !wanted)
		return period;

	/* Rounded up: a short period must be able to grow. */
	next *= correction(frequency, now - last, wanted);
	next = (next + (1 << FACTOR_SHIFT) - 1) >> FACTOR_SHIFT;
	return next < MAX_PERIOD ? (u64)next : MAX_PERIOD;
}
