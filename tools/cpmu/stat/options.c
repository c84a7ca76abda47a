// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../lib/topdown.h"
#include "../event_list.h"
#include "../pmu.h"
#include "control.h"
#include "each_cgroup.h"
#include "meter.h"
#include "regions.h"
#include "stat.h"
#include "subject.h"
#include "../util.h"

/* Those in lacking.def */
#define LACKING_LETTERS "bgnST"

#define MAX_RUNS 100000
#define MAX_INTERVAL_MS (24 * 3600 * 1000)

static const char usage[] =
	"Usage: cpmu stat [OPTION]... [--] [COMMAND [ARGUMENT]...]\n"
	"Count events until the command or the target ends, or until Ctrl-C.\n"
	"\n"
	"What to count ('cpmu list' has the names):\n"
	"  -e, --event LIST           such as 'cycles,{branches,branch-misses}:u'\n"
	"  -M, --metrics LIST         metrics, groups, 'all' or NAME=EXPRESSION\n"
	"  -d, --detailed             caches too; twice, also TLBs; thrice, prefetches\n"
	"      --all-user             every event in user mode only\n"
	"      --all-kernel           every event in the kernel only\n"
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
	"      --for-each-cgroup LIST all events in each cgroup; takes patterns\n"
	"  -i, --no-inherit           not in new threads and children\n"
	"      --function [FILE:]NAME only in calls of this function; repeatable\n"
	"      --children             with --function, in all new child processes too\n"
	"      --regions              only in the regions that it marks with libcpmu\n"
	"When:\n"
	"  -D, --delay MS             only after MS milliseconds; -1 waits for --control\n"
	"      --control CHANNEL      obey enable and disable from fifo:CTL[,ACK] or\n"
	"                             fd:CTL[,ACK]\n"
	"      --timeout MS           stop, and end the command, after MS milliseconds\n"
	"      --pre COMMAND          a shell command to run before each execution\n"
	"      --post COMMAND         one to run after each that succeeded\n"
	"The report:\n"
	"  -A, --no-aggr              a row for each CPU\n"
	"      --per-core             a row for each core\n"
	"      --per-socket           a row for each socket\n"
	"      --per-thread           a row for each thread\n"
	"  -I, --interval-print MS    one report every MS milliseconds\n"
	"      --interval-count N     with -I, only N reports\n"
	"  -r, --repeat N             the median of N runs; 0 runs until Ctrl-C\n"
	"      --metric-only          only the metrics, side by side\n"
	"  -B, --big-num              commas in numbers, unless --no-big-num\n"
	"  -v, --verbose              the raw counts and times too, on standard error\n"
	"  -x, --field-separator SEP  as CSV\n"
	"  -j, --json                 as JSON\n"
	"  -o, --output FILE          in FILE, or for - on standard output\n"
	"      --append               at the end of the file\n"
	"      --log-fd N             on this descriptor, not on standard error\n";

enum {
	OPTION_ALL_KERNEL = 256,
	OPTION_ALL_USER,
	OPTION_APPEND,
	OPTION_CHILDREN,
	OPTION_CONTROL,
	OPTION_FOR_EACH_CGROUP,
	OPTION_FUNCTION,
	OPTION_INTERVAL_COUNT,
	OPTION_LOG_FD,
	OPTION_METRIC_ONLY,
	OPTION_METRICS_FILE,
	OPTION_NO_BIG_NUM,
	OPTION_NO_METRIC_ONLY,
	OPTION_PASSES,
	OPTION_PER_CORE,
	OPTION_PER_SOCKET,
	OPTION_PER_THREAD,
	OPTION_PMU,
	OPTION_POST,
	OPTION_PRE,
	OPTION_REGIONS,
	OPTION_STRICT,
	OPTION_TIMEOUT,
	OPTION_TOPDOWN,
	OPTION_LACKING,
};

