// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "../table.h"
#include "../text.h"
#include "../util.h"

enum column {
	COLUMN_TIME,
	COLUMN_SCOPE,
	COLUMN_VALUE,
	COLUMN_UNIT,
	COLUMN_NAME,
	COLUMN_PER_CALL,
	COLUMN_REMARKS,
	NR_COLUMNS,
};

/* These widths keep the rows of one interval under those of the last. */
static const struct table_column columns[NR_COLUMNS] = {
	[COLUMN_TIME] = { .width = 8, .right = true },
	[COLUMN_VALUE] = { .width = 16, .right = true },
	[COLUMN_PER_CALL] = { .right = true },
};

struct row {
	char *cells[NR_COLUMNS];
};

static PRINTF_LIKE(3) void append(struct row *row, enum column column,
				  const char *format, ...)
{
	char *old = row->cells[column], *text;
	va_list arguments;

	va_start(arguments, format);
	text = vformatted(format, arguments);
	va_end(arguments);
	row->cells[column] = formatted("%s%s", old ? old : "", text);
	free(text);
	free(old);
}

/* 1234.5 as "1,234.50", and small numbers to three digits that matter. */
static void append_real(struct row *row, enum column column, double number)
{
	char buffer[TEXT_NUMBER_SIZE];
	double hundredths = round(number * 100);

	if ((number > 0 && number < 1) || hundredths >= 0x1p63)
		append(row, column, "%#.3g", number);
	else
		append(row, column, "%s.%02d",
		       text_grouped((uint64_t)hundredths / 100, buffer),
		       (int)((uint64_t)hundredths % 100));
}

/* Rounded up, so that an error never looks smaller than it is. */
static void append_share(struct row *row, double part, double total)
{
	static const double steps[] = { 1, 0.1, 0.01 };
	double percent = 100 * part / total;
	int decimals = (percent < 10) + (percent < 1);
	double step = steps[decimals];

	append(row, COLUMN_REMARKS, "%.*f%%", decimals,
	       fabs(ceil(percent / step - 1e-6)) * step);
}

static void append_interval(struct row *row, double value, double low,
			    double high)
{
	if (value > 0) {
		append(row, COLUMN_REMARKS, "± ");
		append_share(row, fmax(high - value, value - low), value);
	} else if (high > 0) {
		append(row, COLUMN_REMARKS, "up to %.3g", high);
	} else {
		append(row, COLUMN_REMARKS, "none seen");
	}
}

static void append_scope(struct row *row, const struct report_scope *scope)
{
	if (scope->has_cpu)
		append(row, COLUMN_SCOPE, "CPU%d%s", scope->cpu,
		       scope->cgroup ? " " : "");
	if (scope->thread)
		append(row, COLUMN_SCOPE, "%s-%d", scope->comm, scope->thread);
	if (scope->cgroup)
		append(row, COLUMN_SCOPE, "%s", scope->cgroup);
	if (scope->function)
		append(row, COLUMN_SCOPE, "%s", scope->function);
}

/* Starts the value with "~" if it is an estimate; true if it is absent. */
static bool append_status(struct row *row, enum cpmu_status status,
			  const char *reason)
{
	if (status == CPMU_EXACT) {
		append(row, COLUMN_REMARKS, "exact");
	} else if (status == CPMU_ESTIMATED) {
		append(row, COLUMN_VALUE, "~");
	} else {
		append(row, COLUMN_VALUE, "%s", cpmu_status_name(status));
		append(row, COLUMN_REMARKS, "%s", reason);
		return true;
	}
	return false;
}

static void append_spread(struct row *row, const struct report_count *count,
			  unsigned int runs)
{
	const struct report_spread *spread = &count->spread;

	if (spread->min == spread->max) {
		append(row, COLUMN_REMARKS, "; the same in all runs");
	} else if (!spread->deviation || !count->value.count) {
		append(row, COLUMN_REMARKS, "; the same in most runs");
	} else {
		append(row, COLUMN_REMARKS, "; runs vary by ");
		append_share(row, (double)spread->deviation,
			     (double)count->value.count);
	}
	if (spread->runs < runs)
		append(row, COLUMN_REMARKS, "; counted in only %u",
		       spread->runs);
}

static void fill_count(struct row *row, const struct report_count *count,
		       unsigned int runs)
{
	const struct cpmu_value *value = &count->value;
	char buffer[TEXT_NUMBER_SIZE];
	double mean;

	append_scope(row, &count->scope);
	append(row, COLUMN_NAME, "%s", value->name);
	if (append_status(row, value->status, value->reason))
		return;

	if (!strcmp(value->unit, "ns")) {
		append_real(row, COLUMN_VALUE,
			    (double)value->count / NS_PER_MS);
		append(row, COLUMN_UNIT, "ms");
	} else {
		append(row, COLUMN_VALUE, "%s",
		       text_grouped(value->count, buffer));
	}
	if (report_per_call(count, &mean)) {
		append_real(row, COLUMN_PER_CALL, mean);
		append(row, COLUMN_PER_CALL, "%s%s a call",
		       *value->unit ? " " : "", value->unit);
	}
	if (value->status == CPMU_ESTIMATED) {
		double share = (double)value->time_running /
			       (double)value->time_enabled;

		if (value->has_interval)
			append_interval(row, (double)value->count,
					(double)value->low,
					(double)value->high);
		else
			append(row, COLUMN_REMARKS, "%s", value->reason);
		append(row, COLUMN_REMARKS, " (counted %.*f%% of the time)",
		       share < 0.1 || share > 0.99, floor(1000 * share) / 10);
	}
	if (runs > 1)
		append_spread(row, count, runs);
}

