// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu top`: its options, and its loop. */
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "../../lib/remarks.h"
#include "../commands.h"
#include "../event_list.h"
#include "../pmu.h"
#include "../util.h"
#include "cgroups.h"
#include "collector.h"
#include "screen.h"

#define MAX_TABLE_SIZE (1 << 20)

static const char usage[] =
	"Usage: cpmu top [OPTION]...\n"
	"Show which processes cause the events, live.\n"
	"\n"
	"  -e, --event LIST     count these, and not cycles, instructions and misses\n"
	"  -I, --interval MS    the time between reports (1000)\n"
	"  -n, --reports N      stop after N reports\n"
	"  -g, --group WHAT     a row for each process (the default), thread or cgroup\n"
	"  -s, --sort COLUMN    pid, tid, name, cpu, ipc, or an event (the first)\n"
	"  -r, --reverse        sort the other way\n"
	"  -b, --batch          print tables, one after another\n"
	"  -j, --json           print a JSON object on one line for each report\n"
	"      --table-size N   the threads that one interval can tell apart (16384)\n"
	"      --pmu NAME       insist on 'custom_pmu', or on 'kernel' for its own\n"
	"  -h, --help           print this\n";

enum format {
	FORMAT_SCREEN,
	FORMAT_TEXT,
	FORMAT_JSON,
};

struct top {
	char *events;
	const char *sort;
	uint64_t interval_ns;
	long reports; /* or 0 for no limit */
	unsigned int table_size;
	enum format format;

	struct collector collector;
	struct cgroups cgroups;
	struct view view;
	sigset_t waiting_mask;
};

static volatile sig_atomic_t interrupted;

static enum grouping parse_grouping(char *text)
{
	text = trimmed(text);
	for (int i = 0; i < NR_GROUPINGS; i++) {
		if (!strcasecmp(text, grouping_names[i]))
			return i;
	}
	die("--group takes process, thread or cgroup, not '%s'", text);
}

static void parse_options(struct top *top, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "interval", required_argument, NULL, 'I' },
		{ "reports", required_argument, NULL, 'n' },
		{ "group", required_argument, NULL, 'g' },
		{ "sort", required_argument, NULL, 's' },
		{ "reverse", no_argument, NULL, 'r' },
		{ "batch", no_argument, NULL, 'b' },
		{ "json", no_argument, NULL, 'j' },
		{ "table-size", required_argument, NULL, 'T' },
		{ "pmu", required_argument, NULL, 'P' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "e:I:n:g:s:rbjh", options,
				     NULL)) != -1) {
		switch (option) {
		case 'e':
			append_events(&top->events, optarg);
			break;
		case 'I':
			top->interval_ns = parse_number("-I", optarg, 1,
							INT_MAX) *
					   NS_PER_MS;
			break;
		case 'n':
			top->reports = parse_number("-n", optarg, 1, INT_MAX);
			break;
		case 'g':
			top->view.sheet.grouping = parse_grouping(optarg);
			break;
		case 's':
			top->sort = optarg;
			break;
		case 'r':
			top->view.sheet.reversed = true;
			break;
		case 'b':
			if (top->format != FORMAT_JSON)
				top->format = FORMAT_TEXT;
			break;
		case 'j':
			top->format = FORMAT_JSON;
			break;
		case 'T':
			top->table_size = parse_number("--table-size", optarg,
						       1, MAX_TABLE_SIZE);
			break;
		case 'P':
			pmu_insist(optarg);
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			die_of_usage("top");
		}
	}
	if (optind < argc)
		die("top watches the whole machine, and takes no '%s'",
		    argv[optind]);
	if (top->format == FORMAT_SCREEN &&
	    !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
		top->format = FORMAT_TEXT;
}

static void choose_sort_column(struct sheet *sheet, const char *title)
{
	char *titles = NULL;

	sheet->sort_column = sheet_find_column(sheet, title);
	if (sheet->sort_column < sheet->nr_columns &&
	    sheet_shows(sheet, &sheet->columns[sheet->sort_column]))
		return;
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		if (sheet_shows(sheet, &sheet->columns[i]))
			append_item(&titles, sheet->columns[i].title);
	}
	die("there is no column '%s' to sort by, only %s", title, titles);
}

static void set_up_table(struct top *top)
{
	const struct bank *bank = &top->collector.bank;
	struct sheet *sheet = &top->view.sheet;
	/* Its notes are of the events, and not of the first moment's counts. */
	struct cpmu_set *unread = checked(cpmu_create(bank->events, 0, NULL));

	for (size_t i = 0; i < cpmu_size(bank->set); i++) {
		const struct cpmu_value *event = cpmu_get(bank->set, i);
		const char *note = cpmu_get(unread, i)->note;
		int slot = bank_slot(bank, i);

		if (slot == NO_SLOT)
			complain("%s: %s", event->name, event->reason);
		else if (note)
			complain("%s: %s", event->name, note);
		sheet_add_event(sheet, event->name, slot);
	}
	cpmu_close(unread);
	sheet_finish_columns(sheet);
	if (top->sort)
		choose_sort_column(sheet, top->sort);
	sheet->name_cgroup = cgroups_name;
	sheet->context = &top->cgroups;
}