static const struct option long_options[] = {
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "all-kernel", no_argument, NULL, OPTION_ALL_KERNEL },
	{ "all-user", no_argument, NULL, OPTION_ALL_USER },
	{ "append", no_argument, NULL, OPTION_APPEND },
	{ "big-num", no_argument, NULL, 'B' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "control", required_argument, NULL, OPTION_CONTROL },
	{ "cpu", required_argument, NULL, 'C' },
	{ "delay", required_argument, NULL, 'D' },
	{ "detailed", no_argument, NULL, 'd' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "for-each-cgroup", required_argument, NULL, OPTION_FOR_EACH_CGROUP },
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	{ "help", no_argument, NULL, 'h' },
	{ "interval", required_argument, NULL, 'I' },
	{ "interval-count", required_argument, NULL, OPTION_INTERVAL_COUNT },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "json", no_argument, NULL, 'j' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "log-fd", required_argument, NULL, OPTION_LOG_FD },
	{ "metric-only", no_argument, NULL, OPTION_METRIC_ONLY },
	{ "metrics", required_argument, NULL, 'M' },
	{ "metrics-file", required_argument, NULL, OPTION_METRICS_FILE },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM },
	{ "no-inherit", no_argument, NULL, 'i' },
	{ "no-metric-only", no_argument, NULL, OPTION_NO_METRIC_ONLY },
	{ "output", required_argument, NULL, 'o' },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "per-core", no_argument, NULL, OPTION_PER_CORE },
	{ "per-socket", no_argument, NULL, OPTION_PER_SOCKET },
	{ "per-thread", no_argument, NULL, OPTION_PER_THREAD },
	{ "pid", required_argument, NULL, 'p' },
	{ "pmu", required_argument, NULL, OPTION_PMU },
	{ "post", required_argument, NULL, OPTION_POST },
	{ "pre", required_argument, NULL, OPTION_PRE },
	{ "regions", no_argument, NULL, OPTION_REGIONS },
	{ "repeat", required_argument, NULL, 'r' },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{ "tid", required_argument, NULL, 't' },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "topdown", no_argument, NULL, OPTION_TOPDOWN },
	{ "verbose", no_argument, NULL, 'v' },
#define LACKING(name, letter, advice) \
	{ name, optional_argument, NULL, OPTION_LACKING },
#include "lacking.def"
#undef LACKING
	{}
};

static const struct lacking {
	const char *name;
	char letter;
	const char *advice;
} lacking[] = {
#define LACKING(name, letter, advice) { name, letter, advice },
#include "lacking.def"
#undef LACKING
};

/* What only the end of the command line settles */
struct pending {
	bool on_cpus;
	bool has_output, has_log_fd;
	const char *control;
	char *each_cgroup;
};

/* Dies if @option, or the long one at @index, is perf's alone. */
static void refuse_lacking(int option, int index)
{
	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		const struct lacking *row = &lacking[i];
		char letter[] = { '-', row->letter, ',', ' ', '\0' };

		if (option == OPTION_LACKING ?
			    !strcmp(long_options[index].name, row->name) :
			    option == row->letter)
			die("perf stat has %s--%s, but cpmu lacks it%s%s",
			    row->letter ? letter : "", row->name,
			    row->advice ? ": " : "", row->advice ?: "");
	}
}

static bool is_long_option(const char *name)
{
	const struct option *option = long_options;

	while (option->name && strcmp(option->name, name) != 0)
		option++;
	return option->name;
}

/* perf takes "--no-" before any of its options. @word is NULL after the last. */
static void refuse_negation(const char *word)
{
	if (word && !strncmp(word, "--no-", strlen("--no-")) &&
	    !is_long_option(word + strlen("--")) &&
	    is_long_option(word + strlen("--no-")))
		die("cpmu lacks perf's way to turn an option off: leave out %s, and the option",
		    word);
}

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

static void set_mode(struct stat_options *options, unsigned int mode)
{
	if (options->mode && options->mode != mode)
		die("choose one of --all-user and --all-kernel");
	options->mode = mode;
	options->output.mode = mode == CPMU_USER ? "user" : "kernel";
}

static void set_places(struct stat_options *options, enum place_kind kind)
{
	if (options->places && options->places != kind)
		die("choose one of --per-core and --per-socket");
	options->places = kind;
}

