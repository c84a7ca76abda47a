/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Errors and spreads in words. Shares are rounded up, so that they never look
 * smaller than they are. The results are interned, or NULL for nothing to say.
 */
#ifndef CPMU_PHRASE_H
#define CPMU_PHRASE_H

#include "report.h"

const char *phrase(const char *format, ...) PRINTF_LIKE(1)
	__attribute__((returns_nonnull));
const char *vphrase(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* "FIRST; SECOND". Either may be NULL, and the other is then returned. */
const char *phrase_join(const char *first, const char *second);

/* "CPU3", "S0 (8 CPUs)", "redis-812", a cgroup or a function */
const char *phrase_scope(const struct report_scope *scope);

/* "± 2.1%", or "-2.1% +9.5%" if the sides are far from equal */
const char *phrase_interval(double value, double low, double high);

/* "runs vary by 0.27%", with what else is amiss in any of @runs */
const char *phrase_spread(const struct report_spread *spread, double median,
			  unsigned int runs);

/* "1 outlier: run 3, +250%" */
const char *phrase_outliers(const struct report_spread *spread);

/* "passes differ by 0.02% in instructions" */
const char *phrase_passes(const struct report_passes *passes);

#endif /* CPMU_PHRASE_H */
