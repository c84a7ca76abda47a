// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "phrase.h"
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
	const struct report_output *output;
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

static void append_real(struct row *row, enum column column, double number)
{
	char buffer[TEXT_NUMBER_SIZE];

	append(row, column, "%s", text_real(number, buffer));
}

static void append_scope(struct row *row, const struct report_scope *scope)
{
	append(row, COLUMN_SCOPE, "%s", phrase_scope(scope) ?: "");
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

static void append_remark(struct row *row, const char *remark)
{
	if (remark)
		append(row, COLUMN_REMARKS, "; %s", remark);
}

static void append_estimate(struct row *row, const struct cpmu_value *value)
{
	double share;

	append(row, COLUMN_REMARKS, "%s",
	       value->has_interval ?
		       phrase_interval((double)value->count, (double)value->low,
				       (double)value->high) :
		       value->reason);
	/* The times do not know of what an incomplete count has missed. */
	if (value->incomplete || value->time_running == value->time_enabled)
		return;
	share = (double)value->time_running / (double)value->time_enabled;
	append(row, COLUMN_REMARKS, " (counted %.*f%% of the time)",
	       share < 0.1 || share > 0.99, floor(1000 * share) / 10);
}

static void fill_count(struct row *row, const struct report_count *count,
		       const struct report *report)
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
	if (value->status == CPMU_ESTIMATED)
		append_estimate(row, value);
	append_remark(row, phrase_spread(&count->spread, (double)value->count,
					 report->runs));
	if (report->passes.count > 1)
		append_remark(row, phrase("pass %u", count->pass));
}

static void fill_metric(struct row *row, const struct report_metric *metric,
			unsigned int runs)
{
	append_scope(row, &metric->scope);
	append(row, COLUMN_NAME, "%s", metric->name);
	if (append_status(row, metric->status, metric->reason))
		return;
	append_real(row, COLUMN_VALUE, metric->value);
	append(row, COLUMN_UNIT, "%s", metric->unit);
	append(row, COLUMN_REMARKS, "%s",
	       metric->has_interval ?
		       phrase_interval(metric->value, metric->low,
				       metric->high) :
		       metric->reason);
	append_remark(row, phrase_spread(&metric->spread, metric->value, runs));
}

static const char *colour_of(enum cpmu_status status, bool incomplete)
{
	if (status == CPMU_EXACT)
		return NULL;
	return status == CPMU_ESTIMATED && !incomplete ? COLOUR_DOUBT :
							 COLOUR_BAD;
}

static void add_row(struct libscols_table *table, const struct report *report,
		    struct row *row, const char *colour)
{
	if (report->time_ns)
		append(row, COLUMN_TIME, "%.3f",
		       (double)report->time_ns / NS_PER_SECOND);
	report_ungroup(row->output, row->cells[COLUMN_VALUE]);
	report_ungroup(row->output, row->cells[COLUMN_PER_CALL]);
	table_add(table, (const char *const *)row->cells, colour);
	for (int i = 0; i < NR_COLUMNS; i++)
		free(row->cells[i]);
}

/* The first row of each function is led by its calls. */
static void add_calls(const struct report_output *output,
		      struct libscols_table *table, const struct report *report,
		      size_t index)
{
	const struct report_scope *scope = &report->counts[index].scope;
	char buffer[TEXT_NUMBER_SIZE];
	struct row row = { .output = output };

	if (!scope->function ||
	    (index && scope->thread == report->counts[index - 1].scope.thread &&
	     !strcmp(scope->function,
		     report->counts[index - 1].scope.function)))
		return;
	append_scope(&row, scope);
	append(&row, COLUMN_VALUE, "%s", text_grouped(scope->calls, buffer));
	append(&row, COLUMN_NAME, "calls");
	if (scope->unreturned)
		append(&row, COLUMN_REMARKS, "and %s that never returned",
		       text_grouped(scope->unreturned, buffer));
	add_row(table, report, &row, NULL);
}

static void add_region_calls(const struct report_output *output,
			     struct libscols_table *table,
			     const struct report *report, size_t index)
{
	const struct report_scope *scope = &report->counts[index].scope;
	const struct report_scope *last =
		&report->counts[index - !!index].scope;
	char buffer[TEXT_NUMBER_SIZE];
	struct row row = { .output = output };
	const char *remark = NULL;

	if (!scope->region || (index && scope->region == last->region &&
			       scope->thread == last->thread))
		return;
	if (scope->unreturned)
		remark = phrase("and %s that never ended",
				text_grouped(scope->unreturned, buffer));
	if (scope->unmatched)
		remark = phrase_join(remark,
				     phrase("unmatched ends: %s",
					    text_grouped(scope->unmatched,
							 buffer)));
	append_scope(&row, scope);
	append(&row, COLUMN_VALUE, "%s", text_grouped(scope->calls, buffer));
	append(&row, COLUMN_NAME, "calls");
	append(&row, COLUMN_REMARKS, "%s", remark ?: "");
	add_row(table, report, &row, NULL);
}

