// SPDX-License-Identifier: GPL-2.0-only
#include "json.h"
#include "report.h"
#include "../text.h"
#include "../util.h"

#define SCHEMA 1

static void set_scope(json_object *row, const struct report_scope *scope)
{
	if (scope->has_cpu)
		text_json_set(row, "cpu", whole(scope->cpu));
	if (scope->place) {
		text_json_set(row, "place", text_json(scope->place));
		text_json_set(row, "cpus", whole(scope->nr_cpus));
	}
	if (scope->thread) {
		text_json_set(row, "thread", whole(scope->thread));
		text_json_set(row, "comm", text_json(scope->comm));
	}
	if (scope->cgroup)
		text_json_set(row, "cgroup", text_json(scope->cgroup));
	if (scope->region) {
		text_json_set(row, "region", text_json(scope->region));
		text_json_set(row, "part", text_json(report_part(scope)));
		text_json_set(row, "calls", whole(scope->calls));
		text_json_set(row, "unended", whole(scope->unreturned));
		text_json_set(row, "unmatched", whole(scope->unmatched));
	}
	if (scope->function) {
		text_json_set(row, "function", text_json(scope->function));
		text_json_set(row, "calls", whole(scope->calls));
		text_json_set(row, "unreturned", whole(scope->unreturned));
	}
}

static json_object *amount(long double number, bool is_whole)
{
	return is_whole ? whole((uint64_t)number) : real((double)number);
}

static json_object *spread_of(const struct report_spread *spread, bool is_whole)
{
	json_object *object;

	if (!spread->runs)
		return NULL;
	object = checked(json_object_new_object());
	text_json_set(object, "runs", whole(spread->runs));
	text_json_set(object, "min", amount(spread->min, is_whole));
	text_json_set(object, "max", amount(spread->max, is_whole));
	text_json_set(object, "deviation", amount(spread->deviation, is_whole));
	text_json_set(object, "incomplete_runs", whole(spread->incomplete));
	text_json_set(object, "outliers", whole(spread->outliers));
	text_json_set(object, "farthest_outlier",
		      spread->outliers ? whole(spread->farthest_run) : NULL);
	return object;
}

static void set_count(json_object *row, const struct report_count *count)
{
	const struct cpmu_value *value = &count->value;
	double mean;

	text_json_set(row, "name", text_json(value->name));
	text_json_set(row, "status",
		      text_json(cpmu_status_name(value->status)));
	text_json_set(row, "count",
		      value->has_count ? whole(value->count) : NULL);
	text_json_set(row, "raw", whole(value->raw));
	text_json_set(row, "time_enabled", whole(value->time_enabled));
	text_json_set(row, "time_running", whole(value->time_running));
	text_json_set(row, "ci95",
		      value->has_interval ?
			      pair(whole(value->low), whole(value->high)) :
			      NULL);
	text_json_set(row, "reason", text_json(value->reason));
	text_json_set(row, "unit", text_json(value->unit));
	text_json_set(row, "note", text_json(value->note));
	text_json_set(row, "incomplete", truth(value->incomplete));
	if (count->pass)
		text_json_set(row, "pass", whole(count->pass));
	set_scope(row, &count->scope);
	if (count->scope.function || count->scope.region)
		text_json_set(row, "per_call",
			      report_per_call(count, &mean) ? real(mean) :
							      NULL);
}

static json_object *share_of(const struct report_share *share)
{
	json_object *object = checked(json_object_new_object());

	text_json_set(object, "level", whole(share->level));
	text_json_set(object, "of",
		      text_json(share->of_cycles ? "cycles" : "slots"));
	text_json_set(object, "largest", truth(share->largest));
	text_json_set(object, "alike", text_json(share->alike));
	text_json_set(object, "next", text_json(share->next));
	return object;
}