/* At once, before a file of ours takes the number. To perf too, 0 is none. */
static void set_log_fd(struct report_output *output, const char *text)
{
	int fd = parse_number("--log-fd", text, 0, INT_MAX);
	int flags = fcntl(fd, F_GETFL);

	if (fd && (flags < 0 || (flags & O_ACCMODE) == O_RDONLY))
		die("--log-fd: descriptor %d is not open for writing", fd);
	output->fd = fd == STDERR_FILENO ? 0 : fd;
}

/* Each of these returns false for an option that is not of its kind. */
static bool take_report_option(struct report_output *output,
			       struct pending *pending, int option)
{
	switch (option) {
	case 'B':
	case OPTION_NO_BIG_NUM:
		output->plain_numbers = option != 'B';
		break;
	case 'j':
		set_format(output, REPORT_JSON);
		break;
	case 'o':
		output->path = strcmp(optarg, "-") ? optarg : NULL;
		output->fd = output->path ? 0 : STDOUT_FILENO;
		pending->has_output = true;
		break;
	case 'x':
		set_separator(output, optarg);
		break;
	case OPTION_APPEND:
		output->append = true;
		break;
	case OPTION_LOG_FD:
		set_log_fd(output, optarg);
		pending->has_log_fd = true;
		break;
	case OPTION_METRIC_ONLY:
	case OPTION_NO_METRIC_ONLY:
		output->metrics_only = option == OPTION_METRIC_ONLY;
		break;
	default:
		return false;
	}
	return true;
}

static bool take_time_option(struct stat_options *options,
			     struct pending *pending, int option)
{
	switch (option) {
	case 'D':
		options->delay_ms = parse_number("-D", optarg, -1, INT_MAX);
		break;
	case 'I':
		options->interval_ns = NS_PER_MS *
				       parse_number("-I", optarg, 1,
						    MAX_INTERVAL_MS);
		break;
	case 'r':
		options->repeat = true;
		options->runs = parse_number("-r", optarg, 0, MAX_RUNS);
		break;
	case OPTION_CONTROL:
		pending->control = optarg;
		break;
	case OPTION_INTERVAL_COUNT:
		options->interval_count = parse_number("--interval-count",
						       optarg, 0, INT_MAX);
		break;
	case OPTION_POST:
		options->post = optarg;
		break;
	case OPTION_PRE:
		options->pre = optarg;
		break;
	case OPTION_TIMEOUT:
		options->timeout_ns = NS_PER_MS * parse_number("--timeout",
							       optarg, 0,
							       INT_MAX);
		break;
	default:
		return false;
	}
	return true;
}

static bool take_target_option(struct stat_options *options,
			       struct pending *pending, int option)
{
	switch (option) {
	case 'A':
		options->per_cpu = true;
		break;
	case 'a':
		pending->on_cpus = true;
		break;
	case 'C':
		id_list_parse(&options->cpus, "-C", optarg, true);
		break;
	case 'G':
		append_item(&options->cgroups, optarg);
		break;
	case 'i':
		options->no_inherit = true;
		break;
	case 'p':
		id_list_parse(&options->processes, "-p", optarg, false);
		break;
	case 't':
		id_list_parse(&options->threads, "-t", optarg, false);
		break;
	case OPTION_CHILDREN:
		options->children = true;
		break;
	case OPTION_FOR_EACH_CGROUP:
		append_item(&pending->each_cgroup, optarg);
		break;
	case OPTION_FUNCTION:
		append_text(&options->functions, &options->nr_functions,
			    trimmed(optarg));
		break;
	case OPTION_PER_CORE:
	case OPTION_PER_SOCKET:
		set_places(options, option == OPTION_PER_CORE ? PLACE_CORE :
								PLACE_SOCKET);
		break;
	case OPTION_REGIONS:
		options->regions = true;
		break;
	case OPTION_PER_THREAD:
		options->per_thread = true;
		break;
	default:
		return false;
	}
	return true;
}

