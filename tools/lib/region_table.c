// SPDX-License-Identifier: MIT
/* Regions as a table for people to read. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "message.h"
#include "quote.h"
#include "region_report.h"

#define CELL_WIDTH 18

static size_t nr_figures(const struct cpmu_results *results)
{
	return results->nr_events + results->nr_metrics;
}

static size_t label_length(const struct cpmu_figure *figure)
{
	return strlen(figure->name) +
	       (*figure->unit ? strlen(figure->unit) + strlen(" ()") : 0);
}

static size_t label_width(const struct cpmu_results *results,
			  const struct cpmu_region *region)
{
	size_t width = 0;

	for (size_t i = 0; i < nr_figures(results); i++) {
		struct cpmu_figure figure =
			cpmu_figure_of(results, &region->inclusive, i, true);

		width = MAX(width, label_length(&figure));
	}
	return width;
}

static void put_cell(FILE *out, const struct cpmu_figure *figure)
{
	const char *value = figure->value;
	size_t digits = strspn(value, "0123456789");
	char cell[2 * sizeof(figure->value)] = "";

	if (!*value)
		cpmu_append(cell, sizeof(cell), "%s",
			    cpmu_status_name(figure->status));
	else if (figure->status == CPMU_ESTIMATED)
		cpmu_append(cell, sizeof(cell), "~");
	for (size_t i = 0; value[i]; i++)
		cpmu_append(cell, sizeof(cell), "%s%c",
			    i && i < digits && (digits - i) % 3 == 0 ? "," : "",
			    value[i]);
	fprintf(out, " %*s", CELL_WIDTH - 1, cell);
}

static void spell_remark(char *text, size_t size,
			 const struct cpmu_figure *figure)
{
	if (*figure->low)
		snprintf(text, size, "from %s to %s", figure->low,
			 figure->high);
	else
		snprintf(text, size, "%s",
			 figure->reason ?: cpmu_status_name(figure->status));
}

static void put_line(const struct cpmu_report *report,
		     const struct cpmu_region *region, size_t number,
		     size_t width)
{
	struct cpmu_figure inclusive = cpmu_figure_of(report->results,
						      &region->inclusive,
						      number, true);
	struct cpmu_figure exclusive = cpmu_figure_of(report->results,
						      &region->exclusive,
						      number, true);
	char remark[1024], other[sizeof(remark)];
	FILE *out = report->out;

	put_cell(out, &inclusive);
	put_cell(out, &exclusive);
	fputs("  ", out);
	cpmu_put_printable(out, inclusive.name);
	if (*inclusive.unit)
		fprintf(out, " (%s)", inclusive.unit);
	fprintf(out, "%*s  ", (int)(width - label_length(&inclusive)), "");

	spell_remark(remark, sizeof(remark), &inclusive);
	spell_remark(other, sizeof(other), &exclusive);
	cpmu_put_printable(out, remark);
	if (strcmp(remark, other) != 0) {
		fputs("; exclusive: ", out);
		cpmu_put_printable(out, other);
	}
	fputc('\n', out);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void put_heading(FILE *out, const struct cpmu_region *region)
{
	fputc('\n', out);
	cpmu_put_printable(out, region->name);
	if (region->thread) {
		fputs(" in ", out);
		cpmu_put_printable(out, region->comm);
		fprintf(out, "-%d", region->thread);
	}
	fprintf(out, ": %" PRIu64 " call%s", region->calls,
		plural(region->calls));
	if (region->nr_threads > 1)
		fprintf(out, " in %zu threads", region->nr_threads);
	if (region->unended)
		fprintf(out, ", and %" PRIu64 " not ended", region->unended);
	if (region->unmatched)
		fprintf(out, "; %" PRIu64 " unmatched end%s", region->unmatched,
			plural(region->unmatched));
	fputc('\n', out);
}

/* Each figure's, from the first region that has one */
static void put_notes(const struct cpmu_report *report)
{
	const struct cpmu_results *results = report->results;
	const char *last = NULL;

	for (size_t i = 0; i < nr_figures(results); i++) {
		struct cpmu_figure figure = {};

		for (size_t j = 0; j < results->nr_regions && !figure.note; j++)
			figure = cpmu_figure_of(results,
						&results->regions[j]->inclusive,
						i, true);
		if (!figure.note)
			continue;
		/* Results keep each text once. */
		if (last && figure.note != last) {
			fputs(": ", report->out);
			cpmu_put_printable(report->out, last);
		}
		fputs(figure.note == last ? ", " : "\nNote on ", report->out);
		cpmu_put_printable(report->out, figure.name);
		last = figure.note;
	}
	if (last) {
		fputs(": ", report->out);
		cpmu_put_printable(report->out, last);
		fputc('\n', report->out);
	}
}

void cpmu_report_table(const struct cpmu_report *report)
{
	const struct cpmu_results *results = report->results;
	const struct cpmu_region *region;
	FILE *out = report->out;

	fprintf(out, "Regions (PMU: %s; reads: %s)\n", results->pmu,
		results->reads);
	if (results->reads_reason)
		fprintf(out, "Not read in user mode: %s\n",
			results->reads_reason);
	if (results->nr_regions)
		fprintf(out, "\n%*s%*s", CELL_WIDTH, "inclusive", CELL_WIDTH,
			"exclusive");
	else
		fputs("\nNo region was entered.\n", out);
	for (size_t i = 0; i < results->nr_regions; i++) {
		size_t width = label_width(results, results->regions[i]);

		for (size_t j = 0;
		     (region = cpmu_report_row(report, results->regions[i], j));
		     j++) {
			put_heading(out, region);
			for (size_t k = 0; k < nr_figures(results); k++)
				put_line(report, region, k, width);
		}
	}
	put_notes(report);
	if (results->warning)
		fprintf(out, "\nWarning: %s\n", results->warning);
}
