// SPDX-License-Identifier: MIT
#include "estimate.h"

#include <math.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"

/* With fewer slices, their variance says too little. */
#define MIN_SLICES 3

/*
 * Misses come in bursts, so the slices that an event saw usually understate its
 * variance. These were fitted to real programs: see docs/accuracy.md.
 */
#define LEAST_DEVIATION 0.4 /* in the counts of a mean slice and its gap */
#define BURST_FACTOR 1.25 /* what a very large margin gains */
#define BURST_MARGIN 0.06 /* the part of the count at which it gains half */
#define SKEW 0.4 /* what the upper side gains if nearly all time is missed */

/*
 * In place of LEAST_DEVIATION, for a metric's input. A burst that no slice saw is
 * mostly missing from all the inputs alike, and so moves a ratio far less.
 */
#define LEAST_INPUT_DEVIATION 0.07

/* While an event was blind, its rate is taken to be up to so many times the mean. */
#define BLIND_RATES 4
#define MAX_BLIND_SHARE 0.25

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

_Static_assert(CPMU_SKETCH_SUMS == CUSTOM_PMU_SKETCH_SUMS,
	       "it is the driver's");

/* By the root of the variance's factor */
static void add_sketch(struct cpmu_estimate *sum,
		       const struct cpmu_reading *reading)
{
	double share = (double)reading->running / (double)reading->enabled;
	double factor = sqrt(1 - share) / share /
			(1 << CUSTOM_PMU_SKETCH_SHIFT);

	for (int i = 0; i < CPMU_SKETCH_SUMS; i++)
		sum->sums[i] += factor * (double)(int64_t)reading->sums[i];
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
		add_sketch(sum, reading);
		sum->slices += reading->slices;
		sum->blind = add_saturating(sum->blind, reading->blind);
	}
	sum->raw = add_saturating(sum->raw, reading->raw);
	sum->count = add_saturating(sum->count, count);
	sum->enabled = add_saturating(sum->enabled, reading->enabled);
	sum->running = add_saturating(sum->running, running);
}

/*
 * The 97.5th percentile of Student's t, as a series in 1 / @freedom around the
 * normal distribution's. It is 3% low at 2 degrees, and 1% at 3.
 */
static double student_t(double freedom)
{
	return 1.959964 +
	       (2.372272 + (2.822499 + 2.555850 / freedom) / freedom) / freedom;
}

static uint64_t whole(double count)
{
	return count < 0x1p64 ? (uint64_t)ceil(count) : UINT64_MAX;
}

/* A large margin comes from a few bursts, and so is itself uncertain. */
static double margin_of(const struct cpmu_estimate *sum, double count,
			double missed, double deviation)
{
	double slices = (double)sum->slices;
	double least = deviation * missed * count / slices;
	double margin = student_t(slices - 1) *
			sqrt(sum->variance + least * least);

	if (!margin)
		return 0;
	return margin *
	       (1 + BURST_FACTOR * margin / (margin + BURST_MARGIN * count));
}

/* Sets the margins around @value's count, with @deviation as the least. */
static void find_margins(const struct cpmu_estimate *sum,
			 const struct cpmu_value *value, double deviation,
			 struct cpmu_sketch *margins)
{
	double count = (double)value->count, enabled = (double)sum->enabled;
	double missed = 1 - (double)sum->running / enabled;
	double margin = margin_of(sum, count, missed, deviation);
	double blind = count * (double)sum->blind / enabled;

	/* The rule of three: so many single events can all fall in gaps. */
	double unknown = 3 * missed / (1 - missed) +
			 (double)(value->count - sum->count);

	/* The more time was missed, the likelier that a burst was, and not seen. */
	double above = margin * (1 + SKEW * missed * missed * missed);

	/* A large error is a factor rather than a difference. */
	double below = margin ? margin * count / (count + margin) : 0;

	margins->up = above + unknown + (BLIND_RATES - 1) * blind;
	margins->down = below + unknown + blind;
	margins->apart = unknown + blind +
			 deviation * missed * count / (double)sum->slices;
}

static void set_interval(const struct cpmu_estimate *sum,
			 struct cpmu_value *value)
{
	struct cpmu_sketch own;
	uint64_t down;

	find_margins(sum, value, LEAST_DEVIATION, &own);
	down = whole(own.down);
	value->has_interval = true;
	value->high = add_saturating(value->count, whole(own.up));
	/* What was counted did happen. */
	value->low = value->count - value->raw > down ? value->count - down :
							value->raw;

	find_margins(sum, value, LEAST_INPUT_DEVIATION, &value->sketch);
	memcpy(value->sketch.sums, sum->sums, sizeof(sum->sums));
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
	else if ((double)sum->blind > MAX_BLIND_SHARE * (double)sum->enabled)
		value->reason = "it had no turn for a long part of the run";
	else if (sum->slices < MIN_SLICES)
		value->reason = "too few slices to judge the error";
	else
		set_interval(sum, value);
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
		if (sum->enabled)
			value->reason = "it never had a turn on a counter";
		else if (sum->raw)
			value->reason = "the kernel gave a count but no times";
		else
			value->reason = "the target did not run";
	} else if (sum->running == sum->enabled) {
		value->status = CPMU_EXACT;
		value->count = sum->count;
	} else {
		value->status = CPMU_ESTIMATED;
		finish_scaled(sum, value);
	}
}
