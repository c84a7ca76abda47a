// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "../report/json.h"
#include "comparison.h"

static json_object *amount(const struct series *series, double number)
{
	bool is_whole = series->kind != SERIES_METRIC && number < 0x1p64;

	return is_whole ? whole((uint64_t)number) : real(number);
}

static json_object *median_of(const struct series *series)
{
	double median;

	return series && series_median(series, &median) ?
		       amount(series, median) :
		       NULL;
}

static json_object *values_of(const struct series *series)
{
	json_object *array;

	if (series->reason)
		return NULL;
	array = checked(json_object_new_array());
	for (size_t i = 0; i < series->count; i++)
		json_object_array_add(array, amount(series, series->values[i]));
	return array;
}

static json_object *change_of(const struct change *change)
{
	static const char *const gates[] = { [GATE_UNDECIDED] = "undecided",
					     [GATE_PASSED] = "passed",
					     [GATE_FAILED] = "failed" };
	json_object *object = checked(json_object_new_object());

	text_json_set(object, "verdict",
		      text_json(change_verdict_name(change->verdict)));
	text_json_set(object, "before", median_of(change->before));
	text_json_set(object, "relative", truth(change->relative));
	text_json_set(object, "estimate",
		      change->has_estimate ? real(change->estimate) : NULL);
	text_json_set(object, "ci95",
		      change->has_interval ?
			      pair(real(change->low),
				   isinf(change->high) ? NULL :
							 real(change->high)) :
			      NULL);
	text_json_set(object, "reason", text_json(change->reason));
	text_json_set(object, "more_is_better",
		      truth(change->rules.more_is_better));
	text_json_set(object, "limit",
		      change->gate ? real(change->rules.limit) : NULL);
	text_json_set(object, "gate", text_json(gates[change->gate]));
	return object;
}

static void set_row(json_object *row, const struct series *series,
		    const struct change *change)
{
	static const char *const kinds[] = { [SERIES_EVENT] = "event",
					     [SERIES_METRIC] = "metric",
					     [SERIES_RESOURCE] = "resource" };
	struct report_spread spread = comparison_spread(series);
	enum cpmu_status status = series->estimated ? CPMU_ESTIMATED :
						      CPMU_EXACT;

	text_json_set(row, "name", text_json(series->name));
	text_json_set(row, "kind", text_json(kinds[series->kind]));
	text_json_set(row, "unit", text_json(series->unit));
	text_json_set(row, "status",
		      text_json(cpmu_status_name(series->reason ?
							 CPMU_NOT_COUNTED :
							 status)));
	text_json_set(row, "median", median_of(series));
	text_json_set(row, "at_most", truth(series->at_most));
	text_json_set(row, "change", change ? change_of(change) : NULL);
	text_json_set(row, "outliers", whole(spread.outliers));
	text_json_set(row, "farthest_outlier",
		      spread.outliers ? whole(spread.farthest_run) : NULL);
	text_json_set(row, "reason", text_json(series->reason));
	text_json_set(row, "note", text_json(series->note));
	text_json_set(row, "values", values_of(series));
}

static json_object *commands_of(const struct study *study)
{
	json_object *commands = checked(json_object_new_array());

	for (size_t i = 0; i < study->nr_subjects; i++) {
		const struct subject *subject = &study->subjects[i];
		json_object *command = text_json_item(commands);
		json_object *rows = checked(json_object_new_array());

		for (size_t j = 0; j < subject->nr_series; j++)
			set_row(text_json_item(rows), &subject->series[j],
				subject->changes ? &subject->changes[j] : NULL);
		text_json_set(command, "command", text_json(subject->command));
		text_json_set(command, "rows", rows);
	}
	return commands;
}

static json_object *sentences(char *const *texts, size_t count)
{
	json_object *array = checked(json_object_new_array());

	for (size_t i = 0; i < count; i++)
		json_object_array_add(array, text_json(texts[i]));
	return array;
}

void comparison_json(FILE *out, const struct comparison *comparison)
{
	static const char *const endings[] = { [ENDED_SETTLED] = "settled",
					       [ENDED_BY_RUNS] = "max-runs",
					       [ENDED_BY_TIME] = "max-time",
					       [ENDED_BY_SIGNAL] = "signal" };
	const struct setting *setting = &comparison->setting;
	json_object *root = checked(json_object_new_object());

	text_json_set(root, "schema", whole(BASELINE_SCHEMA));
	text_json_set(root, "cpu_model", text_json(setting->cpu));
	text_json_set(root, "pmu", text_json(setting->pmu));
	text_json_set(root, "event_list", text_json(setting->events));
	text_json_set(root, "metric_list", text_json(setting->metrics));
	if (setting->detail)
		text_json_set(root, "detail", whole(setting->detail));
	text_json_set(root, "no_aslr", truth(setting->no_aslr));
	text_json_set(root, "baseline", text_json(comparison->baseline.path));
	text_json_set(root, "tolerance", real(comparison->options.tolerance));
	text_json_set(root, "runs", whole(comparison->study.rounds));
	text_json_set(root, "passes", whole(comparison->nr_passes));
	text_json_set(root, "ended", text_json(endings[comparison->ending]));
	text_json_set(root, "failures",
		      sentences(comparison->failures, comparison->nr_failures));
	text_json_set(root, "warnings",
		      sentences(comparison->warnings, comparison->nr_warnings));
	text_json_set(root, "commands", commands_of(&comparison->study));
	text_put_json(out, root);
}
