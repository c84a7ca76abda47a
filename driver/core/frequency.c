// SPDX-License-Identifier: GPL-2.0-only
#include "frequency.h"
#include "stopwatch.h"

#define SECOND 1000000000ULL

/* The short average is over about so many samples, and the long one this time. */
#define MEMORY 8
#define SHARE_MEMORY (SECOND / 4)

/* Events are kept in fractions, so that short periods come out right. */
#define EVENT_SHIFT 8
#define MAX_EVENTS BIT_ULL(48)
#define RATIO_SHIFT 24

/* @part is below 2^40. The kernel has no division of 128 bits. */
static u64 scale(u64 value, u64 part, u64 whole)
{
	unsigned __int128 product = value;

	product *= (part << RATIO_SHIFT) / whole;
	product >>= RATIO_SHIFT;
	return product >> 63 ? ~0ULL >> 1 : (u64)product;
}

/* Returns the time on a counter that should pass between two samples. */
static u64 follow_share(struct cpmu_frequency *frequency, u64 on, u64 all,
			u64 interval)
{
	frequency->on += on;
	frequency->all += all;
	while (frequency->all > SHARE_MEMORY || frequency->on > SHARE_MEMORY) {
		frequency->on /= 2;
		frequency->all /= 2;
	}
	if (frequency->on >= frequency->all)
		return interval;
	return interval * frequency->on / frequency->all;
}

static void follow_rate(struct cpmu_frequency *frequency, u64 time,
			u64 interval)
{
	u64 events = frequency->new_events, longest = 2 * MEMORY * interval;

	frequency->new_events = 0;
	events = (events < MAX_EVENTS ? events : MAX_EVENTS) << EVENT_SHIFT;

	/* The program has changed: neither its past nor the gap may linger. */
	if (time > longest) {
		frequency->events = scale(events, longest, time);
		frequency->time = longest;
		return;
	}
	frequency->events += events - frequency->events / MEMORY;
	frequency->time += time - frequency->time / MEMORY;
}

u64 cpmu_frequency_period(struct cpmu_frequency *frequency, u64 on, u64 all,
			  u64 hertz)
{
	u64 time = cpmu_elapsed(frequency->last_on, on) ?: 1, interval, period;

	interval = follow_share(frequency, time,
				cpmu_elapsed(frequency->last_all, all),
				SECOND / hertz);
	if (!interval)
		interval = 1;
	frequency->last_on = on;
	frequency->last_all = all;
	follow_rate(frequency, time, interval);

	period = scale(frequency->events, interval, frequency->time);
	return (period + (1 << EVENT_SHIFT) / 2) >> EVENT_SHIFT ?: 1;
}
