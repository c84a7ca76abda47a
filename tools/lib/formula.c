// SPDX-License-Identifier: MIT
#include "formula.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "arithmetic.h"
#include "constants.h"
#include "lookup.h"
#include "message.h"
#include "parse.h"

/* Functions that take one of these return the number of a node, or an error. */
struct binder {
	struct cpmu_formula *formula;
	const struct cpmu_vocabulary *vocabulary;
	struct cpmu_word modifiers;
	struct cpmu_error *error;
	int nr_operands; /* events and times, repeated ones too */
	int nr_expansions;
	bool blamed;
};

/* A definition that is being bound, within those that refer to it */
struct scope {
	struct binder *binder;
	const struct cpmu_definition *definition;
	const struct scope *outer;
	struct cpmu_expression written;
	int depth;
};

void cpmu_blame(const struct cpmu_definition *definition,
		struct cpmu_error *error)
{
	struct cpmu_error cause;

	if (!error)
		return;
	cause = *error;
	cpmu_set_error(error, cause.code, "%.200s%smetric '%.120s': %s",
		       definition->file ?: "", definition->file ? ": " : "",
		       definition->name, cause.text);
}

static int add(struct binder *binder, struct cpmu_node node)
{
	return cpmu_expression_add(&binder->formula->expression, node,
				   binder->error);
}

static int add_number(struct binder *binder, double number)
{
	return add(binder, (struct cpmu_node){ .number = number });
}

/* Adds the place of @word to the message. */
static int fail_at(const struct scope *scope, struct cpmu_word word, int code)
{
	struct cpmu_error *error = scope->binder->error;

	if (error) {
		struct cpmu_error cause = *error;

		cpmu_set_error(error, code, "at column %d, %s",
			       cpmu_column(scope->definition->expression,
					   word.text),
			       cause.text);
	}
	return code;
}

static bool is_being_bound(const struct scope *scope,
			   const struct cpmu_definition *definition)
{
	while (scope && scope->definition != definition)
		scope = scope->outer;
	return scope;
}

/* What a user defines cannot change the meaning of a table's row. */
static bool may_refer(const struct scope *scope,
		      const struct cpmu_definition *target)
{
	enum cpmu_origin from = scope->definition->origin;

	if (is_being_bound(scope, target) || from == CPMU_FROM_US)
		return false;
	if (from == CPMU_FROM_TREE)
		return target->origin != CPMU_FROM_LIST;
	return from >= CPMU_FROM_FILE || from == target->origin;
}

static const struct cpmu_definition *find_metric(const struct scope *scope,
						 struct cpmu_word name)
{
	const struct cpmu_definition *found = NULL;

	do
		found = cpmu_find_definition(scope->binder->vocabulary, found,
					     name);
	while (found && !may_refer(scope, found));
	return found;
}

static bool has_name(const void *data, struct cpmu_word word)
{
	const struct scope *scope = data;
	const struct cpmu_vocabulary *vocabulary = scope->binder->vocabulary;
	struct cpmu_word name = cpmu_word_split(&word, ':');
	const struct cpmu_entry *entry;
	const char *lacking;

	return find_metric(scope, name) ||
	       cpmu_find_added_event(vocabulary, name) ||
	       !cpmu_lookup(vocabulary->machine, name, &entry, &lacking, NULL);
}

static void put_unescaped(FILE *out, struct cpmu_word word, bool lower)
{
	for (size_t i = 0; i < word.length; i++) {
		char c = word.text[i];

		if (c != '\\')
			fputc(lower && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c,
			      out);
	}
}

/* From perf's "cpu@NAME\,TERMS@" or "NAME@TERMS@" to "NAME/TERMS/". */
static void put_event(FILE *out, const struct scope *scope,
		      struct cpmu_word rest)
{
	bool has_terms = memchr(rest.text, '@', rest.length);
	struct cpmu_word head = cpmu_word_split(&rest, has_terms ? '@' : ':');
	struct cpmu_word terms = has_terms ? cpmu_word_split(&rest, '@') : head;
	struct cpmu_word pmu = head, first = terms;
	enum cpmu_origin origin = scope->definition->origin;