static void put_rows(const struct report_output *output,
		     const struct report *report)
{
	struct libscols_table *table = table_new(columns, NR_COLUMNS);
	bool apart = false;

	for (size_t i = 0; i < report->nr_counts; i++) {
		const struct cpmu_value *value = &report->counts[i].value;
		struct row row = { .output = output };

		add_calls(output, table, report, i);
		add_region_calls(output, table, report, i);
		if (report->counts[i].quiet)
			continue;
		fill_count(&row, &report->counts[i], report);
		add_row(table, report, &row,
			colour_of(value->status, value->incomplete));
	}
	for (size_t i = 0; i < report->nr_metrics; i++) {
		const struct report_metric *metric = &report->metrics[i];
		struct row row = { .output = output };

		if (metric->share.level)
			continue;
		if (!apart && !report->time_ns)
			add_row(table, report,
				&(struct row){ .output = output }, NULL);
		apart = true;
		fill_metric(&row, metric, report->runs);
		add_row(table, report, &row,
			colour_of(metric->status, metric->incomplete));
	}
	table_print(table, output->file);
}

/* With what a line of --metric-only has no room for */
static const char *long_note(const struct report_metric *metric,
			     unsigned int runs)
{
	const char *reason = *metric->reason ? metric->reason : NULL;
	const char *spread = metric->has_value ?
				     phrase_spread(&metric->spread,
						   metric->value, runs) :
				     NULL;

	if (spread && phrase_scope(&metric->scope))
		spread = phrase("%s: %s", phrase_scope(&metric->scope), spread);
	return phrase_join(phrase_join(reason, spread), metric->note);
}

static const char *note_of(const struct report_output *output,
			   const struct report *report, size_t row,
			   const char **name)
{
	const struct report_metric *metric;

	if (row < report->nr_counts) {
		*name = report->counts[row].value.name;
		return report->counts[row].quiet ?
			       NULL :
			       report->counts[row].value.note;
	}
	metric = &report->metrics[row - report->nr_counts];
	*name = metric->name;
	return output->metrics_only && !metric->share.level ?
		       long_note(metric, report->runs) :
		       metric->note;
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
		const char *name, *note = note_of(output, report, i, &name);
		void *named = NULL;

		if (!note || !first_time(&output->notes, note))
			continue;
		for (size_t j = i; j < nr_rows; j++) {
			const char *other = note_of(output, report, j, &name);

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

static void put_usage(FILE *out, const struct report *report)
{
	const struct report_usage *usage = &report->usage;
	double life = (double)usage->life_ns / NS_PER_SECOND;
	double user = (double)usage->user_ns / NS_PER_SECOND;
	double system = (double)usage->system_ns / NS_PER_SECOND;

	if (report->partial)
		fprintf(out, "\n  In all the command's %.6f seconds:\n", life);
	fprintf(out, "  %.6f seconds user\n", user);
	fprintf(out, "  %.6f seconds system\n", system);
	fprintf(out, "  %.2f CPUs used\n", (user + system) / life);
	fprintf(out, "  %.1f MiB peak memory%s\n",
		ceil((double)usage->peak_bytes * 10 / (1 << 20)) / 10,
		usage->peak_is_bound ? ", or less" : "");
}

static void put_summary(FILE *out, const struct report *report)
{
	const char *passes = phrase_passes(&report->passes);
	const char *elapsed = phrase("%.6f seconds elapsed%s%s",
				     (double)report->elapsed_ns / NS_PER_SECOND,
				     report->partial ? " while counting" : "",
				     report->passes.count > 1 ? " in a pass" :
								"");

	fprintf(out, "\n  %s\n",
		phrase_join(elapsed, phrase_spread(&report->elapsed_spread,
						   (double)report->elapsed_ns,
						   report->runs)));
	if (report->usage.known)
		put_usage(out, report);
	if (report->regions.reads) {
		text_put(out, "  Reads: %s",
			 phrase_join(report->regions.reads,
				     report->regions.reason));
		fputc('\n', out);
	}
	if (passes) {
		text_put(out, "  %s", passes);
		fputc('\n', out);
	}
	for (size_t i = 0; i < report->nr_warnings; i++) {
		text_put(out, "  Warning: %s", report->warnings[i]);
		fputc('\n', out);
	}
}

static bool has_rows(const struct report *report)
{
	for (size_t i = 0; i < report->nr_counts; i++) {
		if (!report->counts[i].quiet ||
		    report->counts[i].scope.function ||
		    report->counts[i].scope.region)
			return true;
	}
	return !report->nr_metrics;
}

void report_table(struct report_output *output, const struct report *report)
{
	FILE *out = output->file;

	if (!output->started) {
		fputc('\n', out);
		text_put(out, "Counts for %s", report->subject);
		if (output->mode)
			fprintf(out, ", in %s mode", output->mode);
		if (report->passes.count)
			fprintf(out, ", in %zu pass%s", report->passes.count,
				report->passes.count > 1 ? "es" : "");
		if (report->runs > 1)
			fprintf(out, ", the median of %u runs", report->runs);
		if (output->pmu)
			text_put(out, " (PMU: %s)", output->pmu);
		fputs(has_rows(report) ? ":\n\n" : ":\n", out);
	}
	if (output->metrics_only)
		report_metric_lines(output, report);
	else
		put_rows(output, report);
	report_trees(out, report);
	if (!report->time_ns)
		put_summary(out, report);
	put_notes(output, report);
	if (!report->time_ns)
		fputc('\n', out);
}
