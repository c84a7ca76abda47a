/* SPDX-License-Identifier: GPL-2.0-only */
/* The probes that the functions need. Every failure here is fatal. */
#ifndef CPMU_SITES_H
#define CPMU_SITES_H

#include "objects.h"
#include "tally.h"

#define EVERY_PROCESS (-1)

/* Functions that share an instruction share its probe. */
struct probe {
	const struct image *image;
	uint64_t offset;
	pid_t process;
	struct site site;
};

/* It starts zeroed. */
struct probes {
	struct probe *list;
	size_t count;
	unsigned int lacking; /* a bit for each function that may need more */
};

/* Adds those for @process, whose files are @objects. */
void sites_add(struct probes *probes, struct objects *objects, pid_t process,
	       char *const *functions, size_t nr_functions);

bool sites_in_library(const struct probes *probes);

/* Gives the probes in programs to every process, and perhaps the others too. */
void sites_widen(struct probes *probes, bool libraries_too);

#endif /* CPMU_SITES_H */