	if (has_terms &&
	    (cpmu_word_is(pmu, "cpu") || cpmu_word_strip(&pmu, "armv"))) {
		head = cpmu_word_split(&first, ',');
		if (memchr(head.text, '=', head.length))
			head = cpmu_word(CUSTOM_PMU_NAME);
		else
			terms = first;
	}
	/* Only a user who names the module insists on it. */
	if (cpmu_word_is(head, CUSTOM_PMU_NAME) &&
	    scope->binder->vocabulary->machine->provider != CPMU_BY_MODULE &&
	    (origin < CPMU_FROM_FILE || origin == CPMU_FROM_TREE ||
	     !cpmu_word_is(pmu, CUSTOM_PMU_NAME)))
		head = cpmu_word("cpu");
	/* Arm's tables write in capitals what perf lists in small letters. */
	put_unescaped(out, head,
		      origin != CPMU_FROM_US && origin != CPMU_FROM_LIST);
	if (has_terms) {
		fputc('/', out);
		put_unescaped(out, terms, false);
		fputc('/', out);
	}
	cpmu_word_strip(&rest, ":");
	if (!rest.length)
		rest = scope->binder->modifiers;
	if (rest.length)
		fprintf(out, ":%.*s", (int)rest.length, rest.text);
}

static char *spell_input(const struct scope *scope, struct cpmu_word word,
			 struct cpmu_error *error)
{
	char *typed = NULL, *text = NULL;
	size_t size;
	FILE *out = open_memstream(&typed, &size);

	if (out)
		put_event(out, scope, word);
	if (!out || fclose(out))
		(void)cpmu_fail_memory(error);
	else if (scope->definition->origin < CPMU_FROM_FILE)
		return typed;
	else
		text = cpmu_spell_events(scope->binder->vocabulary, typed,
					 error);
	free(typed);
	return text;
}

/* The caller frees the input's text, after a failure too. */
static int resolve_event(const struct scope *scope, struct cpmu_word word,
			 struct cpmu_input *input, struct cpmu_error *error)
{
	struct cpmu_event_list list;
	int ret;

	*input = (struct cpmu_input){ .text = spell_input(scope, word, error) };
	if (!input->text)
		return error ? error->code : CPMU_ERROR_UNKNOWN_EVENT;
	ret = cpmu_parse(scope->binder->vocabulary->machine, input->text, &list,
			 error);
	if (ret)
		return ret;
	input->type = list.events->type;
	input->config = list.events->config;
	input->modifiers = list.events->modifiers;
	input->software = list.events->software;
	input->absent = list.events->absent;
	input->note = list.events->note;
	if (list.count > 1)
		ret = cpmu_fail(error, CPMU_ERROR_INVALID,
				"'%.*s' is more than one event",
				CPMU_SHOW(word));
	cpmu_event_list_free(&list);
	return ret;
}

bool cpmu_inputs_alike(const struct cpmu_input *a, const struct cpmu_input *b)
{
	if (a->absent || b->absent)
		return !strcmp(a->text, b->text);
	return a->config == b->config && a->modifiers == b->modifiers &&
	       a->type == b->type;
}

static int bind_event(const struct scope *scope, struct cpmu_word word)
{
	struct binder *binder = scope->binder;
	struct cpmu_formula *formula = binder->formula;
	struct cpmu_node node = { .operation = CPMU_OP_INPUT };
	struct cpmu_input input;
	int ret = resolve_event(scope, word, &input, binder->error);

	while (!ret && node.input < formula->nr_inputs &&
	       !cpmu_inputs_alike(&input, &formula->inputs[node.input]))
		node.input++;
	if (!ret && node.input == CPMU_MAX_INPUTS)
		ret = cpmu_fail(binder->error, CPMU_ERROR_INVALID,
				"more than %d events", CPMU_MAX_INPUTS);
	if (ret || node.input < formula->nr_inputs)
		free(input.text);
	else
		formula->inputs[formula->nr_inputs++] = input;
	binder->nr_operands++;
	return ret ? fail_at(scope, word, ret) : add(binder, node);
}

static int bind_definition(struct binder *binder, const struct scope *outer,
			   const struct cpmu_definition *definition);

