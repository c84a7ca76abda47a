// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu stat`: runs, passes, intervals and repeats. */
#include "stat.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "../commands.h"
#include "../pmu.h"
#include "history.h"
#include "input.h"
#include "passes.h"
#include "plan.h"
#include "run.h"
#include "window.h"
#include "../report/phrase.h"
#include "../util.h"

/* Under --strict. Like EXIT_TROUBLE, commands rarely use it. */
#define EXIT_NOT_COUNTED 123

struct session {
	struct stat_options options;
	struct plan plan;
	size_t nr_events; /* in each scope of a report */
	struct input input;
	struct history history;
	struct passes passes; /* of this run */
	bool progress; /* it is shown */
	bool interrupted;
	bool halted; /* by --pre or --post */
	int status; /* the last that was not 0 */
	const char *shortfall; /* the first count that --strict objects to */
	stat_taker *take; /* if set, nothing is printed */
	void *context;
};

static void note_shortfall(struct session *session, const struct report *report)
{
	for (size_t i = 0; i < report->nr_counts && !session->shortfall; i++) {
		const struct cpmu_value *value = &report->counts[i].value;

		if (!value->has_count)
			session->shortfall =
				phrase("%s is %s: %s", value->name,
				       cpmu_status_name(value->status),
				       value->reason);
		else if (value->incomplete)
			session->shortfall = phrase("%s is %s", value->name,
						    value->reason);
	}
	session->shortfall = session->shortfall ?: report->regions.warning;
}

static void hide_progress(const struct session *session)
{
	if (session->progress)
		fprintf(stderr, "\r%56s\r", "");
}

static void print(struct session *session, struct report *report)
{
	hide_progress(session);
	if (report->passes.count)
		passes_compare(&session->plan, report);
	if (report->regions.warning)
		report_warn(report, "%s", report->regions.warning);
	if (session->input.exhausted)
		report_warn(
			report,
			"standard input is a pipe, and ran dry before the command's last execution: redirect it from a file, which is rewound each time");
	report_print(&session->options.output, report);
}

/* Takes the counts of a whole run, or of an interval. */
static void deliver(struct session *session, struct report *report)
{
	if (session->interrupted && session->history.runs)
		return;
	note_shortfall(session, report);
	plan_derive(&session->plan, session->nr_events, report);
	if (session->take)
		session->take(report, session->context);
	else if (session->options.repeat)
		history_add(&session->history, report);
	else
		print(session, report);
	free(report->metrics);
}

/* Runs the @script of @option, if there is one. Returns whether it went well. */
static bool run_hook(struct session *session, const char *option, char *script)
{
	struct run run = { .command = (char *[]){ "/bin/sh", "-c", script,
						  NULL } };

	if (!script)
		return true;
	run_prepare(&run);
	run_start(&run);
	run_finish(&run);
	if (run.status && !run.interrupted) {
		hide_progress(session);
		complain("%s failed with status %d: %s", option, run.status,
			 script);
	}
	if (run.status)
		session->status = run.status;
	session->halted = run.status || run.interrupted;
	return !session->halted;
}

/* What perf's -v shows: each count before scaling, and the two times. */
static void show_readings(const struct report *report)
{
	for (size_t i = 0; i < report->nr_counts; i++) {
		const struct cpmu_value *value = &report->counts[i].value;
		const char *scope = phrase_scope(&report->counts[i].scope);

		complain("%s%s%s: %" PRIu64 " %" PRIu64 " %" PRIu64,
			 scope ?: "", scope ? " " : "", value->name, value->raw,
			 value->time_enabled, value->time_running);
	}
}

static enum window_end take_report(struct session *session,
				   struct window *window)
{
	const struct stat_options *options = &session->options;
	struct report report = { .subject = options->subject };
	enum window_end end = window_next(window, &report, &session->nr_events);
	struct run *run = window->run;

	if (end == WINDOW_TIMEOUT) {
		run_terminate(run);
		run_finish(run);
	}
	report.status = run->status;
	if (stat_counts_command(options))
		report.usage = run->usage;
	report.partial = options->delay_ms || options->control;
	session->interrupted = run->interrupted;
	if (options->verbose)
		show_readings(&report);

	if (options->passes)
		passes_add(&session->passes, &report, session->nr_events,
			   run->interrupted);
	else
		deliver(session, &report);
	return end;
}

