// SPDX-License-Identifier: MIT
#include "estimate.h"

#include <math.h>

#include "../../include/uapi/custom_pmu.h"

/* With fewer slices, their variance says too little. */
#define MIN_SLICES 8

/* The spread lags: it lacks, on average, part of this many slices. */
#define PENDING_SLICES 16

/* No interval is given if more than this part of the time went unseen. */
#define MAX_UNSEEN_SHARE 0.01

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

uint64_t cpmu_scale(uint64_t raw, uint64_t enabled, uint64_t running)
{
	unsigned __int128 scaled =
		((unsigned __int128)raw * enabled + running / 2) / running;

	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* The formula is the driver's: see enum custom_pmu_companion. */
static double variance_of(const struct cpmu_reading *reading)
{
	double share = (double)reading->running / (double)reading->enabled;
	double spread = (double)reading->spread_low +
			(double)reading->spread_high *
				(double)(1ULL << CUSTOM_PMU_SPREAD_SHIFT);

	return spread * (1 - share) / (share * share);
}

void cpmu_estimate_add(struct cpmu_estimate *sum,
		       const struct cpmu_reading *reading)
{
	uint64_t count = reading->raw;
	uint64_t running = reading->running;

	if (running >= reading->enabled) {
		running = reading->enabled;
	} else if (!running) {
		sum->unseen = add_saturating(sum->unseen, reading->enabled);
	} else {
		count = cpmu_scale(reading->raw, reading->enabled, running);
		sum->variance += variance_of(reading);
		sum->slices += reading->slices;
	}
	sum->raw = add_saturating(sum->raw, reading->raw);
	sum->count = add_saturating(sum->count, count);
	sum->enabled = add_saturating(sum->enabled, reading->enabled);
	sum->running = add_saturating(sum->running, running);
}

/*
 * The 97.5th percentile of Student's t, as a series in 1 / @freedom around the
 * normal distribution's. From 7 degrees on it is right to 0.001.
 */
static double student_t(double freedom)
{
	return 1.959964 +
	       (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom;
}

static double margin_of(const struct cpmu_estimate *sum)
{
	double slices = (double)sum->slices;
	double variance = sum->variance * (1 + PENDING_SLICES / slices);
	double odds = (double)(sum->enabled - sum->running) /
		      (double)sum->running;

	/* The rule of three: so many single events can all fall in gaps. */
	return fmax(student_t(slices - 1) * sqrt(variance), 3 * odds);
}

static void set_interval(struct cpmu_value *value, double margin)
{
	uint64_t whole = margin < 0x1p64 ? (uint64_t)ceil(margin) : UINT64_MAX;

	value->has_interval = true;
	value->high = add_saturating(value->count, whole);
	/* What was counted did happen. */
	value->low = value->count - value->raw > whole ? value->count - whole :
							 value->raw;
}

static void finish_scaled(const struct cpmu_estimate *sum,
			  struct cpmu_value *value)
{
	/* Unseen time is filled in at the rate of the rest. */
	value->count = cpmu_scale(sum->count, sum->enabled,
				  sum->enabled > sum->unseen ?
					  sum->enabled - sum->unseen :
					  sum->enabled);

	if ((double)sum->unseen > MAX_UNSEEN_SHARE * (double)sum->enabled)
		value->reason = "some CPUs or threads never had a counter";
	else if (sum->slices < MIN_SLICES)
		value->reason = "too few slices to judge the error";
	else
		set_interval(value, margin_of(sum) + (double)(value->count -
							      sum->count));
}

void cpmu_estimate_finish(const struct cpmu_estimate *sum,
			  struct cpmu_value *value)
{
	value->raw = sum->raw;
	value->time_enabled = sum->enabled;
	value->time_running = sum->running;
	value->has_count = sum->running > 0;
	value->has_interval = false;
	value->count = 0;
	value->low = 0;
	value->high = 0;
	value->reason = NULL;

	if (!sum->running) {
		value->status = CPMU_NOT_COUNTED;
		value->reason = sum->enabled ?
					"it never had a turn on a counter" :
					"the target did not run";
	} else if (sum->running == sum->enabled) {
		value->status = CPMU_EXACT;
		value->count = sum->count;
	} else {
		value->status = CPMU_ESTIMATED;
		finish_scaled(sum, value);
	}
}
