// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "phrase.h"
#include "report.h"
#include "../text.h"

/* The first five follow perf's plainest form. New ones go at the end. */
enum column {
	COLUMN_VALUE,
	COLUMN_UNIT,
	COLUMN_NAME,
	COLUMN_TIME_RUNNING,
	COLUMN_PERCENT_RUNNING,
	COLUMN_STATUS,
	COLUMN_CI95_LOW,
	COLUMN_CI95_HIGH,
	COLUMN_RAW,
	COLUMN_TIME_ENABLED,
	COLUMN_KIND,
	COLUMN_TIME_NS,
	COLUMN_CPU,
	COLUMN_THREAD,
	COLUMN_COMM,
	COLUMN_CGROUP,
	COLUMN_FUNCTION,
	COLUMN_CALLS,
	COLUMN_UNRETURNED,
	COLUMN_PER_CALL,
	COLUMN_RUNS,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_DEVIATION,
	COLUMN_REASON,
	COLUMN_NOTE,
	/* Only with --regions */
	COLUMN_REGION,
	COLUMN_PART,
	COLUMN_UNENDED,
	COLUMN_UNMATCHED,
	COLUMN_READS,
	NR_COLUMNS,
};

static const char *const headings[NR_COLUMNS] = {
	[COLUMN_VALUE] = "value",
	[COLUMN_UNIT] = "unit",
	[COLUMN_NAME] = "name",
	[COLUMN_TIME_RUNNING] = "time_running",
	[COLUMN_PERCENT_RUNNING] = "percent_running",
	[COLUMN_STATUS] = "status",
	[COLUMN_CI95_LOW] = "ci95_low",
	[COLUMN_CI95_HIGH] = "ci95_high",
	[COLUMN_RAW] = "raw",
	[COLUMN_TIME_ENABLED] = "time_enabled",
	[COLUMN_KIND] = "kind",
	[COLUMN_TIME_NS] = "time_ns",
	[COLUMN_CPU] = "cpu",
	[COLUMN_THREAD] = "thread",
	[COLUMN_COMM] = "comm",
	[COLUMN_CGROUP] = "cgroup",
	[COLUMN_FUNCTION] = "function",
	[COLUMN_CALLS] = "calls",
	[COLUMN_UNRETURNED] = "unreturned",
	[COLUMN_PER_CALL] = "per_call",
	[COLUMN_RUNS] = "runs",
	[COLUMN_MIN] = "min",
	[COLUMN_MAX] = "max",
	[COLUMN_DEVIATION] = "deviation",
	[COLUMN_REASON] = "reason",
	[COLUMN_NOTE] = "note",
	[COLUMN_REGION] = "region",
	[COLUMN_PART] = "part",
	[COLUMN_UNENDED] = "unended",
	[COLUMN_UNMATCHED] = "unmatched",
	[COLUMN_READS] = "reads",
};

/* A cell that is NULL is empty. */
struct row {
	const char *cells[NR_COLUMNS];
	char numbers[NR_COLUMNS][TEXT_NUMBER_SIZE];
};

static void set_whole(struct row *row, enum column column, uint64_t number)
{
	snprintf(row->numbers[column], TEXT_NUMBER_SIZE, "%" PRIu64, number);
	row->cells[column] = row->numbers[column];
}

static void set_real(struct row *row, enum column column, double number)
{
	snprintf(row->numbers[column], TEXT_NUMBER_SIZE, "%.10g", number);
	row->cells[column] = row->numbers[column];
}

static void set_scope(struct row *row, const struct report_scope *scope)
{
	if (scope->has_cpu)
		set_whole(row, COLUMN_CPU, scope->cpu);
	if (scope->place)
		row->cells[COLUMN_CPU] = scope->place;
	if (scope->thread)
		set_whole(row, COLUMN_THREAD, scope->thread);
	row->cells[COLUMN_COMM] = scope->comm;
	row->cells[COLUMN_CGROUP] = scope->cgroup;
	row->cells[COLUMN_FUNCTION] = scope->function;
	if (scope->region) {
		row->cells[COLUMN_REGION] = scope->region;
		row->cells[COLUMN_PART] = report_part(scope);
		set_whole(row, COLUMN_CALLS, scope->calls);
		set_whole(row, COLUMN_UNENDED, scope->unreturned);
		set_whole(row, COLUMN_UNMATCHED, scope->unmatched);
	}
	if (scope->function) {
		set_whole(row, COLUMN_CALLS, scope->calls);
		set_whole(row, COLUMN_UNRETURNED, scope->unreturned);
	}
}

/* The columns are fixed, so what has none of its own goes into the note. */
static void add_note(struct row *row, const char *note)
{
	row->cells[COLUMN_NOTE] = phrase_join(row->cells[COLUMN_NOTE], note);
}

