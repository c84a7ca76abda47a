// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "../../lib/topdown.h"
#include "../event_list.h"
#include "../pmu.h"
#include "meter.h"
#include "stat.h"
#include "../util.h"

#define MAX_RUNS 100000
#define MAX_INTERVAL_MS (24 * 3600 * 1000)

static const char usage[] =
	"Usage: cpmu stat [OPTION]... [--] [COMMAND [ARGUMENT]...]\n"
	"Count events until the command or the target ends, or until Ctrl-C.\n"
	"\n"
	"What to count ('cpmu list' has the names):\n"
	"  -e, --event LIST           such as 'cycles,{branches,branch-misses}:u'\n"
	"  -M, --metrics LIST         metrics, groups, 'all' or NAME=EXPRESSION\n"
	"      --topdown              where the cycles go, as a tree of shares\n"
	"      --metrics-file FILE    more events and metrics, in perf's JSON; repeatable\n"
	"      --passes               run the command as often as it takes not to estimate\n"
	"      --strict               exit with 123 if a count is missing or incomplete\n"
	"      --pmu NAME             insist on 'custom_pmu', or on 'kernel' for its own\n"
	"Where, if not in the command and its children:\n"
	"  -p, --pid LIST             in these processes\n"
	"  -t, --tid LIST             in these threads\n"
	"  -a, --all-cpus             on every CPU\n"
	"  -C, --cpu LIST             on these CPUs, such as 0,2-3\n"
	"  -G, --cgroup LIST          in one cgroup, or in one for each event\n"
	"  -i, --no-inherit           not in new threads and children\n"
	"      --function [FILE:]NAME only in calls of this function; repeatable\n"
	"      --children             with --function, in all new child processes too\n"
	"The report:\n"
	"  -A, --no-aggr              a row for each CPU\n"
	"      --per-thread           a row for each thread\n"
	"  -I, --interval-print MS    one report every MS milliseconds\n"
	"  -r, --repeat N             the median of N runs; 0 runs until Ctrl-C\n"
	"  -x, --field-separator SEP  as CSV\n"
	"  -j, --json                 as JSON\n"
	"  -o, --output FILE          in FILE, not on standard error\n";

enum {
	OPTION_CHILDREN = 256,
	OPTION_FUNCTION,
	OPTION_METRICS_FILE,
	OPTION_PASSES,
	OPTION_PER_THREAD,
	OPTION_PMU,
	OPTION_STRICT,
	OPTION_TOPDOWN,
};

static const struct option long_options[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "cpu", required_argument, NULL, 'C' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	{ "help", no_argument, NULL, 'h' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json", no_argument, NULL, 'j' },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metrics-file", required_argument, NULL, OPTION_METRICS_FILE },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "pmu", required_argument, NULL, OPTION_PMU },
	{ "repeat", required_argument, NULL, 'r' },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{ "tid", required_argument, NULL, 't' },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{}
};

static void set_format(struct report_output *output, enum report_format format)
{
	if (output->format != REPORT_TABLE && output->format != format)
		die("choose one of -x and --json");
	output->format = format;
}

static void set_separator(struct report_output *output, const char *separator)
{
	set_format(output, REPORT_CSV);
	if (!*separator || strpbrk(separator, "\"\r\n"))
		die("-x takes a separator, which holds no quote or line end");
	output->separator = strcmp(separator, "\\t") ? separator : "\t";
}

static void take_option(struct stat_options *options, int option)
{
	switch (option) {
	case 'A':
		options->per_cpu = true;
		break;
	case 'C':
		id_list_parse(&options->cpus, "-C", optarg, true);
		break;
	case 'e':
		append_events(&options->events, optarg);
		break;
	case 'G':
		append_item(&options->cgroups, optarg);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case 'I':
		options->interval_ns = NS_PER_MS *
				       parse_number("-I", optarg, 1,
						    MAX_INTERVAL_MS);
		break;
	case 'i':
		options->no_inherit = true;
		break;
	case 'j':
		set_format(&options->output, REPORT_JSON);
		break;
	case 'M':
		append_item(&options->metrics, optarg);
		break;
	case 'o':
		options->output.path = optarg;
		break;
	case 'p':
		id_list_parse(&options->processes, "-p", optarg, false);
		break;
	case 'r':
		options->repeat = true;
		options->runs = parse_number("-r", optarg, 0, MAX_RUNS);
		break;
	case 't':
		id_list_parse(&options->threads, "-t", optarg, false);
		break;
	case 'x':
		set_separator(&options->output, optarg);
		break;
	case OPTION_CHILDREN:
		options->children = true;
		break;
	case OPTION_FUNCTION:
		append_text(&options->functions, &options->nr_functions,
			    trimmed(optarg));
		break;
	case OPTION_METRICS_FILE:
		append_text(&options->metrics_files, &options->nr_metrics_files,
			    optarg);
		break;
	case OPTION_TOPDOWN:
		append_item(&options->metrics, CPMU_TOPDOWN);
		break;
	case OPTION_PASSES:
		options->passes = true;
		break;
	case OPTION_PER_THREAD:
		options->per_thread = true;
		break;
	case OPTION_PMU:
		pmu_insist(optarg);
		break;
	case OPTION_STRICT:
		options->strict = true;
		break;
	default:
		die_of_usage("stat");
	}
}

