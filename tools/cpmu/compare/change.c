// SPDX-License-Identifier: GPL-2.0-only
#include "change.h"

#include <math.h>
#include <stdlib.h>

#include "ranks.h"

/*
 * Exact counts would show even a longer file name. So a change within this part
 * of the tolerance is "the same", however sure it is.
 */
#define NEGLIGIBLE 0.01

/* A sure change is known well enough when its interval is this part of it. */
#define WIDEST 0.5

static bool is_positive(const struct series *series)
{
	if (series->summarised)
		return (series->count ? series->min : series->median) > 0;
	for (size_t i = 0; i < series->count; i++) {
		if (series->values[i] <= 0)
			return false;
	}
	return true;
}

/* In logarithms, a factor is a shift. */
static double *scaled(const struct series *series, bool highest, bool relative)
{
	double *values = series_values(series, highest);

	for (size_t i = 0; relative && i < series->count; i++)
		values[i] = log(values[i]);
	return values;
}

static struct shift shift_between(const struct change *change,
				  const struct series *after, bool paired,
				  bool highest, double risk)
{
	double *old = scaled(change->before, highest, change->relative);
	double *new = scaled(after, false, change->relative);
	struct shift shift;

	for (size_t i = 0; paired && i < after->count; i++)
		new[i] -= old[i];
	shift = paired ? ranks_paired(new, after->count, risk) :
			 ranks_unpaired(old, change->before->count, new,
					after->count, risk);
	free(old);
	free(new);
	return shift;
}

/* The interval holds whatever the runs behind the summary were. */
static struct shift shift_from_summary(const struct change *change,
				       const struct series *after, double risk)
{
	double old = change->before->median, new;
	struct shift shift = {};

	if (change->before->count) {
		shift = shift_between(change, after, false, true, risk);
		shift.high =
			shift_between(change, after, false, false, risk).high;
	}
	series_median(after, &new);
	shift.estimate = change->relative ? log(new / old) : new - old;
	if (shift.bounded)
		shift.estimate = fmin(fmax(shift.estimate, shift.low),
				      shift.high);
	return shift;
}

static void measure(struct change *change, const struct series *after,
		    bool paired, double risk)
{
	struct shift shift;

	change->relative = is_positive(change->before) && is_positive(after);
	shift = change->before->summarised ?
			shift_from_summary(change, after, risk) :
			shift_between(change, after, paired, false, risk);
	change->has_estimate = true;
	change->has_interval = shift.bounded;
	change->estimate = change->relative ? expm1(shift.estimate) :
					      shift.estimate;
	change->low = change->relative ? expm1(shift.low) : shift.low;
	change->high = change->relative ? expm1(shift.high) : shift.high;
	/* What is only bounded from above may be nothing. */
	if (after->at_most)
		change->low = -1;
	if (change->before->at_most)
		change->high = INFINITY;
}

static void decide(struct change *change)
{
	const struct change_rules *rules = &change->rules;
	/* How much worse it is at least, and at most */
	double least = rules->more_is_better ? -change->high : change->low;
	double most = rules->more_is_better ? -change->low : change->high;
	double whole = 1, tolerance, limit;

	if (!change->relative)
		series_median(change->before, &whole);
	tolerance = rules->tolerance * fabs(whole);
	limit = rules->limit * fabs(whole);

	if (rules->has_limit && least > limit)
		change->gate = GATE_FAILED;
	else if (rules->has_limit && most <= limit)
		change->gate = GATE_PASSED;

	if (least > NEGLIGIBLE * tolerance || change->gate == GATE_FAILED)
		change->verdict = CHANGE_WORSE;
	else if (most < -NEGLIGIBLE * tolerance)
		change->verdict = CHANGE_BETTER;
	else if (least >= -tolerance && most <= tolerance)
		change->verdict = CHANGE_SAME;

	change->settled = change->verdict != CHANGE_UNKNOWN &&
			  change->gate != GATE_UNDECIDED &&
			  most - least <= fmax(2 * tolerance,
					       WIDEST * fabs(change->estimate));
}

const char *change_obstacle(const struct change *change,
			    const struct series *after)
{
	const struct series *before = change->before;

	if (after->reason)
		return after->reason;
	if (!before)
		return "it is not in the baseline";
	if (before->at_most && after->at_most)
		return "both are too small to measure";
	return before->reason;
}

void change_judge(struct change *change, const struct series *after,
		  bool paired, double risk)
{
	const struct series *before = change->before;
	const char *obstacle = change_obstacle(change, after);

	*change = (struct change){
		.rules = change->rules,
		.before = before,
		.gate = change->rules.has_limit ? GATE_UNDECIDED : GATE_NONE,
		.settled = obstacle,
	};
	if (!obstacle || (!after->reason && before && before->summarised))
		measure(change, after, paired, risk);
	if (!change->has_interval) {
		change->reason = obstacle ?: "too few runs";
		return;
	}
	decide(change);
	change->settled |= before->at_most || after->at_most;
}

const char *change_verdict_name(enum change_verdict verdict)
{
	static const char *const names[] = {
		[CHANGE_UNKNOWN] = "cannot tell",
		[CHANGE_SAME] = "the same",
		[CHANGE_BETTER] = "better",
		[CHANGE_WORSE] = "worse",
	};

	return names[verdict];
}