static void set_metric(json_object *row, const struct report_metric *metric)
{
	text_json_set(row, "name", text_json(metric->name));
	text_json_set(row, "status",
		      text_json(cpmu_status_name(metric->status)));
	text_json_set(row, "value",
		      metric->has_value ? real(metric->value) : NULL);
	text_json_set(row, "ci95",
		      metric->has_interval ?
			      pair(real(metric->low), real(metric->high)) :
			      NULL);
	text_json_set(row, "reason",
		      text_json(*metric->reason ? metric->reason : NULL));
	text_json_set(row, "unit", text_json(metric->unit));
	text_json_set(row, "note", text_json(metric->note));
	text_json_set(row, "incomplete", truth(metric->incomplete));
	if (metric->share.level)
		text_json_set(row, "topdown", share_of(&metric->share));
	set_scope(row, &metric->scope);
}

static json_object *passes_of(const struct report_passes *passes)
{
	json_object *object = checked(json_object_new_object());
	json_object *each = checked(json_object_new_array());

	for (size_t i = 0; i < passes->count; i++) {
		const struct report_pass *pass = &passes->each[i];
		json_object *item = text_json_item(each);

		text_json_set(item, "exit_status",
			      pass->ran ? whole(pass->status) : NULL);
		text_json_set(item, "elapsed_ns",
			      pass->ran ? whole(pass->elapsed_ns) : NULL);
		text_json_set(item, "instructions",
			      pass->has_instructions ?
				      whole(pass->instructions) :
				      NULL);
	}
	text_json_set(object, "compared_by", text_json(passes->yardstick));
	text_json_set(object, "difference",
		      passes->compared ? real(report_difference(passes)) :
					 NULL);
	text_json_set(object, "reason", text_json(passes->reason));
	text_json_set(object, "each", each);
	return object;
}

static void set_repetition(json_object *root, const struct report *report)
{
	json_object *warnings = checked(json_object_new_array());

	if (report->runs) {
		text_json_set(root, "runs", whole(report->runs));
		text_json_set(root, "failed_runs", whole(report->failed_runs));
		text_json_set(root, "elapsed_spread",
			      spread_of(&report->elapsed_spread, true));
	}
	if (report->passes.count)
		text_json_set(root, "passes", passes_of(&report->passes));
	for (size_t i = 0; i < report->nr_warnings; i++)
		json_object_array_add(warnings, text_json(report->warnings[i]));
	text_json_set(root, "warnings", warnings);
}

void report_json(const struct report_output *output,
		 const struct report *report)
{
	json_object *root = checked(json_object_new_object());
	json_object *events = checked(json_object_new_array());
	json_object *metrics = checked(json_object_new_array());

	for (size_t i = 0; i < report->nr_counts; i++) {
		json_object *row = text_json_item(events);

		set_count(row, &report->counts[i]);
		if (report->runs)
			text_json_set(row, "spread",
				      spread_of(&report->counts[i].spread,
						true));
	}
	for (size_t i = 0; i < report->nr_metrics; i++) {
		json_object *row = text_json_item(metrics);

		set_metric(row, &report->metrics[i]);
		if (report->runs)
			text_json_set(row, "spread",
				      spread_of(&report->metrics[i].spread,
						false));
	}

	text_json_set(root, "schema", whole(SCHEMA));
	if (output->mode)
		text_json_set(root, "mode", text_json(output->mode));
	if (output->scope && report->runs)
		text_json_set(root, "scope", text_json(output->scope));
	if (report->time_ns)
		text_json_set(root, "time_ns", whole(report->time_ns));
	if (report->runs || report->passes.count || report->regions.reads)
		set_repetition(root, report);
	if (report->regions.reads) {
		text_json_set(root, "reads", text_json(report->regions.reads));
		text_json_set(root, "reads_reason",
			      text_json(report->regions.reason));
	}
	text_json_set(root, "elapsed_ns", whole(report->elapsed_ns));
	text_json_set(root, "pmu", text_json(output->pmu));
	text_json_set(root, "events", events);
	text_json_set(root, "metrics", metrics);
	text_put_json(output->file, root);
}