static void check_passes(const struct stat_options *options)
{
	if (options->processes.count || options->threads.count)
		die("--passes does not go with -p or -t: a running task cannot be run again");
	if (!options->command)
		die("--passes needs a command to run");
	if (options->interval_ns || options->per_thread)
		die("--passes does not go with -I or --per-thread: each pass has its own intervals and threads");
	if (options->cgroups && strchr(options->cgroups, ','))
		die("--passes takes one cgroup, for all events");
}

static void check_combination(const struct stat_options *options, bool on_cpus)
{
	bool on_tasks = options->processes.count || options->threads.count;

	if (options->passes)
		check_passes(options);
	if (on_tasks && on_cpus)
		die("-p and -t count in tasks; they do not go with -a, -C or -G");
	if (options->per_cpu && !on_cpus)
		die("-A needs -a or -C");
	if (options->per_thread &&
	    (options->cpus.count || options->cgroups || options->per_cpu))
		die("--per-thread does not go with -A, -C or -G");
	if (options->per_thread && !on_tasks && !on_cpus)
		die("--per-thread needs -p, -t or -a");
	if (options->children && !options->nr_functions)
		die("--children needs --function");
	if (options->repeat && !options->command)
		die("-r needs a command to repeat");
	if (options->repeat && (options->interval_ns || options->per_thread))
		die("-r does not go with -I or --per-thread");
}

static void append_ids(char **text, const char *noun,
		       const struct id_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *before = *text ? ", " : "";
		char *longer = formatted("%s%s%s%d", *text ? *text : "",
					 i ? "," : before, i ? "" : noun,
					 list->ids[i]);

		free(*text);
		*text = longer;
	}
}

static char *describe_target(const struct stat_options *options, bool on_cpus)
{
	char *text = NULL, *longer;

	append_ids(&text, "process ", &options->processes);
	append_ids(&text, "thread ", &options->threads);
	append_ids(&text, "CPU ", &options->cpus);
	if (text || on_cpus || !options->command)
		return text ? text : formatted("all CPUs");

	for (char **word = options->command; *word; word++) {
		longer = formatted("%s%s%s%s", text ? text : "'",
				   text ? " " : "", *word, word[1] ? "" : "'");
		free(text);
		text = longer;
	}
	return text;
}

void stat_parse_options(struct stat_options *options, int argc, char **argv)
{
	bool on_cpus = false;
	int option;

	*options = (struct stat_options){ .source = &counter_source };
	while ((option = getopt_long(argc, argv, "+AaC:e:G:hI:ijM:o:p:r:t:x:",
				     long_options, NULL)) != -1) {
		if (option == 'a')
			on_cpus = true;
		else
			take_option(options, option);
	}
	if (optind < argc)
		options->command = argv + optind;

	/* As in perf, no target at all means the whole system. */
	on_cpus |= options->cpus.count || options->cgroups ||
		   (!options->command && !options->processes.count &&
		    !options->threads.count);
	check_combination(options, on_cpus);
	options->subject = describe_target(options, on_cpus);
	options->all_cpus = on_cpus && !options->cpus.count;
	if (options->all_cpus)
		target_online_cpus(&options->cpus);
	if (options->nr_functions)
		meter_select(options);
}

void stat_free_options(struct stat_options *options)
{
	free(options->events);
	free(options->metrics);
	free(options->metrics_files);
	free(options->cgroups);
	free(options->functions);
	free(options->subject);
	id_list_free(&options->processes);
	id_list_free(&options->threads);
	id_list_free(&options->cpus);
}
