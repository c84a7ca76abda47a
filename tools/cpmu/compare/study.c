// SPDX-License-Identifier: GPL-2.0-only
#include "study.h"

#include <math.h>
#include <stdlib.h>

/*
 * A point of the 5% is kept back for what ranks cannot know: a run may affect the
 * next, and a limit of time depends on the results.
 */
#define RISK 0.04
#define RISK_OF_LOOKS 0.025

void study_shuffle(struct study *study, size_t *order)
{
	for (size_t i = 0; i < study->nr_subjects; i++) {
		size_t place =
			(size_t)(erand48(study->random) * (double)(i + 1));

		order[i] = i;
		order[i] = order[place];
		order[place] = i;
	}
}

/* Those that can have an interval, but at least one */
static double count_changes(const struct study *study)
{
	size_t count = 0;

	for (size_t i = 0; i < study->nr_subjects; i++) {
		const struct subject *subject = &study->subjects[i];

		for (size_t j = 0; subject->changes && j < subject->nr_series;
		     j++)
			count += !change_obstacle(&subject->changes[j],
						  &subject->series[j]);
	}
	return count ? (double)count : 1;
}

static bool judge(struct study *study, double risk)
{
	double each = risk / count_changes(study);
	bool settled = true;

	for (size_t i = 0; i < study->nr_subjects; i++) {
		struct subject *subject = &study->subjects[i];

		for (size_t j = 0; subject->changes && j < subject->nr_series;
		     j++) {
			change_judge(&subject->changes[j], &subject->series[j],
				     study->paired, each);
			settled &= subject->changes[j].settled;
		}
	}
	study->spent += risk;
	return settled;
}

/* 1/2, 1/6, 1/12 and so on, which add up to 1 */
static double risk_of_look(unsigned int number)
{
	return RISK_OF_LOOKS / (number * (number + 1));
}

/* That n rounds all come out the same way by chance has a risk of 2 / 2^n. */
size_t study_first_look(const struct study *study)
{
	return (size_t)ceil(log2(2 * count_changes(study) / risk_of_look(1)));
}

bool study_look(struct study *study)
{
	if (study->rounds <
	    (study->nr_looks ? 2 * study->last_look : study_first_look(study)))
		return false;
	study->last_look = study->rounds;
	return judge(study, risk_of_look(++study->nr_looks));
}

void study_conclude(struct study *study)
{
	judge(study, RISK - study->spent);
}

void subjects_free(struct subject *subjects, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < subjects[i].nr_series; j++)
			free(subjects[i].series[j].values);
		free(subjects[i].series);
		free(subjects[i].changes);
	}
	free(subjects);
}
