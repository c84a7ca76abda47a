// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu compare`: did it get faster? */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../commands.h"
#include "../pmu.h"
#include "../report/phrase.h"
#include "../stat/run.h"
#include "rounds.h"

#define DEFAULT_EVENTS "instructions,cycles,task-clock"

/* Under --fail-above */
#define EXIT_WORSE 1

/* The baseline whose names are being looked up */
static const char *names_from;

/* An unknown name is fatal, and the user has typed none. */
static void explain_names(void)
{
	if (names_from)
		complain("the events and metrics are those of %s: choose others with -e or -M",
			 names_from);
}

static bool lists(const char *events, const char *name)
{
	char *copy = formatted("%s", events ?: ""), *rest = copy;
	bool found = false;

	while (rest && !found)
		found = !strcasecmp(strsep(&rest, ",{}: \t\r\n"), name);
	free(copy);
	return found;
}

static void choose_events(struct comparison *comparison)
{
	const struct setting *then = &comparison->baseline.setting;
	struct compare_options *options = &comparison->options;
	struct stat_options *stat = &options->stat;

	if (!stat->events && !stat->metrics) {
		names_from = options->baseline;
		atexit(explain_names);
		if (then->events || !then->metrics)
			append_item(&stat->events,
				    then->events ?: DEFAULT_EVENTS);
		if (then->metrics)
			append_item(&stat->metrics, then->metrics);
		stat->detail = then->detail;
	}
	for (size_t i = 0; i < options->nr_limits; i++) {
		if (!strcasecmp(options->limits[i].name,
				COMPARE_DEFAULT_GATE) &&
		    !lists(stat->events, COMPARE_DEFAULT_GATE))
			append_item(&stat->events, COMPARE_DEFAULT_GATE);
	}
}

static const char *cpu_model(void)
{
	if (*cpu_info("CPU implementer"))
		return phrase("Arm implementer %s, part %s",
			      cpu_info("CPU implementer"),
			      cpu_info("CPU part"));
	return phrase("%s, family %s, model %s", cpu_info("model name"),
		      cpu_info("cpu family"), cpu_info("model"));
}

static void begin_study(struct comparison *comparison)
{
	const struct compare_options *options = &comparison->options;
	struct study *study = &comparison->study;
	uint64_t seed = now_ns();

	memcpy(study->random, &seed, sizeof(study->random));
	study->paired = !options->baseline;
	study->nr_subjects = options->nr_commands;
	study->subjects = zeroed(study->nr_subjects, sizeof(*study->subjects));
	for (size_t i = 0; i < study->nr_subjects; i++) {
		struct subject *subject = &study->subjects[i];

		subject->command = options->commands[i].text;
		if (options->baseline)
			subject->reference =
				baseline_find(&comparison->baseline,
					      subject->command);
		else if (i)
			subject->reference = study->subjects;
	}
}

static void write_report(const struct comparison *comparison, const char *path,
			 bool as_json)
{
	struct report_output output = { .fd = STDOUT_FILENO };

	if (path && strcmp(path, "-") != 0)
		output.path = path;
	report_open(&output);
	if (as_json)
		comparison_json(output.file, comparison);
	else
		comparison_print(output.file, comparison);
	report_close(&output);
}

/* The new baseline, until it is whole */
static char *draft;

static void remove_draft(void)
{
	if (draft)
		unlink(draft);
}

/* A full disk must not cost the old baseline. */
static void save(const struct comparison *comparison, const char *path)
{
	struct stat old;

	if (!strcmp(path, "-") || lstat(path, &old) || !S_ISREG(old.st_mode)) {
		write_report(comparison, path, true);
		return;
	}
	draft = formatted("%s.%d", path, getpid());
	atexit(remove_draft);
	write_report(comparison, draft, true);
	if (chmod(draft, old.st_mode) || rename(draft, path))
		die("cannot write %s: %m", path);
	free(draft);
	draft = NULL;
}

static void report(const struct comparison *comparison)
{
	const struct compare_options *options = &comparison->options;

	write_report(comparison, options->output,
		     options->format == COMPARE_JSON);
	if (options->save && comparison->ending == ENDED_BY_SIGNAL)
		complain("interrupted, so %s is not written", options->save);
	else if (options->save)
		save(comparison, options->save);

	/* The log of a job says why it failed, wherever the report went. */
	if (options->output || options->format != COMPARE_TABLE) {
		for (size_t i = 0; i < comparison->nr_warnings; i++)
			complain("warning: %s", comparison->warnings[i]);
		for (size_t i = 0; i < comparison->nr_failures; i++)
			complain("%s", comparison->failures[i]);
	}
}

int compare_main(int argc, char **argv)
{
	struct comparison comparison = {};
	struct compare_options *options = &comparison.options;
	struct input input;
	struct plan plan;
	const char *pmu;
	int status;

	input_init(&input, STDIN_FILENO);
	compare_parse_options(options, argc, argv);
	if (options->baseline)
		baseline_load(&comparison.baseline, options->baseline);
	begin_study(&comparison);
	run_init();
	pmu = pmu_name();
	choose_events(&comparison);
	plan_make(&plan, &options->stat);
	names_from = NULL;
	comparison.nr_passes = plan.nr_passes;
	comparison.setting = (struct setting){
		.cpu = cpu_model(),
		.pmu = pmu,
		.events = options->stat.events,
		.metrics = options->stat.metrics,
		.detail = options->stat.detail,
		.no_aslr = options->no_aslr,
	};

	status = rounds_run(&comparison, &plan, &input);
	if (comparison.study.rounds) {
		comparison_review(&comparison, input.exhausted);
		report(&comparison);
	}
	if (!status && comparison.nr_failures)
		status = EXIT_WORSE;

	free(comparison.warnings);
	free(comparison.failures);
	subjects_free(comparison.study.subjects, comparison.study.nr_subjects);
	subjects_free(comparison.baseline.subjects,
		      comparison.baseline.nr_subjects);
	plan_free(&plan);
	compare_free_options(options);
	return status;
}
