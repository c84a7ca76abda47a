// SPDX-License-Identifier: GPL-2.0-only
/* The table of --metric-only: a column for each metric, and a line for each scope. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "phrase.h"
#include "report.h"
#include "../table.h"
#include "../text.h"

enum column {
	COLUMN_TIME,
	COLUMN_SCOPE,
	COLUMN_METRICS,
};

/* These widths keep the line of one interval under that of the last. */
#define TIME_WIDTH 8
#define METRIC_WIDTH 20

static size_t metrics_in_scope(const struct report *report)
{
	size_t count = 1;

	while (count < report->nr_metrics &&
	       report->metrics[count].name != report->metrics->name)
		count++;
	return count;
}

/* A share of a tree has no column. */
static const char *heading_of(const struct report_metric *metric)
{
	if (metric->share.level)
		return "";
	return *metric->unit ? phrase("%s (%s)", metric->name, metric->unit) :
			       metric->name;
}

static char *cell_of(const struct report_output *output,
		     const struct report_metric *metric)
{
	char buffer[TEXT_NUMBER_SIZE], *cell;
	const char *error = "", *sign = "";

	if (!metric->has_value)
		return formatted("%s", cpmu_status_name(metric->status));
	if (metric->has_interval)
		error = phrase_interval(metric->value, metric->low,
					metric->high);
	/* Only a table's last column can hold that sign in every locale. */
	if (!strncmp(error, "± ", strlen("± "))) {
		error += strlen("± ");
		sign = "+-";
	}
	cell = formatted("%s%s%s%s%s", metric->status == CPMU_EXACT ? "" : "~",
			 text_real(metric->value, buffer), *error ? " " : "",
			 sign, error);
	report_ungroup(output, cell);
	return cell;
}

static void add_line(const struct report_output *output,
		     struct libscols_table *table, const struct report *report,
		     const struct report_metric *metrics, size_t count)
{
	char **cells = zeroed(COLUMN_METRICS + count, sizeof(*cells));
	bool any = false;

	if (report->time_ns)
		cells[COLUMN_TIME] = formatted("%.3f", (double)report->time_ns /
							       NS_PER_SECOND);
	cells[COLUMN_SCOPE] = formatted("%s",
					phrase_scope(&metrics->scope) ?: "");
	for (size_t i = 0; i < count; i++) {
		if (metrics[i].share.level)
			continue;
		cells[COLUMN_METRICS + i] = cell_of(output, &metrics[i]);
		any = true;
	}
	if (any)
		table_add(table, (const char *const *)cells, NULL);
	for (size_t i = 0; i < COLUMN_METRICS + count; i++)
		free(cells[i]);
	free(cells);
}

void report_metric_lines(const struct report_output *output,
			 const struct report *report)
{
	size_t count = MIN(metrics_in_scope(report), report->nr_metrics);
	struct table_column *columns = zeroed(COLUMN_METRICS + count,
					      sizeof(*columns));
	const char **headings = zeroed(COLUMN_METRICS + count,
				       sizeof(*headings));
	struct libscols_table *table;
	bool any = false;

	columns[COLUMN_TIME] = (struct table_column){ TIME_WIDTH, true };
	for (size_t i = 0; i < count; i++) {
		const char *heading = heading_of(&report->metrics[i]);

		headings[COLUMN_METRICS + i] = heading;
		columns[COLUMN_METRICS + i] = (struct table_column){
			MAX(METRIC_WIDTH, (int)strlen(heading)), true
		};
		any |= *heading;
	}
	table = table_new(columns, COLUMN_METRICS + count);
	if (any && !output->started)
		table_add(table, headings, NULL);
	for (size_t i = 0; i < report->nr_metrics; i += count)
		add_line(output, table, report, &report->metrics[i], count);
	table_print(table, output->file);
	free(headings);
	free(columns);
}
