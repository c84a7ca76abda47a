// SPDX-License-Identifier: GPL-2.0-only
#include "record.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "../report/phrase.h"

/* Metrics of speed and of useful work. For all else, less is better. */
#define MORE_IS_BETTER \
	"@(ipc|ipc_rate|*flops|flops-per-cycle|*_ops_per_cycle|*_hit_ratio|not-stalled|retired_@(mips|fraction|rate)|retiring?(*fast?(-)path))?(:*)"

/* One run's number, as a series of its own */
static void take(struct series *series, struct series run, double value)
{
	if (!series->name)
		*series = (struct series){ .name = interned(run.name),
					   .unit = interned(run.unit),
					   .kind = run.kind };
	if (!run.reason && !(fabs(value) <= SERIES_MAX_VALUE))
		run.reason = "its value is too large";
	if (run.reason && !series->reason) {
		/* Leaving out just this run could tilt the rest. */
		series->reason = series->count ?
					 phrase("run %zu: %s",
						series->count + 1, run.reason) :
					 interned(run.reason);
		series->failed_run = series->count;
	}
	series->note = series->note ?: interned(run.note);
	series->estimated |= run.estimated;
	series->at_most |= run.at_most;
	series_add(series, value);
}

static void take_count(struct series *series, const struct cpmu_value *value)
{
	bool usable = value->has_count && !value->incomplete;

	take(series,
	     (struct series){ .name = value->name,
			      .unit = value->unit,
			      .note = value->note,
			      .kind = SERIES_EVENT,
			      .estimated = value->status == CPMU_ESTIMATED,
			      .reason = usable ? NULL : value->reason },
	     (double)value->count);
}

static void take_metric(struct series *series,
			const struct report_metric *metric)
{
	bool usable = metric->has_value && !metric->incomplete;

	take(series,
	     (struct series){ .name = metric->name,
			      .unit = metric->unit,
			      .note = metric->note,
			      .kind = SERIES_METRIC,
			      .estimated = metric->status == CPMU_ESTIMATED,
			      .reason = usable ? NULL : metric->reason },
	     metric->value);
}

static void take_resources(struct series series[2], const struct report *report)
{
	take(&series[0],
	     (struct series){ .name = SERIES_ELAPSED,
			      .unit = "ns",
			      .kind = SERIES_RESOURCE },
	     (double)report->elapsed_ns);
	take(&series[1],
	     (struct series){ .name = SERIES_MEMORY,
			      .unit = "bytes",
			      .kind = SERIES_RESOURCE,
			      .at_most = report->usage.peak_is_bound },
	     (double)report->usage.peak_bytes);
}

void record_run(struct subject *subject, const struct plan *plan,
		const struct report *report)
{
	/* Each row widens the others' intervals, so inputs get none. */
	size_t nr_events = report->nr_counts - plan->nr_inputs;
	struct series *series;

	if (!subject->series) {
		subject->nr_series = nr_events + report->nr_metrics + 2;
		subject->series = zeroed(subject->nr_series, sizeof(*series));
	}
	series = subject->series;
	for (size_t i = 0; i < nr_events; i++)
		take_count(series++, &report->counts[i].value);
	for (size_t i = 0; i < report->nr_metrics; i++)
		take_metric(series++, &report->metrics[i]);
	take_resources(series, report);
}

void record_keep(struct subject *subject, size_t runs)
{
	for (size_t i = 0; i < subject->nr_series; i++) {
		struct series *series = &subject->series[i];

		series->count = runs;
		if (series->failed_run >= runs)
			series->reason = NULL;
		if (!runs)
			series->estimated = series->at_most = false;
	}
}

static void require_series(const struct subject *subject, const char *option,
			   const char *name)
{
	for (size_t i = 0; i < subject->nr_series; i++) {
		if (series_is(&subject->series[i], name))
			return;
	}
	die("%s names '%s', which is not measured: add it with -e or -M",
	    option, name);
}

static struct change_rules rules_for(const struct series *series,
				     const struct compare_options *options)
{
	struct change_rules rules = {
		.tolerance = options->tolerance,
		.more_is_better = series->kind == SERIES_METRIC &&
				  !fnmatch(MORE_IS_BETTER, series->name,
					   FNM_EXTMATCH | FNM_CASEFOLD),
	};

	for (size_t i = 0; i < options->nr_more_is_better; i++)
		rules.more_is_better |= series_is(series,
						  options->more_is_better[i]);
	for (size_t i = 0; i < options->nr_limits; i++) {
		if (series_is(series, options->limits[i].name) &&
		    (!rules.has_limit ||
		     options->limits[i].share < rules.limit)) {
			rules.has_limit = true;
			rules.limit = options->limits[i].share;
		}
	}
	return rules;
}

static const struct series *namesake(const struct subject *subject,
				     const struct series *series)
{
	for (size_t i = 0; i < subject->nr_series; i++) {
		const struct series *other = &subject->series[i];

		if (other->kind == series->kind &&
		    !strcmp(other->unit, series->unit) &&
		    !strcasecmp(other->name, series->name))
			return other;
	}
	return NULL;
}

void record_match(struct subject *subject, bool paired,
		  const struct compare_options *options)
{
	for (size_t i = 0; i < options->nr_limits; i++)
		require_series(subject, "--fail-above",
			       options->limits[i].name);
	for (size_t i = 0; i < options->nr_more_is_better; i++)
		require_series(subject, "--more-is-better",
			       options->more_is_better[i]);
	subject->changes = zeroed(subject->nr_series,
				  sizeof(*subject->changes));
	for (size_t i = 0; i < subject->nr_series; i++)
		subject->changes[i] = (struct change){
			.rules = rules_for(&subject->series[i], options),
			.before = paired ? &subject->reference->series[i] :
					   namesake(subject->reference,
						    &subject->series[i]),
		};
}
