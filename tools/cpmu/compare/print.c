// SPDX-License-Identifier: GPL-2.0-only
/* A comparison for people to read. */
#include <math.h>
#include <string.h>

#include "../report/phrase.h"
#include "../text.h"
#include "comparison.h"
#include "page.h"

enum column {
	COLUMN_NAME,
	COLUMN_BEFORE,
	COLUMN_AFTER,
	COLUMN_CHANGE,
	COLUMN_INTERVAL,
	COLUMN_VERDICT,
	NR_COLUMNS,
};

static const struct table_column columns[NR_COLUMNS] = {
	[COLUMN_BEFORE] = { .right = true },
	[COLUMN_AFTER] = { .right = true },
	[COLUMN_CHANGE] = { .right = true },
};

static const char *amount(const struct series *series, double number)
{
	char buffer[TEXT_NUMBER_SIZE];

	if (!strcmp(series->unit, "ns"))
		return phrase("%s ms", text_real(number / NS_PER_MS, buffer));
	if (!strcmp(series->unit, "bytes"))
		return phrase("%s MiB", text_real(number / (1 << 20), buffer));
	if (series->kind == SERIES_METRIC || number >= 0x1p64 ||
	    (number < 100 && number != floor(number)))
		return phrase("%s%s%s", text_real(number, buffer),
			      *series->unit ? " " : "", series->unit);
	return phrase("%s%s%s", text_grouped((uint64_t)number, buffer),
		      *series->unit ? " " : "", series->unit);
}

static const char *median_of(const struct series *series)
{
	double median;

	if (!series || !series_median(series, &median))
		return NULL;
	return phrase("%s%s",
		      series->at_most	? "<= " :
		      series->estimated ? "~" :
					  "",
		      amount(series, median));
}

/* The ends of an interval are rounded outwards, by floor() and ceil(). */
static const char *difference(const struct series *series,
			      const struct change *change, double number,
			      double (*rounded)(double))
{
	double percent = 100 * number;
	int decimals = 1 + (fabs(percent) < 10) + (fabs(percent) < 0.1);
	double steps = pow(10, decimals);

	if (!change->relative)
		return phrase("%s%s",
			      number < 0 ? "-" :
			      number > 0 ? "+" :
					   "",
			      amount(series, fabs(number)));
	/* The first rounding takes out the error of the logarithms. */
	percent = rounded(round(percent * steps * 1e6) / 1e6) / steps;
	return percent == 0 ? "0%" : phrase("%+.*f%%", decimals, percent);
}

static void put_change(struct page *page, const struct series *series,
		       const struct change *change)
{
	static const char *const colours[] = {
		[CHANGE_BETTER] = COLOUR_GOOD, [CHANGE_WORSE] = COLOUR_BAD
	};
	const char *cells[NR_COLUMNS] = {
		[COLUMN_NAME] = series->name,
		[COLUMN_BEFORE] = median_of(change->before),
		[COLUMN_AFTER] = median_of(series),
		[COLUMN_VERDICT] = change_verdict_name(change->verdict),
	};

	if (change->has_estimate)
		cells[COLUMN_CHANGE] = difference(series, change,
						  change->estimate, round);
	if (change->has_interval && isinf(change->high))
		cells[COLUMN_INTERVAL] =
			phrase("%s or more",
			       difference(series, change, change->low, floor));
	else if (change->has_interval)
		cells[COLUMN_INTERVAL] =
			phrase("%s to %s",
			       difference(series, change, change->low, floor),
			       difference(series, change, change->high, ceil));
	else
		cells[COLUMN_VERDICT] = phrase("%s: %s", cells[COLUMN_VERDICT],
					       change->reason);
	page_row(page, cells, colours[change->verdict]);
}

static const char *plural(size_t count, const char *noun, const char *ending)
{
	return phrase("%zu %s%s", count, noun, count == 1 ? "" : ending);
}

static const char *reference_of(const struct page *page,
				const struct comparison *comparison,
				const struct subject *reference)
{
	if (!comparison->baseline.path)
		return page_quote(page, reference->command);
	return phrase("%s%s%s in %s", plural(reference->runs, "run", "s"),
		      reference->command ? " of " : "",
		      reference->command ?
			      page_quote(page, reference->command) :
			      "",
		      page_quote(page, comparison->baseline.path));
}

