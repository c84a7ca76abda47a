/* SPDX-License-Identifier: GPL-2.0-only */
/* --baseline: the runs that --save has kept, or a report of `stat --json -r`. */
#ifndef CPMU_BASELINE_H
#define CPMU_BASELINE_H

#include "study.h"

#define BASELINE_MAX_BYTES (32 << 20)

/* Of the JSON that both subcommands write */
#define BASELINE_SCHEMA 1

/* How runs were made. Its texts are interned, or NULL if they are not known. */
struct setting {
	const char *cpu, *pmu;
	const char *events, *metrics; /* as for -e and -M */
	unsigned int detail; /* as for stat -d */
	bool no_aslr;
};

struct baseline {
	const char *path;
	struct setting setting;
	struct subject *subjects;
	size_t nr_subjects;
	bool had_failures;
};

/* Dies if the file is not such a report, or is damaged. */
void baseline_load(struct baseline *baseline, const char *path);

/* What @command is compared with. Dies if that is not clear. */
const struct subject *baseline_find(const struct baseline *baseline,
				    const char *command);

#endif /* CPMU_BASELINE_H */
