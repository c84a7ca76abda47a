// SPDX-License-Identifier: GPL-2.0-only
/* What a comparison has to say besides its rows. */
#include <math.h>
#include <string.h>

#include "../report/phrase.h"
#include "../stat/spread.h"
#include "comparison.h"

struct report_spread comparison_spread(const struct series *series)
{
	struct report_spread spread = {};
	struct samples samples = {};
	double median;

	if (!series_median(series, &median))
		return spread;
	/* An outlier is off by a share of the median, so that must be positive. */
	for (size_t i = 0; i < series->count; i++)
		samples_add(&samples, i,
			    copysign(1, median) * series->values[i], false);
	spread = samples_spread(&samples, fabs(median),
				series->kind != SERIES_METRIC);
	samples_free(&samples);
	return spread;
}

static void warn(struct comparison *comparison, const char *sentence)
{
	append_text(&comparison->warnings, &comparison->nr_warnings,
		    (char *)sentence);
}

static void review_part(struct comparison *comparison, const char *part,
			const char *then, const char *now)
{
	if (then && strcmp(then, now) != 0)
		warn(comparison,
		     phrase("the baseline is from another %s: %s, not %s", part,
			    then, now));
}

static void review_baseline(struct comparison *comparison)
{
	const struct setting *then = &comparison->baseline.setting;
	const struct setting *now = &comparison->setting;

	if (!then->cpu)
		warn(comparison,
		     "the baseline does not say which CPU it is from");
	review_part(comparison, "CPU", then->cpu, now->cpu);
	review_part(comparison, "PMU", then->pmu, now->pmu);
	if (then->no_aslr != now->no_aslr)
		warn(comparison, phrase("the baseline was made %s --no-aslr",
					then->no_aslr ? "with" : "without"));
	if (comparison->baseline.had_failures)
		warn(comparison, "some of the baseline's runs had failed");
}

static void review_gates(struct comparison *comparison,
			 const struct subject *subject)
{
	for (size_t i = 0; subject->changes && i < subject->nr_series; i++) {
		const struct change *change = &subject->changes[i];
		const char *claim =
			phrase("'%s' is worse by more than %g%% in %s",
			       subject->command, 100 * change->rules.limit,
			       subject->series[i].name);

		if (change->gate == GATE_FAILED)
			append_text(&comparison->failures,
				    &comparison->nr_failures, (char *)claim);
		else if (change->gate == GATE_UNDECIDED)
			warn(comparison,
			     phrase("cannot tell whether %s", claim));
	}
}

void comparison_review(struct comparison *comparison, bool input_ran_dry)
{
	if (comparison->baseline.path)
		review_baseline(comparison);
	if (input_ran_dry)
		warn(comparison,
		     "standard input is a pipe, and ran dry: redirect it from a file, which is rewound for each run");
	for (size_t i = 0; i < comparison->study.nr_subjects; i++)
		review_gates(comparison, &comparison->study.subjects[i]);
}
