/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rounds of a comparison: their order, and when they may end.
 *
 * Each command runs once in a round, in random order. Whatever the machine does
 * meanwhile, two commands that are alike are then equally likely to come out on
 * top, which is all that signed ranks need.
 *
 * The 5% risk of an interval that misses is a budget for the whole study. It is
 * divided among the looks at the results, and at each look among the rows.
 */
#ifndef CPMU_STUDY_H
#define CPMU_STUDY_H

#include "change.h"

#define STUDY_MAX_COMMANDS 64

struct subject {
	const char *command; /* NULL for a report of `cpmu stat` */
	struct series *series;
	size_t nr_series;
	size_t runs; /* only in a baseline */
	const struct subject *reference; /* what it is compared with, or NULL */
	struct change *changes; /* with that, one for each series */
};

struct study {
	struct subject *subjects;
	size_t nr_subjects;
	bool paired; /* the references are among the subjects */
	unsigned short random[3]; /* a seed */

	/* The rest starts zeroed. */
	size_t rounds;
	size_t last_look; /* the rounds that there were then */
	unsigned int nr_looks;
	double spent; /* of the risk */
};

/* Fills @order with the subjects' numbers, for the next round. */
void study_shuffle(struct study *study, size_t *order);

/* After a round that need not be the last. True if all changes are settled. */
bool study_look(struct study *study);

/* Instead, once a limit is reached: judges with all the risk that is left. */
void study_conclude(struct study *study);

/* The fewest rounds after which study_look() can return true. */
size_t study_first_look(const struct study *study);

void subjects_free(struct subject *subjects, size_t count);

#endif /* CPMU_STUDY_H */