/* Not inlined, as its formula would swell every level of the recursion. */
static __attribute__((noinline)) const struct cpmu_definition *
choose_row(const struct cpmu_vocabulary *vocabulary,
	   const struct cpmu_definition *first)
{
	struct cpmu_formula trial;

	cpmu_formula_bind(&trial, vocabulary, first, cpmu_word(""), NULL);
	cpmu_formula_free(&trial);
	return trial.definition;
}

/* In perf's tables, a metric's name stands for its value before ScaleUnit. */
static int bind_metric(const struct scope *scope,
		       const struct cpmu_definition *metric,
		       struct cpmu_word modifiers)
{
	struct binder *binder = scope->binder;
	struct cpmu_node node = { .operation = CPMU_OP_MULTIPLY };
	struct cpmu_word outer = binder->modifiers;

	if (metric->origin == CPMU_FROM_US)
		metric = choose_row(binder->vocabulary, metric);
	if (modifiers.length)
		binder->modifiers = modifiers;
	node.left = bind_definition(binder, scope, metric);
	binder->modifiers = outer;
	if (node.left < 0 || scope->definition->origin < CPMU_FROM_LIST)
		return node.left;
	node.right = add_number(binder, metric->scale);
	return node.right < 0 ? node.right : add(binder, node);
}

static int bind_name(const struct scope *scope, struct cpmu_word name)
{
	struct binder *binder = scope->binder;
	struct cpmu_word modifiers = name;
	const struct cpmu_definition *metric =
		find_metric(scope, cpmu_word_split(&modifiers, ':'));
	int ret;

	if (metric)
		return bind_metric(scope, metric, modifiers);
	if (cpmu_word_is(name, "duration_time")) {
		binder->formula->uses_time = true;
		binder->nr_operands++;
		return add(binder,
			   (struct cpmu_node){ .operation = CPMU_OP_ELAPSED });
	}
	ret = bind_event(scope, name);
	if (ret != CPMU_ERROR_UNKNOWN_EVENT)
		return ret;
	for (const struct scope *user = scope; user; user = user->outer) {
		if (cpmu_is_metric_name(name, user->definition->name)) {
			cpmu_set_error(binder->error, CPMU_ERROR_INVALID,
				       "'%.*s' is defined by way of itself",
				       CPMU_SHOW(name));
			return fail_at(scope, name, CPMU_ERROR_INVALID);
		}
	}
	return ret;
}

static int bind_constant(const struct scope *scope, struct cpmu_word name)
{
	struct binder *binder = scope->binder;
	double value;

	if (!cpmu_constant(binder->vocabulary->machine, name, &value)) {
		cpmu_set_error(
			binder->error, CPMU_ERROR_INVALID,
			"unknown constant '%.*s'; there are " CPMU_CONSTANTS,
			CPMU_SHOW(name));
		return fail_at(scope, name, CPMU_ERROR_INVALID);
	}
	if (isnan(value))
		binder->formula->lacking =
			"needs #slots, which the CPU does not tell, or which differs between its cores";
	return add_number(binder, value);
}

static bool has_event(const struct scope *scope, struct cpmu_word name)
{
	struct cpmu_input input;
	bool has = !resolve_event(scope, name, &input, NULL) && !input.absent;

	free(input.text);
	return has;
}

static int bind_node(const struct scope *scope, int number);

/* If the machine decides the condition, the other side's events are not needed. */
static int bind_operands(const struct scope *scope, struct cpmu_node node)
{
	struct binder *binder = scope->binder;
	int before = binder->nr_operands;

	if (node.operation == CPMU_OP_CHOOSE) {
		node.condition = bind_node(scope, node.condition);
		if (node.condition < 0)
			return node.condition;
	}
	if (node.operation == CPMU_OP_CHOOSE && binder->nr_operands == before) {
		double holds = cpmu_calculate(&binder->formula->expression,
					      node.condition, NULL, 0,
					      &(struct cpmu_trace){});

		if (isfinite(holds))
			return bind_node(scope,
					 holds != 0 ? node.left : node.right);
	}
	node.left = bind_node(scope, node.left);
	if (node.left < 0)
		return node.left;
	node.right = bind_node(scope, node.right);
	return node.right < 0 ? node.right : add(binder, node);
}

