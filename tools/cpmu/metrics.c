// SPDX-License-Identifier: GPL-2.0-only
#include "metrics.h"

#include <ctype.h>
#include <string.h>

#define METRIC(...) { __VA_ARGS__ },

const struct metric metrics[] = {
#include "metrics.def"
	{}
};

static bool same_name(const char *typed, const char *name)
{
	for (; *typed; typed++, name++) {
		if (*name !=
		    (*typed == '_' ? '-' : tolower((unsigned char)*typed)))
			return false;
	}
	return !*name;
}

const struct metric *metric_find(const char *name)
{
	for (const struct metric *metric = metrics; metric->name; metric++) {
		if (same_name(name, metric->name))
			return metric;
	}
	return NULL;
}

bool metric_has_input(const struct metric *metric, const char *event)
{
	return !strcmp(event, metric->numerator) ||
	       (metric->denominator && !strcmp(event, metric->denominator));
}

bool metric_supported(const struct metric *metric,
		      const struct cpmu_machine_info *machine)
{
	int missing = metric->denominator ? 2 : 1;

	for (size_t i = 0; i < machine->nr_events; i++)
		missing -= metric_has_input(metric, machine->events[i]->name);
	return !missing;
}

/* Returns false, with the reason in @result, if @input has no count. */
static bool check_input(const struct cpmu_value *input,
			struct report_metric *result)
{
	if (input->has_count)
		return true;
	result->status = input->status;
	snprintf(result->reason, sizeof(result->reason), "needs %s: %s",
		 input->name, input->reason);
	return false;
}

/* Returns false, with the reason in @result, if the bounds are unknown. */
static bool bounds_of(const struct cpmu_value *input, double *low, double *high,
		      struct report_metric *result)
{
	*low = (double)(input->has_interval ? input->low : input->count);
	*high = (double)(input->has_interval ? input->high : input->count);
	if (input->has_interval || input->status == CPMU_EXACT)
		return true;
	snprintf(result->reason, sizeof(result->reason), "%s", input->reason);
	return false;
}

/* The errors' correlation is unknown, so each is taken at its worst. */
static void set_interval(double scale, const struct cpmu_value *numerator,
			 const struct cpmu_value *denominator,
			 struct report_metric *result)
{
	double top_low, top_high, bottom_low, bottom_high;

	if (!bounds_of(numerator, &top_low, &top_high, result) ||
	    !bounds_of(denominator, &bottom_low, &bottom_high, result))
		return;
	if (bottom_low == 0) {
		snprintf(result->reason, sizeof(result->reason), "%s may be 0",
			 denominator->name);
		return;
	}
	result->has_interval = true;
	result->low = scale * top_low / bottom_high;
	result->high = scale * top_high / bottom_low;
}

/* Returns true, with the reason in @result, if @input is incomplete. */
static bool inherit_mark(const struct cpmu_value *input,
			 struct report_metric *result)
{
	const char *why = input->reason;

	if (!input->incomplete)
		return false;
	if (!strncmp(why, REPORT_INCOMPLETE, strlen(REPORT_INCOMPLETE)))
		why += strlen(REPORT_INCOMPLETE);
	result->incomplete = true;
	snprintf(result->reason, sizeof(result->reason),
		 REPORT_INCOMPLETE "%s: %s", input->name, why);
	return true;
}

void metric_compute(const struct metric *metric,
		    const struct cpmu_value *numerator,
		    const struct cpmu_value *denominator,
		    struct report_metric *result)
{
	*result = (struct report_metric){
		.unit = metric->unit,
		.status = CPMU_NOT_COUNTED,
		.note = denominator->note ? denominator->note : numerator->note,
	};
	/* That an input can never be had is the better explanation. */
	if (denominator->status == CPMU_NOT_SUPPORTED) {
		check_input(denominator, result);
		return;
	}
	if (!check_input(numerator, result) ||
	    !check_input(denominator, result))
		return;
	if (!denominator->count) {
		if (!inherit_mark(denominator, result))
			snprintf(result->reason, sizeof(result->reason),
				 "%s is 0", denominator->name);
		return;
	}

	result->has_value = true;
	result->value = metric->scale * (double)numerator->count /
			(double)denominator->count;
	result->status = CPMU_EXACT;
	if (numerator->status == CPMU_EXACT &&
	    denominator->status == CPMU_EXACT)
		return;
	result->status = CPMU_ESTIMATED;
	if (!inherit_mark(numerator, result) &&
	    !inherit_mark(denominator, result))
		set_interval(metric->scale, numerator, denominator, result);
}
