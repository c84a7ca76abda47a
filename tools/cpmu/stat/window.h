/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When one execution is counted, and when its reports are due: -D, --control, -I,
 * --interval-count and --timeout.
 */
#ifndef CPMU_WINDOW_H
#define CPMU_WINDOW_H

#include "run.h"
#include "stat.h"
#include "times.h"

struct window {
	const struct stat_options *options;
	void *state; /* of the source */
	struct run *run;
	struct times times;

	bool delaying; /* until origin_ns */
	uint64_t origin_ns; /* of the intervals and the timeout */
	unsigned int intervals; /* that have ended on time */

	bool on;
	uint64_t on_ns; /* since the last report, and up to noted_ns */
	uint64_t noted_ns;
	bool was_on; /* at some time since the last report */
};

enum window_end {
	WINDOW_INTERVAL, /* more reports follow */
	WINDOW_RUN_OVER,
	WINDOW_TIMEOUT,
	WINDOW_LAST_INTERVAL,
};

/* Starts the source, which has opened @events as @state, and the prepared @run. */
void window_open(struct window *window, const struct stat_options *options,
		 const char *events, void *state, struct run *run);

/*
 * Waits until a report is due, and gives @report its times and counts. Sets
 * @nr_events to how many each scope has.
 */
enum window_end window_next(struct window *window, struct report *report,
			    size_t *nr_events);

/* Closes the source too. */
void window_close(struct window *window);

#endif /* CPMU_WINDOW_H */
