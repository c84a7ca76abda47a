// SPDX-License-Identifier: MIT
/* Regions as JSON and CSV: a row for each figure, named as in `cpmu stat --regions`. */
#include <inttypes.h>

#include "message.h"
#include "quote.h"
#include "region_report.h"

#define SCHEMA 1

struct row {
	const struct cpmu_report *report;
	const struct cpmu_region *region;
	const char *part;
	struct cpmu_figure figure;
	bool is_metric, first;
};

/* The figures from @from up to @to, and what to do with each one's row */
struct listing {
	size_t from, to;
	void (*put)(const struct row *);
};

static void put_part(const struct listing *listing, struct row *row,
		     const char *part, const struct cpmu_region_counts *counts)
{
	const struct cpmu_results *results = row->report->results;

	row->part = part;
	for (size_t i = listing->from; i < listing->to; i++) {
		row->figure = cpmu_figure_of(results, counts, i, false);
		row->is_metric = i >= results->nr_events;
		listing->put(row);
		row->first = false;
	}
}

static void put_rows(const struct cpmu_report *report, size_t from, size_t to,
		     void (*put)(const struct row *))
{
	const struct listing listing = { from, to, put };
	struct row row = { report, .first = true };

	for (size_t i = 0; i < report->results->nr_regions; i++) {
		const struct cpmu_region *total = report->results->regions[i];

		for (size_t j = 0;
		     (row.region = cpmu_report_row(report, total, j)); j++) {
			put_part(&listing, &row, "inclusive",
				 &row.region->inclusive);
			put_part(&listing, &row, "exclusive",
				 &row.region->exclusive);
		}
	}
}

static void put_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\": ", key);
	cpmu_put_json(out, text);
}

static void put_json_row(const struct row *row)
{
	const struct cpmu_figure *figure = &row->figure;
	const struct cpmu_region *region = row->region;
	FILE *out = row->report->out;

	fprintf(out, "%s{ \"name\": ", row->first ? "" : ", ");
	cpmu_put_json(out, figure->name);
	put_member(out, "status", cpmu_status_name(figure->status));
	fprintf(out, ", \"%s\": %s", row->is_metric ? "value" : "count",
		*figure->value ? figure->value : "null");
	if (*figure->low)
		fprintf(out, ", \"ci95\": [ %s, %s ]", figure->low,
			figure->high);
	else
		put_member(out, "ci95", NULL);
	put_member(out, "reason", figure->reason);
	put_member(out, "unit", figure->unit);
	put_member(out, "note", figure->note);
	fprintf(out, ", \"incomplete\": %s",
		figure->incomplete ? "true" : "false");
	if (region->thread) {
		fprintf(out, ", \"thread\": %d", region->thread);
		put_member(out, "comm", region->comm);
	}
	put_member(out, "region", region->name);
	put_member(out, "part", row->part);
	fprintf(out,
		", \"calls\": %" PRIu64 ", \"unended\": %" PRIu64
		", \"unmatched\": %" PRIu64 " }",
		region->calls, region->unended, region->unmatched);
}

void cpmu_report_json(const struct cpmu_report *report)
{
	const struct cpmu_results *results = report->results;
	FILE *out = report->out;

	fprintf(out, "{ \"schema\": %d", SCHEMA);
	put_member(out, "pmu", results->pmu);
	put_member(out, "reads", results->reads);
	put_member(out, "reads_reason", results->reads_reason);
	fputs(", \"warnings\": [ ", out);
	if (results->warning)
		cpmu_put_json(out, results->warning);
	fputs(" ], \"events\": [ ", out);
	put_rows(report, 0, results->nr_events, put_json_row);
	fputs(" ], \"metrics\": [ ", out);
	put_rows(report, results->nr_events,
		 results->nr_events + results->nr_metrics, put_json_row);
	fputs(" ] }\n", out);
}

static void put_field(FILE *out, const char *text)
{
	cpmu_put_csv(out, text);
	fputc(',', out);
}

static void put_csv_row(const struct row *row)
{
	const struct cpmu_results *results = row->report->results;
	const struct cpmu_figure *figure = &row->figure;
	const struct cpmu_region *region = row->region;
	FILE *out = row->report->out;
	char note[2048] = "";

	put_field(out, region->name);
	put_field(out, row->part);
	if (region->thread)
		fprintf(out, "%d", region->thread);
	fputc(',', out);
	put_field(out, region->comm);
	fprintf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s,", region->calls,
		region->unended, region->unmatched,
		row->is_metric ? "metric" : "event");
	put_field(out, figure->name);
	fprintf(out, "%s,", figure->value);
	put_field(out, figure->unit);
	fprintf(out, "%s,%s,%s,", cpmu_status_name(figure->status), figure->low,
		figure->high);
	put_field(out, figure->reason);
	cpmu_append(note, sizeof(note), "%s%s%s", figure->note ?: "",
		    figure->note && results->warning ? "; " : "",
		    results->warning ?: "");
	put_field(out, note);
	put_field(out, results->pmu);
	fprintf(out, "%s\n", results->reads);
}

void cpmu_report_csv(const struct cpmu_report *report)
{
	fputs("region,part,thread,comm,calls,unended,unmatched,kind,name,value,unit,"
	      "status,ci95_low,ci95_high,reason,note,pmu,reads\n",
	      report->out);
	put_rows(report, 0,
		 report->results->nr_events + report->results->nr_metrics,
		 put_csv_row);
}
