// SPDX-License-Identifier: GPL-2.0-only
#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

#include "../../lib/word.h"
#include "../event_list.h"
#include "../pmu.h"
#include "study.h"

#define DEFAULT_RUNS 1000
#define DEFAULT_RUNS_ALONE 30 /* with nothing to compare, only to save */
#define DEFAULT_SECONDS 10
#define DEFAULT_TOLERANCE 0.01

#define MAX_SECONDS 1000000
#define MAX_PERCENT 1000000

static const char usage[] =
	"Usage: cpmu compare [OPTION]... [--] 'COMMAND' 'COMMAND'...\n"
	"Run the commands in turns, and tell how each differs from the first.\n"
	"\n"
	"What to compare, besides the elapsed time and peak memory:\n"
	"  -e, --event LIST           by default instructions,cycles,task-clock\n"
	"  -M, --metrics LIST         metrics, groups, 'all' or NAME=EXPRESSION\n"
	"      --metrics-file FILE    more events and metrics, in perf's JSON; repeatable\n"
	"      --pmu NAME             insist on 'custom_pmu', or on 'kernel' for its own\n"
	"The runs:\n"
	"      --shell                give the commands to /bin/sh\n"
	"      --no-aslr              turn address randomisation off\n"
	"      --show-output          let the commands write, to standard error\n"
	"      --warmup N             runs of each that are left out (1)\n"
	"      --max-runs N           the most runs of each (1000)\n"
	"      --max-time SECONDS     begin no round later (10, once there are enough)\n"
	"The verdicts:\n"
	"      --tolerance PERCENT    within which things are the same (1)\n"
	"      --more-is-better NAME  for this event or metric; repeatable\n"
	"      --fail-above [NAME=]PERCENT\n"
	"                             exit with 1 if instructions, or NAME, are surely\n"
	"                             worse by more; repeatable\n"
	"Across builds, where one command is enough:\n"
	"      --save FILE            keep the runs in FILE\n"
	"      --baseline FILE        compare with those, or with 'cpmu stat --json -r'\n"
	"The report:\n"
	"  -j, --json                 as JSON\n"
	"      --markdown             as Markdown\n"
	"  -o, --output FILE          in FILE, not on standard output\n";

enum {
	OPTION_BASELINE = 256,
	OPTION_FAIL_ABOVE,
	OPTION_MARKDOWN,
	OPTION_MAX_RUNS,
	OPTION_MAX_TIME,
	OPTION_METRICS_FILE,
	OPTION_MORE_IS_BETTER,
	OPTION_NO_ASLR,
	OPTION_PMU,
	OPTION_SAVE,
	OPTION_SHELL,
	OPTION_SHOW_OUTPUT,
	OPTION_TOLERANCE,
	OPTION_WARMUP,
};

