// SPDX-License-Identifier: GPL-2.0-only
#include "rounds.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <unistd.h>

#include "../report/phrase.h"
#include "record.h"

/* Not the command's own status, since 1 is the verdict of --fail-above. */
#define EXIT_RUN_FAILED 2

#define BAR "########################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

struct rounds {
	struct comparison *comparison;
	const struct plan *plan;
	struct input *input;
	bool warm;
	bool has_bar;
	uint64_t start_ns; /* after the warm-up */

	struct subject *subject; /* that is running */
	int status; /* of its run */
};

/* These run in the child. Standard output is kept for the report. */
static void show_output(void)
{
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void show_errors(void)
{
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
}

static void show_nothing(void)
{
	show_errors();
	dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* It is inherited, and takes effect at an exec. */
static void turn_aslr_off(void)
{
	int persona = personality(0xffffffff);

	if (persona < 0 || personality(persona | ADDR_NO_RANDOMIZE) < 0)
		die("cannot turn address randomisation off: %m (a container's seccomp profile may forbid it)");
}

/* The parts of the two limits that are used up; 1 or more is all. */
static double runs_used(const struct comparison *comparison)
{
	return (double)comparison->study.rounds /
	       (double)comparison->options.max_runs;
}

static double time_used(const struct rounds *rounds)
{
	const struct compare_options *options = &rounds->comparison->options;
	const struct study *study = &rounds->comparison->study;
	double used = (double)(now_ns() - rounds->start_ns + 1) /
		      (double)(options->max_ns + 1);

	/* By default, a slow command still gets the runs that a verdict needs. */
	if (options->max_ns_given)
		return used;
	return fmin(used,
		    (double)study->rounds / (double)study_first_look(study));
}

/*
 * The cursor is left at the start, so that a message would not follow the bar. It
 * shows no results: to stop when they look good would void the intervals.
 */
static void show_bar(const struct rounds *rounds)
{
	const struct comparison *comparison = rounds->comparison;
	double used = fmin(1, fmax(runs_used(comparison), time_used(rounds)));

	if (rounds->has_bar)
		fprintf(stderr, "\r[%-*.*s] run %zu\r", BAR_WIDTH,
			(int)(used * BAR_WIDTH), BAR,
			comparison->study.rounds + 1);
}

static void hide_bar(const struct rounds *rounds)
{
	if (rounds->has_bar)
		fprintf(stderr, "\r%*s\r", BAR_WIDTH + 16, "");
}

static void take_report(const struct report *report, void *context)
{
	struct rounds *rounds = context;

	rounds->status = report->status;
	record_run(rounds->subject, rounds->plan, report);
}

static _Noreturn void exit_of_failure(const struct rounds *rounds)
{
	const struct comparison *comparison = rounds->comparison;
	bool hidden = rounds->warm && !comparison->options.show_output;

	hide_bar(rounds);
	complain("'%s' failed with status %d in %s%s", rounds->subject->command,
		 rounds->status,
		 rounds->warm ?
			 phrase("run %zu", comparison->study.rounds + 1) :
			 "the warm-up",
		 hidden ? "; --show-output shows what it writes" : "");
	exit(EXIT_RUN_FAILED);
}

/* A limit on what cannot be measured must not pass. */
static void check_gates(const struct rounds *rounds,
			const struct subject *subject)
{
	for (size_t i = 0; i < subject->nr_series; i++) {
		const struct change *change = &subject->changes[i];
		const char *obstacle = change_obstacle(change,
						       &subject->series[i]);

		if (change->rules.has_limit && obstacle) {
			hide_bar(rounds);
			die("--fail-above cannot compare %s: %s",
			    subject->series[i].name, obstacle);
		}
	}
}

/* Returns as stat_run() does. */
static int run_round(struct rounds *rounds)
{
	const struct compare_options *options = &rounds->comparison->options;
	struct study *study = &rounds->comparison->study;
	struct stat_options stat = options->stat;
	size_t order[STUDY_MAX_COMMANDS];

	stat.before_exec = options->show_output ? show_output :
			   rounds->warm		? show_nothing :
						  show_errors;
	study_shuffle(study, order);
	for (size_t i = 0; i < study->nr_subjects; i++) {
		int interrupted;

		rounds->subject = &study->subjects[order[i]];
		stat.command = options->commands[order[i]].words;
		if (rounds->warm)
			show_bar(rounds);
		interrupted = stat_run(&stat, rounds->plan, rounds->input,
				       take_report, rounds);
		if (interrupted)
			return interrupted;
		if (rounds->status)
			exit_of_failure(rounds);
	}
	for (size_t i = 0; i < study->nr_subjects; i++) {
		struct subject *subject = &study->subjects[i];

		if (subject->reference && !subject->changes)
			record_match(subject, study->paired, options);
		if (subject->reference)
			check_gates(rounds, subject);
	}
	return 0;
}

static void keep_whole_rounds(struct study *study)
{
	for (size_t i = 0; i < study->nr_subjects; i++)
		record_keep(&study->subjects[i], study->rounds);
}

static enum ending run_until_the_end(struct rounds *rounds, int *interrupted)
{
	struct comparison *comparison = rounds->comparison;
	struct study *study = &comparison->study;
	bool compares = study->nr_subjects > 1 || comparison->baseline.path;

	rounds->warm = true;
	rounds->start_ns = now_ns();
	do {
		*interrupted = run_round(rounds);
		if (*interrupted)
			return ENDED_BY_SIGNAL;
		study->rounds++;
		if (runs_used(comparison) >= 1)
			return ENDED_BY_RUNS;
		if (time_used(rounds) >= 1)
			return ENDED_BY_TIME;
	} while (!compares || !study_look(study));
	return ENDED_SETTLED;
}

int rounds_run(struct comparison *comparison, const struct plan *plan,
	       struct input *input)
{
	const struct compare_options *options = &comparison->options;
	struct study *study = &comparison->study;
	struct rounds rounds = {
		.comparison = comparison,
		.plan = plan,
		.input = input,
		.has_bar = isatty(STDERR_FILENO) && !options->show_output,
	};
	int interrupted = 0;

	if (options->no_aslr)
		turn_aslr_off();
	if (rounds.has_bar && options->warmup)
		complain("warming up");
	for (size_t i = 0; i < options->warmup && !interrupted; i++) {
		interrupted = run_round(&rounds);
		keep_whole_rounds(study);
	}
	if (interrupted)
		return interrupted;

	comparison->ending = run_until_the_end(&rounds, &interrupted);
	hide_bar(&rounds);
	keep_whole_rounds(study);
	if (study->rounds && comparison->ending != ENDED_SETTLED)
		study_conclude(study);
	return interrupted;
}