static void fill_metric(struct row *row, const struct report_metric *metric)
{
	append_scope(row, &metric->scope);
	append(row, COLUMN_NAME, "%s", metric->name);
	if (append_status(row, metric->status, metric->reason))
		return;
	append_real(row, COLUMN_VALUE, metric->value);
	append(row, COLUMN_UNIT, "%s", metric->unit);
	if (metric->has_interval)
		append_interval(row, metric->value, metric->low, metric->high);
	else
		append(row, COLUMN_REMARKS, "%s", metric->reason);
}

static void add_row(struct libscols_table *table, const struct report *report,
		    struct row *row, enum cpmu_status status)
{
	static const char *const colours[] = {
		[CPMU_ESTIMATED] = COLOUR_DOUBT,
		[CPMU_NOT_COUNTED] = COLOUR_BAD,
		[CPMU_NOT_SUPPORTED] = COLOUR_BAD,
	};

	if (report->time_ns)
		append(row, COLUMN_TIME, "%.3f",
		       (double)report->time_ns / NS_PER_SECOND);
	table_add(table, (const char *const *)row->cells, colours[status]);
	for (int i = 0; i < NR_COLUMNS; i++)
		free(row->cells[i]);
}

/* The first row of each function is led by its calls. */
static void add_calls(struct libscols_table *table, const struct report *report,
		      size_t index)
{
	const struct report_scope *scope = &report->counts[index].scope;
	char buffer[TEXT_NUMBER_SIZE];
	struct row row = {};

	if (!scope->function ||
	    (index && !strcmp(scope->function,
			      report->counts[index - 1].scope.function)))
		return;
	append_scope(&row, scope);
	append(&row, COLUMN_VALUE, "%s", text_grouped(scope->calls, buffer));
	append(&row, COLUMN_NAME, "calls");
	if (scope->unreturned)
		append(&row, COLUMN_REMARKS, "and %s that never returned",
		       text_grouped(scope->unreturned, buffer));
	add_row(table, report, &row, CPMU_EXACT);
}

static void put_rows(FILE *out, const struct report *report)
{
	struct libscols_table *table = table_new(columns, NR_COLUMNS);

	for (size_t i = 0; i < report->nr_counts; i++) {
		struct row row = {};

		add_calls(table, report, i);
		fill_count(&row, &report->counts[i], report->runs);
		add_row(table, report, &row, report->counts[i].value.status);
	}
	if (report->nr_metrics && !report->time_ns)
		add_row(table, report, &(struct row){}, CPMU_EXACT);
	for (size_t i = 0; i < report->nr_metrics; i++) {
		struct row row = {};

		fill_metric(&row, &report->metrics[i]);
		add_row(table, report, &row, report->metrics[i].status);
	}
	table_print(table, out);
}

static const char *note_of(const struct report *report, size_t row,
			   const char **name)
{
	if (row < report->nr_counts) {
		*name = report->counts[row].value.name;
		return report->counts[row].value.note;
	}
	*name = report->metrics[row - report->nr_counts].name;
	return report->metrics[row - report->nr_counts].note;
}

/* Whether @text is new to @tree, which then has a copy. */
static bool first_time(void **tree, const char *text)
{
	if (tfind(text, tree, compare_texts))
		return false;
	checked(tsearch(formatted("%s", text), tree, compare_texts));
	return true;
}

/* Each note comes once, after the names of the rows that have it. */
static void put_notes(struct report_output *output, const struct report *report)
{
	size_t nr_rows = report->nr_counts + report->nr_metrics;

	for (size_t i = 0; i < nr_rows; i++) {
		const char *name, *note = note_of(report, i, &name);
		void *named = NULL;

		if (!note || !first_time(&output->notes, note))
			continue;
		for (size_t j = i; j < nr_rows; j++) {
			const char *other = note_of(report, j, &name);

			if (other && !strcmp(other, note) &&
			    first_time(&named, name))
				text_put(output->file, "%s%s",
					 j == i ? "  Note on " : ", ", name);
		}
		tdestroy(named, free);
		fputs(":\n", output->file);
		text_put(output->file, "    %s", note);
		fputc('\n', output->file);
	}
}

void report_table(struct report_output *output, const struct report *report)
{
	FILE *out = output->file;

	if (!output->started) {
		fputc('\n', out);
		text_put(out, "Counts for %s", report->subject);
		if (report->runs > 1)
			fprintf(out, ", the median of %u runs", report->runs);
		fputs(":\n\n", out);
	}
	put_rows(out, report);
	if (!report->time_ns)
		fprintf(out, "\n  %.6f seconds elapsed\n",
			(double)report->elapsed_ns / NS_PER_SECOND);
	put_notes(output, report);
	if (!report->time_ns)
		fputc('\n', out);
}