static const struct option long_options[] = {
	{ "baseline", required_argument, NULL, OPTION_BASELINE },
	{ "event", required_argument, NULL, 'e' },
	{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{ "markdown", no_argument, NULL, OPTION_MARKDOWN },
	{ "max-runs", required_argument, NULL, OPTION_MAX_RUNS },
	{ "max-time", required_argument, NULL, OPTION_MAX_TIME },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metrics-file", required_argument, NULL, OPTION_METRICS_FILE },
	{ "more-is-better", required_argument, NULL, OPTION_MORE_IS_BETTER },
	{ "no-aslr", no_argument, NULL, OPTION_NO_ASLR },
	{ "output", required_argument, NULL, 'o' },
	{ "pmu", required_argument, NULL, OPTION_PMU },
	{ "save", required_argument, NULL, OPTION_SAVE },
	{ "shell", no_argument, NULL, OPTION_SHELL },
	{ "show-output", no_argument, NULL, OPTION_SHOW_OUTPUT },
	{ "tolerance", required_argument, NULL, OPTION_TOLERANCE },
	{ "warmup", required_argument, NULL, OPTION_WARMUP },
	{}
};

/* The number may be followed by @unit. */
static double parse_amount(const char *option, const char *text,
			   const char *unit, double max)
{
	char *end;
	double number = strtod(text, &end);
	struct cpmu_word rest = cpmu_word(cpmu_after_blanks(end));

	cpmu_word_strip(&rest, unit);
	if (end == text || *cpmu_after_blanks(rest.text) ||
	    !(number >= 0 && number <= max))
		die("%s takes a number from 0 to %.0f, such as 2 or 0.5%s, not '%s'",
		    option, max, unit, text);
	return number;
}

static double parse_share(const char *option, const char *text)
{
	return parse_amount(option, text, "%", MAX_PERCENT) / 100;
}

static void add_limit(struct compare_options *options, char *text)
{
	struct compare_limit limit = { .name = COMPARE_DEFAULT_GATE };
	char *equals = strrchr(text, '=');

	limit.share = parse_share("--fail-above", equals ? equals + 1 : text);
	if (equals) {
		*equals = '\0';
		limit.name = trimmed(text);
	}
	options->limits = resized(options->limits, options->nr_limits + 1,
				  sizeof(limit));
	options->limits[options->nr_limits++] = limit;
}

static void set_format(struct compare_options *options,
		       enum compare_format format)
{
	if (options->format != COMPARE_TABLE && options->format != format)
		die("choose one of --json and --markdown; --save writes the JSON too");
	options->format = format;
}

static void take_option(struct compare_options *options, int option)
{
	switch (option) {
	case 'e':
		append_events(&options->stat.events, optarg);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case 'j':
		set_format(options, COMPARE_JSON);
		break;
	case 'M':
		append_item(&options->stat.metrics, optarg);
		break;
	case 'o':
		options->output = optarg;
		break;
	case OPTION_BASELINE:
		options->baseline = optarg;
		break;
	case OPTION_FAIL_ABOVE:
		add_limit(options, optarg);
		break;
	case OPTION_MARKDOWN:
		set_format(options, COMPARE_MARKDOWN);
		break;
	case OPTION_MAX_RUNS:
		options->max_runs = parse_number("--max-runs", optarg, 1,
						 SERIES_MAX_RUNS);
		break;
	case OPTION_MAX_TIME:
		options->max_ns = NS_PER_SECOND * parse_amount("--max-time",
							       optarg, "s",
							       MAX_SECONDS);
		options->max_ns_given = true;
		break;
	case OPTION_METRICS_FILE:
		append_text(&options->stat.metrics_files,
			    &options->stat.nr_metrics_files, optarg);
		break;
	case OPTION_MORE_IS_BETTER:
		append_text(&options->more_is_better,
			    &options->nr_more_is_better, trimmed(optarg));
		break;
	case OPTION_NO_ASLR:
		options->no_aslr = true;
		break;
	case OPTION_PMU:
		pmu_insist(optarg);
		break;
	case OPTION_SAVE:
		options->save = optarg;
		break;
	case OPTION_SHELL:
		options->shell = true;
		break;
	case OPTION_SHOW_OUTPUT:
		options->show_output = true;
		break;
	case OPTION_TOLERANCE:
		options->tolerance = parse_share("--tolerance", optarg);
		break;
	case OPTION_WARMUP:
		options->warmup = parse_number("--warmup", optarg, 0,
					       SERIES_MAX_RUNS);
		break;
	default:
		die_of_usage("compare");
	}
}

/* The words are interned. */
static char **copy_words(const char *const *words, size_t count)
{
	char **copy = zeroed(count + 1, sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i] = (char *)interned(words[i]);
	return copy;
}

/* Whether it has $1, $@ or their kin, which wordexp() would take from our own. */
static bool uses_arguments(const char *text)
{
	char quote = '\0';

	for (; *text; text++) {
		if (*text == quote) {
			quote = '\0';
		} else if (quote == '\'') {
			continue;
		} else if (*text == '\\' && text[1]) {
			text++;
		} else if (!quote && strchr("'\"", *text)) {
			quote = *text;
		} else if (*text == '$' && strspn(text + 1 + (text[1] == '{'),
						  "0123456789@*#$")) {
			return true;
		}
	}
	return false;
}

static char **split(const char *text)
{
	wordexp_t found;
	char **words;

	if (uses_arguments(text))
		die("'%s' uses a shell's own variables, such as $1: add --shell, or quote the $",
		    text);
	switch (wordexp(text, &found, WRDE_NOCMD | WRDE_UNDEF)) {
	case 0:
		break;
	case WRDE_BADCHAR:
	case WRDE_CMDSUB:
		die("'%s' needs a shell: add --shell, or quote its special characters",
		    text);
	case WRDE_BADVAL:
		die("'%s' uses a variable that is not set: for ${NAME:-default}, add --shell",
		    text);
	default:
		die("cannot split '%s' into words: is a quote left open?",
		    text);
	}
	if (!found.we_wordc)
		die("'%s' names no program", text);
	words = copy_words((const char *const *)found.we_wordv, found.we_wordc);
	wordfree(&found);
	return words;
}

static void take_commands(struct compare_options *options, char **texts,
			  size_t count)
{
	if (count > STUDY_MAX_COMMANDS)
		die("more than %d commands", STUDY_MAX_COMMANDS);
	if (!count || (count == 1 && !options->save && !options->baseline))
		die("compare needs two commands, or one with --save or --baseline");
	options->nr_commands = count;
	options->commands = zeroed(count, sizeof(*options->commands));
	for (size_t i = 0; i < count; i++) {
		const char *text = cpmu_after_blanks(trimmed(texts[i]));
		const char *by_shell[] = { "/bin/sh", "-c", text };

		if (!*text)
			die("command %zu is empty", i + 1);
		if (*text == '-')
			die("'%s' is no command: put each in quotes, with its arguments",
			    text);
		options->commands[i].text = text;
		options->commands[i].words =
			options->shell ?
				copy_words(by_shell, ARRAY_SIZE(by_shell)) :
				split(text);
	}
}

/* Before the runs, which may be long, and without touching an older file */
static void check_writable(const char *path)
{
	struct stat file;
	char *copy;

	if (!path || !strcmp(path, "-"))
		return;
	copy = formatted("%s", path);
	if (!stat(path, &file) && S_ISDIR(file.st_mode))
		die("cannot write %s: it is a directory", path);
	if (access(path, W_OK) &&
	    (errno != ENOENT || !*path || access(dirname(copy), W_OK)))
		die("cannot write %s: %m", path);
	free(copy);
}

void compare_parse_options(struct compare_options *options, int argc,
			   char **argv)
{
	bool alone;
	int option;

	*options = (struct compare_options){
		.stat = { .source = &counter_source, .passes = true },
		.warmup = 1,
		.max_ns = DEFAULT_SECONDS * NS_PER_SECOND,
		.tolerance = DEFAULT_TOLERANCE,
	};
	while ((option = getopt_long(argc, argv, "e:hjM:o:", long_options,
				     NULL)) != -1)
		take_option(options, option);
	take_commands(options, argv + optind, argc - optind);

	alone = options->nr_commands == 1 && !options->baseline;
	if (alone && options->nr_limits)
		die("--fail-above needs a second command, or --baseline");
	if (!options->max_runs)
		options->max_runs = alone ? DEFAULT_RUNS_ALONE : DEFAULT_RUNS;
	check_writable(options->output);
	check_writable(options->save);
}

void compare_free_options(struct compare_options *options)
{
	for (size_t i = 0; i < options->nr_commands; i++)
		free(options->commands[i].words);
	free(options->commands);
	free(options->limits);
	free(options->more_is_better);
	stat_free_options(&options->stat);
}