static void clear_warnings(struct view *view)
{
	while (view->nr_warnings)
		free(view->warnings[--view->nr_warnings]);
}

static void warn_of_zeros(struct view *view)
{
	char *names = NULL;

	for (size_t i = 0; i < cpmu_size(view->set); i++) {
		const struct cpmu_value *event = cpmu_get(view->set, i);

		if (event->note && strstr(event->note, CPMU_FILTER_NOTE))
			append_item(&names, event->name);
	}
	if (names)
		view->warnings[view->nr_warnings++] = formatted(
			"Zeros may come from the host's event filter: %s",
			names);
	free(names);
}

static void update_warnings(struct top *top)
{
	const struct snapshot *snapshot = top->view.snapshot;
	struct view *view = &top->view;
	char *cpus = NULL;

	clear_warnings(view);
	if (snapshot->overflow.slot[TIME_SLOT])
		view->warnings[view->nr_warnings++] = formatted(
			"The table of %u threads is full: raise --table-size, or lower -I",
			top->table_size);
	for (size_t i = 0; i < snapshot->nr_uncounted_cpus; i++) {
		char *cpu = formatted("%d", snapshot->uncounted_cpus[i]);

		append_item(&cpus, cpu);
		free(cpu);
	}
	if (cpus)
		view->warnings[view->nr_warnings++] = formatted(
			"Work is left out, for lack of counters, on CPU %s",
			cpus);
	free(cpus);
	warn_of_zeros(view);
}

static void fill_table(struct top *top)
{
	if (!top->view.snapshot)
		return;
	if (top->view.sheet.grouping == BY_CGROUP)
		cgroups_scan(&top->cgroups);
	sheet_fill(&top->view.sheet, top->view.snapshot);
}

static void report(struct top *top)
{
	collector_next(&top->collector);
	top->view.snapshot = &top->collector.snapshot;
	top->view.set = top->collector.bank.set;
	update_warnings(top);
	fill_table(top);
	if (top->format == FORMAT_SCREEN) {
		screen_draw(&top->view);
		return;
	}
	if (top->format == FORMAT_JSON)
		view_print_json(&top->view);
	else
		view_print_text(&top->view);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the report: %m");
}

static void note_interruption(int number)
{
	interrupted = number;
}

/* Signals arrive only while we wait, so that none is slept through. */
static void catch_signals(struct top *top)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	const struct sigaction action = { .sa_handler = note_interruption };
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		struct sigaction old;

		sigaction(endings[i], NULL, &old);
		if (endings[i] == SIGHUP && old.sa_handler == SIG_IGN)
			continue; /* nohup */
		sigaction(endings[i], &action, NULL);
		sigaddset(&blocked, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &blocked, &top->waiting_mask);
}

/* Returns false to quit. */
static bool serve_terminal(struct top *top, short events)
{
	enum screen_request request;

	if (events & (POLLHUP | POLLERR | POLLNVAL))
		return false;
	request = screen_read_keys(&top->view.sheet);
	if (request == SCREEN_QUIT)
		return false;
	if (request == SCREEN_REFILL)
		fill_table(top);
	screen_draw(&top->view);
	return true;
}

/* Returns false if the user has had enough before @deadline. */
static bool wait_until(struct top *top, uint64_t deadline)
{
	bool on_screen = top->format == FORMAT_SCREEN;
	uint64_t now = now_ns();

	do {
		struct pollfd keys = { .fd = STDIN_FILENO, .events = POLLIN };
		uint64_t left = deadline > now ? deadline - now : 0;
		const struct timespec timeout = {
			.tv_sec = left / NS_PER_SECOND,
			.tv_nsec = left % NS_PER_SECOND,
		};
		int woken = ppoll(&keys, on_screen, &timeout,
				  &top->waiting_mask);

		if (interrupted ||
		    (on_screen && woken && !serve_terminal(top, keys.revents)))
			return false;
		now = now_ns();
	} while (now < deadline);
	return true;
}

static void run(struct top *top)
{
	uint64_t start = top->collector.start_ns;

	for (long n = 0; !top->reports || n < top->reports; n++) {
		/* After a stall, we skip the reports that we missed. */
		uint64_t past = (now_ns() - start) / top->interval_ns;
		bool going_on =
			wait_until(top, start + (past + 1) * top->interval_ns);

		/* A script still gets the interval that was cut short. */
		if (going_on || top->format != FORMAT_SCREEN)
			report(top);
		if (!going_on)
			return;
	}
}

int top_main(int argc, char **argv)
{
	struct top top = { .interval_ns = NS_PER_SECOND, .table_size = 16384 };

	parse_options(&top, argc, argv);
	top.view.pmu = pmu_name();
	catch_signals(&top);
	collector_open(&top.collector, top.events, top.table_size);
	set_up_table(&top);
	if (top.format == FORMAT_SCREEN) {
		screen_open();
		screen_draw(&top.view);
	}
	run(&top);
	screen_close();

	clear_warnings(&top.view);
	sheet_free(&top.view.sheet);
	cgroups_free(&top.cgroups);
	collector_close(&top.collector);
	free(top.events);
	return EXIT_SUCCESS;
}
