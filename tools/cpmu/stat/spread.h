/* SPDX-License-Identifier: GPL-2.0-only */
/* One number from each of several runs: their median, spread and outliers. */
#ifndef CPMU_SPREAD_H
#define CPMU_SPREAD_H

#include "../report/report.h"

/* It starts zeroed. To use it again, set @count to 0. */
struct samples {
	struct sample *each;
	size_t count, allocated;
};

/* @run is counted from 0. */
void samples_add(struct samples *samples, unsigned int run, long double number,
		 bool incomplete);
void samples_free(struct samples *samples);

/* These two need a sample, and change their order. */
long double samples_median(struct samples *samples);

/* The spread around @middle. Counts of rare events get more leeway. */
struct report_spread samples_spread(struct samples *samples, long double middle,
				    bool are_counts);

/* The medians of those that are known, of @count that are @stride bytes apart. */
struct report_usage usage_median(const struct report_usage *first, size_t count,
				 size_t stride);

#endif /* CPMU_SPREAD_H */
