// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu stat`: runs, intervals and repeats. */
#include "stat.h"

#include <stdlib.h>
#include <unistd.h>

#include "../commands.h"
#include "history.h"
#include "plan.h"
#include "run.h"
#include "../util.h"

struct session {
	struct stat_options options;
	struct plan plan;
	size_t nr_events;
	struct history history;
	bool interrupted;
};

static void print(struct session *session, struct report *report)
{
	plan_derive(&session->plan, session->nr_events, report);
	report_print(&session->options.output, report);
	free(report->metrics);
}

/* The next multiple of the interval, so that lateness does not add up. */
static uint64_t next_deadline(const struct run *run, uint64_t interval_ns)
{
	uint64_t now = now_ns();

	if (!interval_ns)
		return RUN_FOREVER;
	return now + interval_ns - (now - run->start_ns) % interval_ns;
}

static int run_once(struct session *session)
{
	struct stat_options *options = &session->options;
	const struct stat_source *source = options->source;
	struct run run = { .command = options->command,
			   .processes = &options->processes,
			   .threads = &options->threads };
	uint64_t last_ns;
	void *state;
	bool over;

	run_prepare(&run);
	state = source->open(options, session->plan.events, run.child);
	/* Only now, so that a mistyped event leaves an older report alone. */
	if (!options->output.file)
		report_open(&options->output);
	if (source->start)
		source->start(state);
	run_start(&run);

	last_ns = run.start_ns;
	do {
		struct report report = { .subject = options->subject };

		over = run_wait(&run,
				next_deadline(&run, options->interval_ns));
		report.elapsed_ns = now_ns() - last_ns;
		last_ns += report.elapsed_ns;
		if (options->interval_ns)
			report.time_ns = last_ns - run.start_ns;
		if (over && source->stop)
			source->stop(state);
		session->nr_events = source->read(state, &report);

		if (!options->repeat)
			print(session, &report);
		else if (!run.interrupted || !session->history.runs)
			history_add(&session->history, &report);
	} while (!over);

	source->close(state);
	session->interrupted = run.interrupted;
	return run.status;
}

/* Each replaces the last, unless the command has printed a line meanwhile. */
static void show_progress(const struct session *session)
{
	fprintf(stderr, "\rcpmu: run %u", session->history.runs + 1);
	if (session->options.runs)
		fprintf(stderr, " of %u", session->options.runs);
	fputs("  ", stderr);
}

static int repeat(struct session *session)
{
	unsigned int runs = session->options.runs;
	bool progress = isatty(STDERR_FILENO);
	struct report report;
	int status = 0;

	do {
		int last;

		if (progress)
			show_progress(session);
		last = run_once(session);
		if (last)
			status = last;
	} while (!session->interrupted && session->history.runs != runs);
	if (progress)
		fprintf(stderr, "\r%32s\r", "");

	report = history_median(&session->history);
	print(session, &report);
	free(report.counts);
	return status;
}

int stat_main(int argc, char **argv)
{
	struct session session = {};
	struct stat_options *options = &session.options;
	int status;

	stat_parse_options(options, argc, argv);
	run_init();
	plan_make(&session.plan, options->events, options->metrics);
	status = options->repeat ? repeat(&session) : run_once(&session);
	report_close(&options->output);

	history_free(&session.history);
	plan_free(&session.plan);
	stat_free_options(options);
	return status;
}
