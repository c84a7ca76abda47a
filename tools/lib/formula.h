/* SPDX-License-Identifier: MIT */
/* A definition with its names bound: arithmetic on this machine's events alone. */
#ifndef CPMU_FORMULA_H
#define CPMU_FORMULA_H

#include "expression.h"
#include "vocabulary.h"

struct cpmu_input {
	char *text; /* for cpmu_create() */
	uint32_t type;
	uint64_t config;
	unsigned int modifiers;
	bool software;
	const char *absent, *note;
};

struct cpmu_formula {
	const struct cpmu_definition *definition;
	struct cpmu_expression expression;
	struct cpmu_input inputs[CPMU_MAX_INPUTS]; /* each once */
	int nr_inputs;
	bool uses_time;
	bool asks_revision; /* as a formula does that corrects an erratum */
	const char *note; /* its own, or that of a metric in it */
	const char *lacking; /* what it needs besides events, or NULL */
};

/*
 * Binds the first of @definition and its neighbours of that name that this CPU
 * supports, or else the last. Events that have no modifiers get @modifiers, such as
 * "u". The formula is to be freed after a failure too.
 */
int cpmu_formula_bind(struct cpmu_formula *formula,
		      const struct cpmu_vocabulary *vocabulary,
		      const struct cpmu_definition *definition,
		      struct cpmu_word modifiers, struct cpmu_error *error);
void cpmu_formula_free(struct cpmu_formula *formula);

bool cpmu_formula_is_supported(const struct cpmu_formula *formula);

/* Whether the two would count the same. */
bool cpmu_inputs_alike(const struct cpmu_input *a, const struct cpmu_input *b);

/* Puts the definition's file and name before the text of @error. */
void cpmu_blame(const struct cpmu_definition *definition,
		struct cpmu_error *error);

#endif /* CPMU_FORMULA_H */
