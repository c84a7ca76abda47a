/* SPDX-License-Identifier: GPL-2.0-only */
/* What the command line of `cpmu compare` asks for. */
#ifndef CPMU_COMPARE_OPTIONS_H
#define CPMU_COMPARE_OPTIONS_H

#include "../stat/stat.h"

/* What --fail-above holds to its limit, unless it names something else */
#define COMPARE_DEFAULT_GATE "instructions"

enum compare_format {
	COMPARE_TABLE,
	COMPARE_JSON,
	COMPARE_MARKDOWN
};

struct compare_limit {
	const char *name;
	double share;
};

struct compare_command {
	const char *text;
	char **words;
};

struct compare_options {
	struct stat_options stat; /* all but the command */
	struct compare_command *commands;
	size_t nr_commands;
	bool shell, no_aslr, show_output;

	size_t warmup, max_runs;
	uint64_t max_ns;
	bool max_ns_given;

	double tolerance; /* 0.01 is 1% */
	struct compare_limit *limits;
	size_t nr_limits;
	char **more_is_better;
	size_t nr_more_is_better;

	enum compare_format format;
	const char *output, *save, *baseline; /* each may be NULL */
};

/* Dies if the options are wrong, or a file could not be written. */
void compare_parse_options(struct compare_options *options, int argc,
			   char **argv);
void compare_free_options(struct compare_options *options);

#endif /* CPMU_COMPARE_OPTIONS_H */
