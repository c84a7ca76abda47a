/* SPDX-License-Identifier: GPL-2.0-only */
/* How one series differs from another, and what that is called. */
#ifndef CPMU_CHANGE_H
#define CPMU_CHANGE_H

#include "series.h"

enum change_verdict {
	CHANGE_UNKNOWN,
	CHANGE_SAME,
	CHANGE_BETTER,
	CHANGE_WORSE
};

/* Whether a change is worse than its limit allows */
enum change_gate {
	GATE_NONE,
	GATE_UNDECIDED,
	GATE_PASSED,
	GATE_FAILED
};

/* Shares are fractions: 0.01 is 1%. */
struct change_rules {
	double tolerance; /* the share within which things are the same */
	bool more_is_better;
	bool has_limit;
	double limit; /* the share by which it may be worse */
};

struct change {
	struct change_rules rules;
	const struct series *before; /* NULL if the baseline lacks it */
	bool has_estimate, has_interval;
	/* The numbers are shares. If a run gave 0 or less, they are differences. */
	bool relative;
	double estimate, low, high; /* the last may be infinite */
	const char *reason; /* why there is no interval */
	enum change_verdict verdict;
	enum change_gate gate;
	bool settled; /* more runs would add little */
};

/* Why no number of runs would give an interval, or NULL. */
const char *change_obstacle(const struct change *change,
			    const struct series *after);

/*
 * Fills in all that follows @before. With @paired, the two series come from the
 * same rounds. The interval misses with a chance of at most @risk.
 */
void change_judge(struct change *change, const struct series *after,
		  bool paired, double risk);

/* "better", "worse", "the same" or "cannot tell" */
const char *change_verdict_name(enum change_verdict verdict);

#endif /* CPMU_CHANGE_H */
