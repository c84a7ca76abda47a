// SPDX-License-Identifier: GPL-2.0-only
#include "spread.h"

#include <math.h>
#include <stdlib.h>

/*
 * An outlier is further from the median than this many median distances, which
 * for normal noise is 4 standard deviations.
 */
#define OUTLIER_DEVIATIONS 6

/* Nearer than this share, it would not matter however steady the others are. */
#define OUTLIER_SHARE 0.1

/* Chance alone moves a count of n by its root: 3 faults for 1 are no outlier. */
#define OUTLIER_ROOTS 4

struct sample {
	long double number;
	long double key; /* to sort by */
	unsigned int run;
	bool incomplete;
};

void samples_add(struct samples *samples, unsigned int run, long double number,
		 bool incomplete)
{
	if (samples->count == samples->allocated) {
		samples->allocated = 2 * samples->count + 1;
		samples->each = resized(samples->each, samples->allocated,
					sizeof(*samples->each));
	}
	samples->each[samples->count++] = (struct sample){
		.number = number, .run = run, .incomplete = incomplete
	};
}

void samples_free(struct samples *samples)
{
	free(samples->each);
}

static int compare(const void *a, const void *b)
{
	const struct sample *x = a, *y = b;

	return (x->key > y->key) - (x->key < y->key);
}

/* Leaves the samples sorted by it. */
static long double median_distance(struct samples *samples, long double from)
{
	struct sample *each = samples->each;
	long double low, high;

	for (size_t i = 0; i < samples->count; i++)
		each[i].key = fabsl(each[i].number - from);
	qsort(each, samples->count, sizeof(*each), compare);
	low = each[(samples->count - 1) / 2].key;
	high = each[samples->count / 2].key;
	return low + (high - low) / 2;
}

long double samples_median(struct samples *samples)
{
	return median_distance(samples, 0);
}

struct report_spread samples_spread(struct samples *samples, long double middle,
				    bool are_counts)
{
	struct report_spread spread = {
		.runs = samples->count,
		.min = INFINITY,
		.deviation = median_distance(samples, middle),
	};
	double limit = fmax(OUTLIER_DEVIATIONS * (double)spread.deviation,
			    OUTLIER_SHARE * (double)middle);

	if (are_counts)
		limit = fmax(limit, OUTLIER_ROOTS * sqrt((double)middle + 1));
	for (size_t i = 0; i < samples->count; i++) {
		const struct sample *sample = &samples->each[i];

		spread.min = fminl(spread.min, sample->number);
		spread.max = fmaxl(spread.max, sample->number);
		spread.incomplete += sample->incomplete;
		if (sample->key <= limit)
			continue;
		spread.outliers++;
		spread.farthest_run = sample->run + 1;
		spread.farthest = middle > 0 ? sample->number / middle - 1 :
					       INFINITY;
	}
	return spread;
}

struct report_usage usage_median(const struct report_usage *first, size_t count,
				 size_t stride)
{
	struct samples user = {}, system = {}, life = {}, peak = {};
	struct report_usage median = {};

	for (size_t i = 0; i < count; i++) {
		const struct report_usage *usage =
			(const void *)((const char *)first + i * stride);

		if (!usage->known)
			continue;
		median.known = true;
		median.peak_is_bound |= usage->peak_is_bound;
		samples_add(&user, i, usage->user_ns, false);
		samples_add(&system, i, usage->system_ns, false);
		samples_add(&life, i, usage->life_ns, false);
		samples_add(&peak, i, usage->peak_bytes, false);
	}
	if (median.known) {
		median.user_ns = (uint64_t)samples_median(&user);
		median.system_ns = (uint64_t)samples_median(&system);
		median.life_ns = (uint64_t)samples_median(&life);
		median.peak_bytes = (uint64_t)samples_median(&peak);
	}
	samples_free(&user);
	samples_free(&system);
	samples_free(&life);
	samples_free(&peak);
	return median;
}
