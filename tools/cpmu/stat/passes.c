// SPDX-License-Identifier: GPL-2.0-only
#include "passes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../report/phrase.h"
#include "spread.h"

/* Passes that differ by more than this share did different work. */
#define UNLIKE 0.05

void passes_begin(struct passes *passes, const struct plan *plan)
{
	*passes = (struct passes){ .plan = plan };
	passes->report.passes = (struct report_passes){
		.each = zeroed(plan->nr_passes, sizeof(struct report_pass)),
		.count = plan->nr_passes,
		.yardstick = plan->yardstick,
	};
}

/* Each pass has the scopes of the last, and only regions may add to them. */
static void lay_out(struct passes *passes, const struct report *from,
		    size_t nr_events)
{
	const struct plan *plan = passes->plan;
	struct report *report = &passes->report;
	size_t nr_old = report->nr_counts;

	report->subject = from->subject;
	report->partial = from->partial;
	report->nr_counts = from->nr_counts / nr_events * plan->nr_rows;
	report->counts = resized(report->counts, report->nr_counts + 1,
				 sizeof(*report->counts));
	for (size_t i = nr_old; i < report->nr_counts; i++) {
		const struct planned_row *row = &plan->rows[i % plan->nr_rows];
		struct report_count *count = &report->counts[i];

		*count = report_keep(
			&from->counts[i / plan->nr_rows * nr_events]);
		count->value = row->blank;
		if (row->pass < passes->nr_done)
			count->value.reason = REPORT_NOT_ENTERED;
		count->pass = row->pass + 1;
	}
}

/* Beside whole passes, the count of a part of one would mislead. */
static void mark_cut_short(struct cpmu_value *value)
{
	if (!value->has_count)
		return;
	value->status = CPMU_ESTIMATED;
	value->has_interval = false;
	value->incomplete = true;
	value->reason = REPORT_INCOMPLETE "its pass was interrupted";
}

static void take_rows(struct passes *passes, const struct report *from,
		      size_t nr_events, bool cut_short)
{
	const struct plan *plan = passes->plan;

	for (size_t i = 0; i < passes->report.nr_counts; i++) {
		const struct planned_row *row = &plan->rows[i % plan->nr_rows];
		struct report_count *count = &passes->report.counts[i];

		if (row->pass != passes->nr_done)
			continue;
		*count =
			report_keep(&from->counts[i / plan->nr_rows * nr_events +
						  row->place]);
		count->value.name = row->blank.name;
		count->pass = row->pass + 1;
		if (row->split)
			count->value.note = phrase_join(
				count->value.note,
				"its group does not fit in one pass, and was split");
		if (cut_short)
			mark_cut_short(&count->value);
	}
}

/* Summed over the scopes. A function that was not called adds nothing. */
static void take_instructions(struct report_pass *pass,
			      const struct report *from, size_t nr_events,
			      size_t place)
{
	bool exact = true;

	for (size_t i = place; i < from->nr_counts; i += nr_events) {
		const struct cpmu_value *value = &from->counts[i].value;

		if (from->counts[i].scope.region &&
		    !from->counts[i].scope.exclusive)
			continue;
		pass->instructions += value->count;
		exact &= value->status != CPMU_ESTIMATED;
	}
	pass->has_instructions = exact && pass->instructions;
}

static const char *in_common(const char *earlier, const char *now)
{
	return earlier && now && strcmp(earlier, now) != 0 ? "differs by pass" :
							     now;
}

static void take_regions(struct report_regions *all,
			 const struct report_regions *pass)
{
	all->pmu = in_common(all->pmu, pass->pmu);
	all->reads = in_common(all->reads, pass->reads);
	all->reason = all->reason ?: pass->reason;
	all->warning = all->warning ?: pass->warning;
}

void passes_add(struct passes *passes, const struct report *report,
		size_t nr_events, bool interrupted)
{
	const struct planned_pass *planned =
		&passes->plan->passes[passes->nr_done];
	struct report_pass *pass = &passes->report.passes.each[passes->nr_done];
	bool cut_short = interrupted && passes->plan->nr_passes > 1;

	if (!passes->nr_done || report->regions.reads)
		lay_out(passes, report, nr_events);
	take_regions(&passes->report.regions, &report->regions);
	take_rows(passes, report, nr_events, cut_short);
	pass->ran = true;
	pass->status = report->status;
	pass->elapsed_ns = report->elapsed_ns;
	pass->usage = report->usage;
	if (planned->has_yardstick && !cut_short)
		take_instructions(pass, report, nr_events, planned->yardstick);
	if (report->status)
		passes->report.status = report->status;
	passes->nr_done++;
}

struct report passes_report(const struct passes *passes)
{
	struct report report = passes->report;
	struct samples times = {};

	for (size_t i = 0; i < passes->nr_done; i++)
		samples_add(&times, i, report.passes.each[i].elapsed_ns, false);
	report.elapsed_ns = (uint64_t)samples_median(&times);
	samples_free(&times);
	report.usage = usage_median(&report.passes.each->usage, passes->nr_done,
				    sizeof(*report.passes.each));
	return report;
}

void passes_free(struct passes *passes)
{
	free(passes->report.counts);
	free(passes->report.passes.each);
}

static void warn_of_failures(struct report *report)
{
	const struct report_passes *passes = &report->passes;
	size_t failed = 0, first = 0;

	for (size_t i = passes->count; i--;) {
		if (passes->each[i].status) {
			failed++;
			first = i;
		}
	}
	if (failed)
		report_warn(
			report,
			"%zu of %zu passes failed%s, starting with pass %zu (status %d)",
			failed, passes->count,
			report->runs > 1 ? " in some run" : "", first + 1,
			passes->each[first].status);
}

void passes_compare(const struct plan *plan, struct report *report)
{
	struct report_passes *passes = &report->passes;
	size_t counted = 0;

	passes->fewest = UINT64_MAX;
	for (size_t i = 0; i < passes->count; i++) {
		const struct report_pass *pass = &passes->each[i];

		if (pass->has_instructions) {
			counted++;
			passes->fewest = MIN(passes->fewest,
					     pass->instructions);
			passes->most = MAX(passes->most, pass->instructions);
		} else if (!passes->reason) {
			passes->reason =
				plan->passes[i].has_yardstick ?
					phrase("pass %zu has no exact count of instructions",
					       i + 1) :
					plan->no_room;
		}
	}
	passes->compared = counted > 1;
	if (passes->count == 1)
		passes->reason = "there is only one pass";

	warn_of_failures(report);
	if (passes->compared && report_difference(passes) > UNLIKE)
		report_warn(
			report,
			"the passes did different work, so compare only counts of the same pass");
}