static void set_count(struct row *row, const struct report_count *count)
{
	const struct cpmu_value *value = &count->value;
	double mean;

	row->cells[COLUMN_KIND] = "event";
	row->cells[COLUMN_NAME] = value->name;
	row->cells[COLUMN_UNIT] = value->unit;
	row->cells[COLUMN_STATUS] = cpmu_status_name(value->status);
	row->cells[COLUMN_REASON] = value->reason;
	row->cells[COLUMN_NOTE] = value->note;
	set_whole(row, COLUMN_RAW, value->raw);
	set_whole(row, COLUMN_TIME_ENABLED, value->time_enabled);
	set_whole(row, COLUMN_TIME_RUNNING, value->time_running);
	if (value->time_enabled)
		set_real(row, COLUMN_PERCENT_RUNNING,
			 round(10000 * (double)value->time_running /
			       (double)value->time_enabled) /
				 100);
	if (value->has_count)
		set_whole(row, COLUMN_VALUE, value->count);
	if (value->has_interval) {
		set_whole(row, COLUMN_CI95_LOW, value->low);
		set_whole(row, COLUMN_CI95_HIGH, value->high);
	}
	if (report_per_call(count, &mean))
		set_real(row, COLUMN_PER_CALL, mean);
	if (count->spread.runs) {
		set_whole(row, COLUMN_RUNS, count->spread.runs);
		set_whole(row, COLUMN_MIN, (uint64_t)count->spread.min);
		set_whole(row, COLUMN_MAX, (uint64_t)count->spread.max);
		set_whole(row, COLUMN_DEVIATION,
			  (uint64_t)count->spread.deviation);
	}
	add_note(row, phrase_outliers(&count->spread));
	if (count->pass)
		add_note(row, phrase("pass %u", count->pass));
	set_scope(row, &count->scope);
}

static void add_share(struct row *row, const struct report_share *share)
{
	if (share->of_cycles)
		add_note(row, "of all cycles, not slots");
	if (share->alike)
		add_note(row, phrase("cannot be told from %s", share->alike));
	if (share->largest)
		add_note(row, "the largest");
	if (share->largest && share->next)
		add_note(row, phrase("next: -M %s", share->next));
}

static void set_metric(struct row *row, const struct report_metric *metric)
{
	row->cells[COLUMN_KIND] = "metric";
	row->cells[COLUMN_NAME] = metric->name;
	row->cells[COLUMN_UNIT] = metric->unit;
	row->cells[COLUMN_STATUS] = cpmu_status_name(metric->status);
	row->cells[COLUMN_REASON] = metric->reason;
	row->cells[COLUMN_NOTE] = metric->note;
	if (metric->has_value)
		set_real(row, COLUMN_VALUE, metric->value);
	if (metric->has_interval) {
		set_real(row, COLUMN_CI95_LOW, metric->low);
		set_real(row, COLUMN_CI95_HIGH, metric->high);
	}
	if (metric->spread.runs) {
		set_whole(row, COLUMN_RUNS, metric->spread.runs);
		set_real(row, COLUMN_MIN, (double)metric->spread.min);
		set_real(row, COLUMN_MAX, (double)metric->spread.max);
		set_real(row, COLUMN_DEVIATION,
			 (double)metric->spread.deviation);
	}
	add_note(row, phrase_outliers(&metric->spread));
	add_share(row, &metric->share);
	set_scope(row, &metric->scope);
}

static void put_cells(const struct report_output *output,
		      const struct report *report, const char *const *cells)
{
	int count = report->regions.reads ? NR_COLUMNS : COLUMN_REGION;

	for (int i = 0; i < count; i++) {
		if (cells[i])
			text_put_csv(output->file, cells[i], output->separator);
		fputs(i + 1 < count ? output->separator : "\n", output->file);
	}
}

void report_csv(const struct report_output *output, const struct report *report)
{
	if (!output->started && !(output->append && output->has_old))
		put_cells(output, report, headings);
	for (size_t i = 0; i < report->nr_counts + report->nr_metrics; i++) {
		struct row row = {};

		if (i < report->nr_counts)
			set_count(&row, &report->counts[i]);
		else
			set_metric(&row,
				   &report->metrics[i - report->nr_counts]);
		if (report->time_ns)
			set_whole(&row, COLUMN_TIME_NS, report->time_ns);
		if (output->mode)
			add_note(&row, phrase("in %s mode only", output->mode));
		add_note(&row, phrase_passes(&report->passes));
		for (size_t j = 0; j < report->nr_warnings; j++)
			add_note(&row, report->warnings[j]);
		if (output->pmu && strcmp(output->pmu, "custom_pmu") != 0)
			add_note(&row, phrase("PMU: %s", output->pmu));
		row.cells[COLUMN_READS] = report->regions.reads;
		put_cells(output, report, row.cells);
	}
}
