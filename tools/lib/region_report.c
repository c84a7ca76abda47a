// SPDX-License-Identifier: MIT
#include "region_report.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

#include "message.h"

#define FORMATS (CPMU_REPORT_JSON | CPMU_REPORT_CSV)

static struct cpmu_figure figure_of_count(const struct cpmu_value *value)
{
	struct cpmu_figure figure = { .name = value->name,
				      .unit = value->unit,
				      .reason = value->reason,
				      .note = value->note,
				      .status = value->status,
				      .incomplete = value->incomplete };
	size_t size = sizeof(figure.value);

	if (value->has_count)
		snprintf(figure.value, size, "%" PRIu64, value->count);
	if (value->has_interval) {
		snprintf(figure.low, size, "%" PRIu64, value->low);
		snprintf(figure.high, size, "%" PRIu64, value->high);
	}
	return figure;
}

/* Ten digits are more than any ratio of counts deserves. */
static void spell(char *text, size_t size, double number, bool rounded)
{
	if (!rounded)
		snprintf(text, size, "%.10g", number);
	else if (fabs(number) >= 1 && fabs(number) < 1e15)
		snprintf(text, size, "%.2f", number);
	else
		snprintf(text, size, "%#.3g", number);
}

static struct cpmu_figure figure_of_metric(const struct cpmu_metric *metric,
					   bool rounded)
{
	struct cpmu_figure figure = { .name = metric->name,
				      .unit = metric->unit,
				      .reason = metric->reason,
				      .note = metric->note,
				      .status = metric->status,
				      .incomplete = metric->incomplete };
	size_t size = sizeof(figure.value);

	if (metric->has_value)
		spell(figure.value, size, metric->value, rounded);
	if (metric->has_interval) {
		spell(figure.low, size, metric->low, rounded);
		spell(figure.high, size, metric->high, rounded);
	}
	return figure;
}

struct cpmu_figure cpmu_figure_of(const struct cpmu_results *results,
				  const struct cpmu_region_counts *counts,
				  size_t number, bool rounded)
{
	if (number < results->nr_events)
		return figure_of_count(counts->values[number]);
	return figure_of_metric(counts->metrics[number - results->nr_events],
				rounded);
}

const struct cpmu_region *cpmu_report_row(const struct cpmu_report *report,
					  const struct cpmu_region *total,
					  size_t number)
{
	if (!number)
		return total;
	return report->threads && number <= total->nr_threads ?
		       total->threads[number - 1] :
		       NULL;
}

static int write_report(const struct cpmu_report *report, unsigned int flags,
			struct cpmu_error *error)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), programs;

	if (!plain)
		return cpmu_fail_memory(error);
	programs = uselocale(plain);
	if (flags & CPMU_REPORT_JSON)
		cpmu_report_json(report);
	else if (flags & CPMU_REPORT_CSV)
		cpmu_report_csv(report);
	else
		cpmu_report_table(report);
	uselocale(programs);
	freelocale(plain);
	if (fflush(report->out) || ferror(report->out))
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot write the report: %m");
	return 0;
}

int cpmu_profile_report(struct cpmu_profile *profile, FILE *out,
			unsigned int flags, struct cpmu_error *error)
{
	struct cpmu_report report = { out,
				      .threads = flags & CPMU_REPORT_THREADS };
	int ret;

	if (!out || flags & ~(FORMATS | CPMU_REPORT_THREADS) ||
	    (flags & FORMATS) == FORMATS)
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"cpmu_profile_report() needs a stream, and one format with or without CPMU_REPORT_THREADS");
	report.results = cpmu_profile_read(profile, error);
	if (!report.results)
		return CPMU_ERROR_SYSTEM;
	ret = report.results->pmu ? write_report(&report, flags, error) : 0;
	cpmu_results_free(report.results);
	return ret;
}
