/* SPDX-License-Identifier: MIT */
/*
 * The syntax of a metric's expression, which is perf's. From loose to tight:
 *
 *   A if CONDITION else B    |    ^    &    < >    + -    * / %    -A
 *
 * An operand is a number, a name, NAME@TERMS@, #CONSTANT, a call or (EXPRESSION).
 */
#ifndef CPMU_EXPRESSION_H
#define CPMU_EXPRESSION_H

#include "cpmu.h"
#include "word.h"

enum cpmu_operation {
	CPMU_OP_NUMBER,
	/* Only until the names are bound */
	CPMU_OP_NAME,
	CPMU_OP_CONSTANT,
	CPMU_OP_HAS_EVENT,
	CPMU_OP_IS_CPU,
	/* Only afterwards */
	CPMU_OP_INPUT,
	CPMU_OP_ELAPSED,
	/* With two operands */
	CPMU_OP_OR,
	CPMU_OP_XOR,
	CPMU_OP_AND,
	CPMU_OP_LESS,
	CPMU_OP_GREATER,
	CPMU_OP_ADD,
	CPMU_OP_SUBTRACT,
	CPMU_OP_MULTIPLY,
	CPMU_OP_DIVIDE,
	CPMU_OP_REMAINDER,
	CPMU_OP_RATIO, /* a quotient that is 0 if its divisor is */
	CPMU_OP_MIN,
	CPMU_OP_MAX,
	/* The left if the condition holds, or else the right */
	CPMU_OP_CHOOSE,
};

struct cpmu_node {
	enum cpmu_operation operation;
	int left, right, condition; /* earlier nodes */
	int input;
	double number;
	struct cpmu_word word; /* a name, as it was written */
};

/* It starts zeroed. */
struct cpmu_expression {
	struct cpmu_node *nodes;
	int count, root;
};

/* Whether a name with hyphens is one, and no difference */
struct cpmu_lexicon {
	bool (*has)(const void *data, struct cpmu_word name);
	const void *data;
};

/* @lexicon may be NULL. The result points into @text, and is freed either way. */
int cpmu_expression_parse(struct cpmu_expression *expression, const char *text,
			  const struct cpmu_lexicon *lexicon,
			  struct cpmu_error *error);
void cpmu_expression_free(struct cpmu_expression *expression);

/* Returns the node's number, or an error. */
int cpmu_expression_add(struct cpmu_expression *expression,
			struct cpmu_node node, struct cpmu_error *error);

/* Whether an expression could use @text as a name. */
bool cpmu_is_plain_name(const char *text);

/* Which character of @text is at @place, counted from 1. */
int cpmu_column(const char *text, const char *place);

/* strtod() for decimal and hexadecimal numbers, whatever the locale. */
double cpmu_read_real(const char *text, const char **end);

#endif /* CPMU_EXPRESSION_H */
