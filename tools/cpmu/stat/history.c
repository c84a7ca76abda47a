// SPDX-License-Identifier: GPL-2.0-only
#include "history.h"

#include <stdlib.h>
#include <string.h>

#include "../report/phrase.h"
#include "spread.h"
#include "../util.h"

struct past_metric {
	bool has_value, incomplete;
	double value;
};

struct past_run {
	struct report report;
	/* In place of the report's, which are large */
	struct past_metric *metrics;
};

/* The numbers of a row. Taking each one's median keeps them in their order. */
static const size_t number_offsets[] = {
	offsetof(struct report_count, value.raw),
	offsetof(struct report_count, value.low),
	offsetof(struct report_count, value.high),
	offsetof(struct report_count, value.time_enabled),
	offsetof(struct report_count, value.time_running),
	offsetof(struct report_count, scope.calls),
	offsetof(struct report_count, scope.unreturned),
	offsetof(struct report_count, value.count),
};

static void *copy_of(const void *array, size_t count, size_t size)
{
	return count ? memcpy(zeroed(count, size), array, count * size) : NULL;
}

void history_add(struct history *history, const struct report *report)
{
	struct past_run run = { .report = *report };
	struct report *copy = &run.report;

	copy->counts = zeroed(copy->nr_counts, sizeof(*copy->counts));
	for (size_t i = 0; i < copy->nr_counts; i++) {
		struct report_count *row = &copy->counts[i];

		*row = report_keep(&report->counts[i]);
		if (row->value.status == CPMU_EXACT) {
			row->value.low = row->value.count;
			row->value.high = row->value.count;
		}
	}
	copy->passes.each = copy_of(copy->passes.each, copy->passes.count,
				    sizeof(*copy->passes.each));
	copy->metrics = NULL;
	run.metrics = zeroed(copy->nr_metrics, sizeof(*run.metrics));
	for (size_t i = 0; i < copy->nr_metrics; i++) {
		const struct report_metric *metric = &report->metrics[i];

		run.metrics[i] = (struct past_metric){ metric->has_value,
						       metric->incomplete,
						       metric->value };
	}
	history->past = resized(history->past, history->runs + 1, sizeof(run));
	history->past[history->runs++] = run;
}

static uint64_t *number_at(struct report_count *row, size_t offset)
{
	return (uint64_t *)((char *)row + offset);
}

/* How little a row can be trusted; the median gets its worst run's status. */
static int doubt(const struct cpmu_value *value)
{
	if (value->status == CPMU_EXACT)
		return 0;
	if (value->incomplete)
		return 3;
	return value->has_interval ? 1 : 2;
}

static struct report_count *row_of(const struct history *history,
				   unsigned int run, size_t index)
{
	return &history->past[run].report.counts[index];
}

static struct report_count worst_row(const struct history *history,
				     size_t index)
{
	const struct report_count *worst = row_of(history, 0, index);

	for (unsigned int run = 1; run < history->runs; run++) {
		const struct report_count *row = row_of(history, run, index);

		if (row->value.has_count &&
		    (!worst->value.has_count ||
		     doubt(&row->value) > doubt(&worst->value)))
			worst = row;
	}
	return *worst;
}

static void gather(const struct history *history, size_t index, size_t offset,
		   struct samples *samples)
{
	samples->count = 0;
	for (unsigned int run = 0; run < history->runs; run++) {
		struct report_count *row = row_of(history, run, index);

		if (row->value.has_count)
			samples_add(samples, run, *number_at(row, offset),
				    row->value.incomplete);
	}
}

static struct report_count median_row(const struct history *history,
				      size_t index, struct samples *samples)
{
	struct report_count result = worst_row(history, index);

	if (!result.value.has_count)
		return result;
	for (size_t i = 0; i < ARRAY_SIZE(number_offsets); i++) {
		gather(history, index, number_offsets[i], samples);
		*number_at(&result, number_offsets[i]) =
			(uint64_t)samples_median(samples);
	}

	/* The counts came last. */
	result.spread = samples_spread(samples, result.value.count, true);
	if (result.value.incomplete)
		result.value.reason =
			phrase("%s (in %u of %u runs)", result.value.reason,
			       result.spread.incomplete, history->runs);
	return result;
}

static struct report_pass median_pass(const struct history *history,
				      size_t index, struct samples *samples)
{
	struct report_pass result = history->past[0].report.passes.each[index];

	samples->count = 0;
	for (unsigned int run = 0; run < history->runs; run++) {
		const struct report_pass *pass =
			&history->past[run].report.passes.each[index];

		samples_add(samples, run, pass->elapsed_ns, false);
		if (pass->status)
			result.status = pass->status;
	}
	result.elapsed_ns = (uint64_t)samples_median(samples);

	samples->count = 0;
	for (unsigned int run = 0; run < history->runs; run++) {
		const struct report_pass *pass =
			&history->past[run].report.passes.each[index];

		if (pass->has_instructions)
			samples_add(samples, run, pass->instructions, false);
	}
	result.has_instructions = samples->count;
	if (samples->count)
		result.instructions = (uint64_t)samples_median(samples);
	return result;
}

static void report_failures(const struct history *history,
			    struct report *result)
{
	unsigned int first = 0;

	for (unsigned int run = history->runs; run--;) {
		if (history->past[run].report.status) {
			result->failed_runs++;
			first = run;
		}
	}
	if (result->failed_runs)
		report_warn(
			result,
			"%u of %u runs failed, starting with run %u (status %d); the medians include them",
			result->failed_runs, history->runs, first + 1,
			history->past[first].report.status);
}

struct report history_median(const struct history *history)
{
	struct report result = history->past[0].report;
	struct samples samples = {};

	result.runs = history->runs;
	result.nr_metrics = 0;
	result.counts = zeroed(result.nr_counts, sizeof(*result.counts));
	for (size_t i = 0; i < result.nr_counts; i++)
		result.counts[i] = median_row(history, i, &samples);
	result.passes.each = copy_of(result.passes.each, result.passes.count,
				     sizeof(*result.passes.each));
	for (size_t i = 0; i < result.passes.count; i++)
		result.passes.each[i] = median_pass(history, i, &samples);

	samples.count = 0;
	for (unsigned int run = 0; run < history->runs; run++)
		samples_add(&samples, run, history->past[run].report.elapsed_ns,
			    false);
	result.elapsed_ns = (uint64_t)samples_median(&samples);
	result.elapsed_spread = samples_spread(&samples, result.elapsed_ns,
					       true);
	result.usage = usage_median(&history->past->report.usage, history->runs,
				    sizeof(*history->past));
	report_failures(history, &result);
	samples_free(&samples);
	return result;
}

void history_spread_metrics(const struct history *history,
			    struct report *report)
{
	struct samples samples = {};

	for (size_t i = 0; i < report->nr_metrics; i++) {
		struct report_metric *metric = &report->metrics[i];

		samples.count = 0;
		for (unsigned int run = 0; run < history->runs; run++) {
			const struct past_metric *past =
				&history->past[run].metrics[i];

			if (past->has_value)
				samples_add(&samples, run, past->value,
					    past->incomplete);
		}
		if (metric->has_value && samples.count)
			metric->spread = samples_spread(&samples, metric->value,
							false);
	}
	samples_free(&samples);
}

void history_free(struct history *history)
{
	for (unsigned int run = 0; run < history->runs; run++) {
		free(history->past[run].report.counts);
		free(history->past[run].report.passes.each);
		free(history->past[run].metrics);
	}
	free(history->past);
}