static void put_changes(struct page *page, const struct comparison *comparison,
			const struct subject *subject)
{
	const char *titles[NR_COLUMNS] = {
		[COLUMN_BEFORE] = comparison->baseline.path ? "baseline" :
							      "first",
		[COLUMN_AFTER] = "this",
		[COLUMN_CHANGE] = "change",
		[COLUMN_INTERVAL] = "95% interval",
		[COLUMN_VERDICT] = "verdict",
	};

	page_heading(page,
		     phrase("%s against %s", page_quote(page, subject->command),
			    reference_of(page, comparison,
					 subject->reference)));
	page_begin_table(page, columns, titles, NR_COLUMNS);
	for (size_t i = 0; i < subject->nr_series; i++)
		put_change(page, &subject->series[i], &subject->changes[i]);
	page_end_table(page);
}

/* For a command that is only saved */
static void put_medians(struct page *page, const struct subject *subject)
{
	static const struct table_column few[] = { {}, { .right = true }, {} };
	static const char *const titles[] = { NULL, "median", NULL };

	page_heading(page, page_quote(page, subject->command));
	page_begin_table(page, few, titles, ARRAY_SIZE(few));
	for (size_t i = 0; i < subject->nr_series; i++) {
		const struct series *series = &subject->series[i];
		const char *cells[] = { series->name, median_of(series),
					series->reason };

		page_row(page, cells, NULL);
	}
	page_end_table(page);
}

static void put_summary(struct page *page, const struct comparison *comparison)
{
	static const char *const endings[] = {
		[ENDED_SETTLED] = "more would have added little",
		[ENDED_BY_RUNS] = "the limit (--max-runs)",
		[ENDED_BY_TIME] = "time was up (--max-time)",
		[ENDED_BY_SIGNAL] = "a signal came",
	};
	const struct study *study = &comparison->study;
	const char *passes = plural(comparison->nr_passes, "pass", "es");

	page_remark(page, phrase("%s%s%s, until %s; PMU: %s",
				 plural(study->rounds, "run", "s"),
				 study->nr_subjects > 1 ? " of each" : "",
				 comparison->nr_passes > 1 ?
					 phrase(" in %s", passes) :
					 "",
				 endings[comparison->ending],
				 comparison->setting.pmu));
	if (comparison->baseline.path)
		page_remark(
			page,
			"The baseline ran at another time, so a change of the machine looks like one of the command");
}

static void put_outliers(struct page *page, const struct subject *subject)
{
	for (size_t i = 0; i < subject->nr_series; i++) {
		struct report_spread spread =
			comparison_spread(&subject->series[i]);

		if (spread.outliers)
			page_remark(page, phrase("In %s of '%s', %s",
						 subject->series[i].name,
						 subject->command,
						 phrase_outliers(&spread)));
	}
}

/* Of any command that has one for @row */
static const char *note_of(const struct study *study, size_t row)
{
	const char *note = NULL;

	for (size_t i = 0; i < study->nr_subjects && !note; i++)
		note = study->subjects[i].series[row].note;
	return note;
}

/* Each note comes once, after the names of the rows that have it. */
static void put_notes(struct page *page, const struct study *study)
{
	const struct subject *first = study->subjects;

	for (size_t i = 0; i < first->nr_series; i++) {
		const char *note = note_of(study, i), *names = NULL;

		for (size_t j = 0; note && j < first->nr_series; j++) {
			if (note_of(study, j) != note)
				continue;
			if (j < i)
				break;
			names = names ? phrase("%s, %s", names,
					       first->series[j].name) :
					first->series[j].name;
		}
		if (names)
			page_remark(page,
				    phrase("Note on %s: %s", names, note));
	}
}

void comparison_print(FILE *out, const struct comparison *comparison)
{
	const struct study *study = &comparison->study;
	struct page page = { .out = out,
			     .markdown = comparison->options.format ==
					 COMPARE_MARKDOWN };

	for (size_t i = 0; i < study->nr_subjects; i++) {
		if (study->subjects[i].changes)
			put_changes(&page, comparison, &study->subjects[i]);
		else if (study->nr_subjects == 1)
			put_medians(&page, &study->subjects[i]);
	}
	put_summary(&page, comparison);
	for (size_t i = 0; i < study->nr_subjects; i++)
		put_outliers(&page, &study->subjects[i]);
	put_notes(&page, study);
	for (size_t i = 0; i < comparison->nr_warnings; i++)
		page_remark(&page,
			    phrase("Warning: %s", comparison->warnings[i]));
	for (size_t i = 0; i < comparison->nr_failures; i++)
		page_remark(&page,
			    phrase("Failed: %s", comparison->failures[i]));
}
