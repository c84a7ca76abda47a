// SPDX-License-Identifier: GPL-2.0-only
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "util.h"

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "list", list_main, "show this CPU's events and metrics" },
	{ "stat", stat_main, "count events in a command, process or system" },
	{ "compare", compare_main, "tell whether one command beats another" },
	{ "top", top_main, "show which processes cause the events, live" },
	{ "doctor", doctor_main,
	  "find out whether counting works here, and why not" },
};

static void usage(FILE *out)
{
	fputs("Usage: cpmu COMMAND [OPTION]...\n"
	      "Count CPU events, with the custom_pmu module or with the kernel's own PMU.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i].name,
			commands[i].summary);
	fputs("\nSee 'cpmu COMMAND --help', and cpmu(1).\n", out);
}

static void check_stdout(void)
{
	if (fflush(stdout) || ferror(stdout)) {
		complain("cannot write the output: %m");
		_Exit(EXIT_TROUBLE);
	}
}

static bool is_one_of(const char *word, const char *name, const char *letter)
{
	return !strcmp(word, name) || !strcmp(word, name + 2) ||
	       !strcmp(word, letter);
}

int main(int argc, char **argv)
{
	/* For the width of characters. Numbers stay as in the C locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	atexit(check_stdout);

	if (argc < 2) {
		usage(stderr);
		return EXIT_TROUBLE;
	}
	if (is_one_of(argv[1], "--help", "-h")) {
		usage(stdout);
		return 0;
	}
	if (is_one_of(argv[1], "--version", "-V")) {
		puts("cpmu " CPMU_VERSION);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0)
			continue;
		argv[1] = "cpmu"; /* for getopt_long()'s messages */
		return commands[i].main(argc - 1, argv + 1);
	}
	if (!strcmp(argv[1], "record") || !strcmp(argv[1], "report"))
		die("sampling is perf's job: perf record -e custom_pmu/cycles/ COMMAND");
	die("unknown command '%s': see 'cpmu --help'", argv[1]);
}