static int bind_node(const struct scope *scope, int number)
{
	struct cpmu_node node = scope->written.nodes[number];
	struct binder *binder = scope->binder;

	switch (node.operation) {
	case CPMU_OP_NUMBER:
		return add(binder, node);
	case CPMU_OP_NAME:
		return bind_name(scope, node.word);
	case CPMU_OP_CONSTANT:
		return bind_constant(scope, node.word);
	case CPMU_OP_HAS_EVENT:
		return add_number(binder, has_event(scope, node.word));
	case CPMU_OP_IS_CPU:
		binder->formula->asks_revision = true;
		return add_number(binder,
				  cpmu_is_cpu(binder->vocabulary->machine,
					      node.word));
	default:
		return bind_operands(scope, node);
	}
}

/* What is written counts, even if it is never bound, as it must be parsed. */
static int check_size(const struct scope *scope)
{
	struct binder *binder = scope->binder;

	binder->nr_expansions += scope->written.count;
	if (scope->depth > CPMU_MAX_NESTING)
		return cpmu_fail(binder->error, CPMU_ERROR_INVALID,
				 "metrics refer to metrics more than %d deep",
				 CPMU_MAX_NESTING);
	if (binder->nr_expansions > CPMU_MAX_OPERATIONS)
		return cpmu_fail(
			binder->error, CPMU_ERROR_INVALID,
			"more than %d operands and operations, with the metrics that use it",
			CPMU_MAX_OPERATIONS);
	return 0;
}

static int bind_definition(struct binder *binder, const struct scope *outer,
			   const struct cpmu_definition *definition)
{
	struct scope scope = { binder, definition, outer,
			       .depth = outer ? outer->depth + 1 : 0 };
	const struct cpmu_lexicon lexicon = { has_name, &scope };
	int ret = cpmu_expression_parse(&scope.written, definition->expression,
					&lexicon, binder->error);

	if (!ret)
		ret = check_size(&scope) ?:
					   bind_node(&scope, scope.written.root);
	binder->formula->note = definition->note ?: binder->formula->note;
	if (ret < 0 && !binder->blamed)
		cpmu_blame(definition, binder->error);
	binder->blamed = ret < 0;
	cpmu_expression_free(&scope.written);
	return ret;
}

static const struct cpmu_definition *
alternative_to(const struct cpmu_machine *machine,
	       const struct cpmu_definition *row)
{
	if (row->origin != CPMU_FROM_US)
		return NULL;
	for (row++; !strcmp(row->name, row[-1].name); row++) {
		if (cpmu_definition_applies(machine, row))
			return row;
	}
	return NULL;
}

/* A divisor then comes first, in a report and as its group's leader. */
static void reverse_inputs(struct cpmu_formula *formula)
{
	int last = formula->nr_inputs - 1;

	for (int i = 0; i < last - i; i++) {
		struct cpmu_input input = formula->inputs[i];

		formula->inputs[i] = formula->inputs[last - i];
		formula->inputs[last - i] = input;
	}
	for (int i = 0; i < formula->expression.count; i++) {
		struct cpmu_node *node = &formula->expression.nodes[i];

		node->input = last - node->input;
	}
}

int cpmu_formula_bind(struct cpmu_formula *formula,
		      const struct cpmu_vocabulary *vocabulary,
		      const struct cpmu_definition *definition,
		      struct cpmu_word modifiers, struct cpmu_error *error)
{
	for (;;) {
		struct binder binder = { formula, vocabulary, modifiers,
					 .error = error };
		int root;

		*formula = (struct cpmu_formula){ .definition = definition };
		root = bind_definition(&binder, NULL, definition);
		if (root < 0)
			return root;
		formula->expression.root = root;
		reverse_inputs(formula);
		definition = alternative_to(vocabulary->machine, definition);
		if (!definition || cpmu_formula_is_supported(formula))
			return 0;
		cpmu_formula_free(formula);
	}
}

void cpmu_formula_free(struct cpmu_formula *formula)
{
	cpmu_expression_free(&formula->expression);
	while (formula->nr_inputs)
		free(formula->inputs[--formula->nr_inputs].text);
}

bool cpmu_formula_is_supported(const struct cpmu_formula *formula)
{
	for (int i = 0; i < formula->nr_inputs; i++) {
		if (formula->inputs[i].absent)
			return false;
	}
	return !formula->lacking;
}
