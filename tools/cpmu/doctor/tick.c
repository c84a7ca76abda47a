// SPDX-License-Identifier: GPL-2.0-only
/* What the driver has measured of a rotation's cost. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../../../include/uapi/custom_pmu.h"
#include "doctor.h"

#define TOPIC "tick"
#define BUDGET CPMU_PARAMETERS "tick_budget"

/* The bounds of the usual slice, as in driver/core/slice.c */
#define SHORTEST_SLICE_NS 320e3
#define LONGEST_SLICE_NS 50e6

/* Rotating may take this much of the time without a word from us. */
#define FAIR_PERCENT 5

static unsigned long tick_cost(int cpu)
{
	char text[CPMU_SYSFS_SIZE], *rest = text;

	cpmu_read_file(CUSTOM_PMU_SYSFS "/tick_cost", text, sizeof(text));
	while (rest) {
		char *line = strsep(&rest, "\n");

		if (*line && strtol(line, &line, 10) == cpu)
			return strtoul(line, NULL, 10);
	}
	return 0;
}

void doctor_examine_tick(struct doctor *doctor)
{
	unsigned long cost = tick_cost(doctor->cpu);
	long budget = cpmu_read_number(BUDGET, 0);
	double slice, percent;

	if (!cost) {
		doctor_find(doctor, TOPIC, VERDICT_SKIPPED,
			    "the driver has not measured one on this CPU");
		return;
	}
	slice = budget ? 100 * (double)cost / (double)budget : 0;
	slice = fmin(fmax(slice, SHORTEST_SLICE_NS), LONGEST_SLICE_NS);
	percent = 100 * (double)cost / slice;
	doctor_find(
		doctor, TOPIC,
		percent > FAIR_PERCENT ? VERDICT_ADVICE : VERDICT_OK,
		"a rotation takes %.1f us: %.1f%% of the time, with slices of %.2f ms (tick_budget=%ld)",
		(double)cost / 1000, percent, slice / NS_PER_MS, budget);
	if (percent <= FAIR_PERCENT)
		return;
	if (budget && budget <= FAIR_PERCENT)
		doctor_fix(doctor, "count no more events than fit at once");
	else
		doctor_fix(doctor, "echo 3 | sudo tee " BUDGET);
}