static void execute(struct session *session, size_t pass)
{
	struct stat_options *options = &session->options;
	const char *events = session->plan.passes[pass].events;
	struct run run = { .command = options->command,
			   .before_exec = options->before_exec,
			   .processes = &options->processes,
			   .threads = &options->threads };
	struct window window;
	enum window_end end;
	void *state;

	if (!run_hook(session, "--pre", options->pre)) {
		session->interrupted = true;
		return;
	}
	if (options->repeat || options->passes)
		input_restore(&session->input);
	if (options->verbose)
		complain("run %u, pass %zu: %s", session->history.runs + 1,
			 pass + 1, events);
	run_prepare(&run);
	state = options->source->open(options, events, run.child);
	window_open(&window, options, events, state, &run);
	do {
		end = take_report(session, &window);
	} while (end == WINDOW_INTERVAL);
	window_close(&window);

	/* As in perf, the command outlives the intervals. */
	if (end == WINDOW_LAST_INTERVAL)
		run_finish(&run);
	if (run.status)
		session->status = run.status;
	else
		run_hook(session, "--post", options->post);
}

/* Each replaces the last, unless the command has printed a line meanwhile. */
static void show_progress(const struct session *session, size_t pass)
{
	if (!session->progress)
		return;
	fputs("\rcpmu:", stderr);
	if (session->options.repeat)
		fprintf(stderr, " run %u", session->history.runs + 1);
	if (session->options.runs)
		fprintf(stderr, " of %u", session->options.runs);
	if (session->plan.nr_passes > 1)
		fprintf(stderr, " pass %zu of %zu", pass + 1,
			session->plan.nr_passes);
	fputs("    ", stderr);
}

/* A command that began after Ctrl-C would not hear of it. */
static bool may_go_on(struct session *session)
{
	int status = session->interrupted ? 0 : run_take_signal();

	if (status) {
		session->status = status;
		session->interrupted = true;
	}
	return !session->interrupted && !session->halted;
}

static void run_once(struct session *session)
{
	struct report report;
	size_t pass = 0;

	if (session->options.passes)
		passes_begin(&session->passes, &session->plan);
	do {
		show_progress(session, pass);
		execute(session, pass);
	} while (++pass < session->plan.nr_passes && may_go_on(session));
	if (!session->options.passes)
		return;

	if (session->passes.nr_done) {
		report = passes_report(&session->passes);
		session->nr_events = session->plan.nr_rows;
		deliver(session, &report);
	}
	passes_free(&session->passes);
}

int stat_run(const struct stat_options *options, const struct plan *plan,
	     struct input *input, stat_taker *take, void *context)
{
	struct session session = { .options = *options,
				   .plan = *plan,
				   .input = *input,
				   .take = take,
				   .context = context };

	run_once(&session);
	*input = session.input;
	return may_go_on(&session) ? 0 : session.status ?: EXIT_TROUBLE;
}

static void repeat(struct session *session)
{
	struct report report;

	do {
		run_once(session);
	} while (session->history.runs != session->options.runs &&
		 may_go_on(session));
	if (!session->history.runs)
		return;

	report = history_median(&session->history);
	plan_derive(&session->plan, session->nr_events, &report);
	history_spread_metrics(&session->history, &report);
	print(session, &report);
	free(report.metrics);
	free(report.counts);
	free(report.passes.each);
}

static int exit_status(const struct session *session)
{
	const struct report_output *output = &session->options.output;

	if (!session->options.strict || !session->shortfall)
		return session->status;
	/* JSON and CSV on standard error stay readable by programs. */
	if (output->path || output->fd || output->format == REPORT_TABLE)
		complain("--strict: %s", session->shortfall);
	return session->status ? session->status : EXIT_NOT_COUNTED;
}

int stat_main(int argc, char **argv)
{
	struct session session = {};
	struct stat_options *options = &session.options;
	int status;

	stat_parse_options(options, argc, argv);
	input_init(&session.input, STDIN_FILENO);
	run_init();
	options->output.pmu = pmu_name();
	plan_make(&session.plan, options);
	session.progress = (options->repeat || session.plan.nr_passes > 1) &&
			   !options->verbose && isatty(STDERR_FILENO);
	report_reserve(&options->output);
	if (options->repeat)
		repeat(&session);
	else
		run_once(&session);
	report_close(&options->output);
	status = exit_status(&session);

	history_free(&session.history);
	plan_free(&session.plan);
	stat_free_options(options);
	return status;
}