static void take_option(struct stat_options *options, int option)
{
	switch (option) {
	case 'd':
		options->detail++;
		break;
	case 'e':
		append_events(&options->events, optarg);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(0);
	case 'M':
		append_item(&options->metrics, optarg);
		break;
	case 'v':
		options->verbose = true;
		break;
	case OPTION_ALL_KERNEL:
	case OPTION_ALL_USER:
		set_mode(options,
			 option == OPTION_ALL_USER ? CPMU_USER : CPMU_KERNEL);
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
	if (options->per_thread && !options->regions && !on_tasks && !on_cpus &&
	    !options->nr_functions)
		die("--per-thread needs -p, -t, -a, --function or --regions");
	if (options->children && !options->nr_functions)
		die("--children needs --function");
	if (options->repeat && !options->command)
		die("-r needs a command to repeat");
	if (options->repeat && (options->interval_ns || options->per_thread))
		die("-r does not go with -I or --per-thread");
}

static void check_perfs_options(const struct stat_options *options,
				const struct pending *pending)
{
	if (options->places && !pending->on_cpus)
		die("--per-core and --per-socket need -a or -C");
	if (options->places && (options->per_cpu || options->per_thread))
		die("--per-core and --per-socket do not go with -A or --per-thread");
	if (pending->each_cgroup && (options->cgroups || options->per_thread))
		die("--for-each-cgroup does not go with -G or --per-thread");
	if (options->interval_count && !options->interval_ns)
		die("--interval-count needs -I");
	if (options->timeout_ns && options->interval_ns)
		die("--timeout does not go with -I: use --interval-count");
	if (options->delay_ms < 0 && !pending->control)
		die("-D -1 needs --control, or nothing would ever be counted");
	if (pending->has_output && pending->has_log_fd)
		die("choose one of -o and --log-fd");
}

static const char *scope_of(const struct stat_options *options)
{
	if (options->cpus.count)
		return options->all_cpus ? "--all-cpus" : "--cpu";
	if (!stat_counts_command(options))
		return options->processes.count ? "--pid" : "--tid";
	if (options->no_inherit)
		return "--no-inherit";
	if (options->control)
		return "--control";
	if (options->delay_ms)
		return "--delay";
	return options->timeout_ns ? "--timeout" : NULL;
}

static int next_option(int argc, char **argv, int *index)
{
	refuse_negation(argv[optind ?: 1]);
	return getopt_long(argc, argv,
			   "+AaBC:D:de:G:hI:ijM:o:p:r:t:vx:" LACKING_LETTERS,
			   long_options, index);
}

void stat_parse_options(struct stat_options *options, int argc, char **argv)
{
	struct pending pending = {};
	int option, index = 0;

	*options = (struct stat_options){ .source = &counter_source };
	while ((option = next_option(argc, argv, &index)) != -1) {
		refuse_lacking(option, index);
		if (!take_report_option(&options->output, &pending, option) &&
		    !take_time_option(options, &pending, option) &&
		    !take_target_option(options, &pending, option))
			take_option(options, option);
	}
	if (optind < argc)
		options->command = argv + optind;

	/* As in perf, no target at all means the whole system. */
	pending.on_cpus |= options->cpus.count || options->cgroups ||
			   pending.each_cgroup ||
			   (!options->command && !options->processes.count &&
			    !options->threads.count);
	check_combination(options, pending.on_cpus);
	check_perfs_options(options, &pending);
	options->subject = subject_of(options, pending.on_cpus);
	options->all_cpus = pending.on_cpus && !options->cpus.count;
	if (options->all_cpus)
		target_online_cpus(&options->cpus);
	if (pending.control)
		options->control = control_open(pending.control);
	if (pending.each_cgroup)
		each_cgroup_select(options, pending.each_cgroup);
	if (options->regions)
		regions_select(options);
	if (options->nr_functions)
		meter_select(options);
	options->output.scope = scope_of(options);
	free(pending.each_cgroup);
}

void stat_free_options(struct stat_options *options)
{
	free(options->events);
	free(options->metrics);
	free(options->metrics_files);
	free(options->cgroups);
	free(options->each_cgroup);
	free(options->control);
	free(options->functions);
	free(options->subject);
	id_list_free(&options->processes);
	id_list_free(&options->threads);
	id_list_free(&options->cpus);
}
