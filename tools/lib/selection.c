// SPDX-License-Identifier: MIT
#include "selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "topdown.h"

#define OTHER_CPU "the metric belongs to another CPU"

struct item {
	struct cpmu_word name, modifiers;
};

static bool is_selected(const struct cpmu_selection *selection,
			const char *name, size_t *number)
{
	struct cpmu_word modifiers = cpmu_word(name);
	struct cpmu_word bare = cpmu_word_split(&modifiers, ':');

	for (*number = 0; *number < selection->nr_metrics; ++*number) {
		const char *other = selection->metrics[*number].name;

		/* Among modifiers, the letter case matters. */
		if (cpmu_is_metric_name(cpmu_word(name), other) &&
		    !strcmp(name + bare.length, other + bare.length))
			return true;
	}
	return false;
}

static int append(struct cpmu_selection *selection, char *name,
		  const struct cpmu_formula *formula, struct cpmu_error *error)
{
	struct cpmu_selected *metrics;

	if (selection->nr_metrics == CPMU_MAX_METRICS)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "more than %d metrics", CPMU_MAX_METRICS);
	metrics = reallocarray(selection->metrics, selection->nr_metrics + 1,
			       sizeof(*metrics));
	if (!metrics)
		return cpmu_fail_memory(error);
	selection->metrics = metrics;
	metrics[selection->nr_metrics++] =
		(struct cpmu_selected){ .name = name, .formula = *formula };
	return 0;
}

int cpmu_selection_add(struct cpmu_selection *selection, const char *prefix,
		       struct cpmu_formula *formula, struct cpmu_word modifiers,
		       struct cpmu_error *error)
{
	size_t number = 0;
	char *name;
	int ret = 0;

	if (asprintf(&name, "%s%s%s%.*s", prefix, formula->definition->name,
		     modifiers.length ? ":" : "", (int)modifiers.length,
		     modifiers.text) < 0) {
		name = NULL;
		ret = cpmu_fail_memory(error);
	} else if (!is_selected(selection, name, &number)) {
		ret = append(selection, name, formula, error);
		if (!ret)
			return (int)number;
	}
	free(name);
	cpmu_formula_free(formula);
	return ret ?: (int)number;
}

static int add_metric(struct cpmu_selection *selection,
		      const struct cpmu_definition *definition,
		      struct cpmu_word modifiers, struct cpmu_error *error)
{
	struct cpmu_formula formula;
	int ret = cpmu_formula_bind(&formula, &selection->vocabulary,
				    definition, modifiers, error);

	if (ret) {
		cpmu_formula_free(&formula);
		return ret;
	}
	ret = cpmu_selection_add(selection, "", &formula, modifiers, error);
	return ret < 0 ? ret : 0;
}

bool cpmu_is_supported(const struct cpmu_vocabulary *vocabulary,
		       const struct cpmu_definition *definition)
{
	struct cpmu_formula formula;
	bool supported = !cpmu_formula_bind(&formula, vocabulary, definition,
					    cpmu_word(""), NULL) &&
			 cpmu_formula_is_supported(&formula);

	cpmu_formula_free(&formula);
	return supported;
}

bool cpmu_has_group(const struct cpmu_vocabulary *vocabulary,
		    struct cpmu_word group)
{
	const struct cpmu_definition *row = NULL;

	while ((row = cpmu_next_definition(vocabulary, row))) {
		if (cpmu_definition_is_in(row, group) &&
		    cpmu_is_supported(vocabulary, row))
			return true;
	}
	return false;
}

static bool is_wanted(const struct cpmu_vocabulary *vocabulary,
		      const struct cpmu_definition *definition,
		      struct cpmu_word group)
{
	if (cpmu_word_is(group, "all"))
		return !cpmu_is_replaced(vocabulary, definition) &&
		       cpmu_is_supported(vocabulary, definition);
	return cpmu_definition_is_in(definition, group) &&
	       !cpmu_is_replaced(vocabulary, definition);
}

/* Returns how many metrics the group has here, or an error. */
static int add_group(struct cpmu_selection *selection, const struct item *item,
		     struct cpmu_error *error)
{
	const struct cpmu_vocabulary *vocabulary = &selection->vocabulary;
	const struct cpmu_definition *row = NULL;
	int count = 0;

	while ((row = cpmu_next_definition(vocabulary, row))) {
		int ret;

		if (!is_wanted(vocabulary, row, item->name))
			continue;
		ret = add_metric(selection, row, item->modifiers, error);
		if (ret)
			return ret;
		count++;
	}
	return count;
}

static int fail_unknown(const struct cpmu_vocabulary *vocabulary,
			struct cpmu_word name, struct cpmu_error *error)
{
	unsigned int best = 1 + name.length / 4;
	const struct cpmu_definition *row = NULL;
	char nearest[128] = "";

	while ((row = cpmu_next_definition(vocabulary, row))) {
		struct cpmu_word groups = cpmu_word(row->groups);
		struct cpmu_word word = cpmu_word(row->name);

		for (; word.length; word = cpmu_word_split(&groups, ';')) {
			char text[sizeof(nearest)];
			unsigned int distance;

			snprintf(text, sizeof(text), "%.*s", CPMU_SHOW(word));
			distance = cpmu_word_distance(name, text, best);
			if (distance < best ||
			    (distance == best && !*nearest)) {
				best = distance;
				memcpy(nearest, text, sizeof(text));
			}
		}
	}
	cpmu_set_error(error, CPMU_ERROR_UNKNOWN_METRIC,
		       "unknown metric '%.*s': ", CPMU_SHOW(name));
	if (*nearest)
		cpmu_explain(error, "did you mean '%s'?", nearest);
	else
		cpmu_explain(error, "see 'cpmu list metric group'");
	return CPMU_ERROR_UNKNOWN_METRIC;
}

/* As with an event, one list can then serve on several CPUs. */
static int add_foreign(struct cpmu_selection *selection,
		       const struct item *item, struct cpmu_error *error)
{
	for (const struct cpmu_definition *row = cpmu_definitions; row->name;
	     row++) {
		struct cpmu_formula formula = { .definition = row,
						.lacking = OTHER_CPU };

		if (cpmu_is_metric_name(item->name, row->name))
			return cpmu_selection_add(selection, "", &formula,
						  item->modifiers, error);
		if (cpmu_definition_is_in(row, item->name))
			return cpmu_fail(
				error, CPMU_ERROR_UNKNOWN_METRIC,
				"the group '%.*s' belongs to another CPU: see 'cpmu list group'",
				CPMU_SHOW(item->name));
	}
	return fail_unknown(&selection->vocabulary, item->name, error);
}

static int add_item(struct cpmu_selection *selection, const struct item *item,
		    struct cpmu_error *error)
{
	const struct cpmu_definition *metric =
		cpmu_find_definition(&selection->vocabulary, NULL, item->name);
	int ret;

	if (cpmu_word_is(item->name, CPMU_TOPDOWN))
		return cpmu_topdown_select(selection, item->modifiers, error);
	if (metric)
		return add_metric(selection, metric, item->modifiers, error);
	ret = add_group(selection, item, error);
	if (!ret && cpmu_word_is(item->name, "all"))
		return cpmu_fail(error, CPMU_ERROR_UNKNOWN_METRIC,
				 "this CPU supports no metric");
	if (!ret)
		ret = add_foreign(selection, item, error);
	return ret < 0 ? ret : 0;
}

/* Commas within brackets and between @s belong to an expression. */
static char *cut_item(char **rest)
{
	char *item = *rest, *at = item;
	bool in_terms = false;

	for (int depth = 0; *at; at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '@')
			in_terms = !in_terms;
		else if (!in_terms && depth <= 0 && strchr(",\r\n", *at))
			break;
		else
			depth += (*at == '(') - (*at == ')');
	}
	*rest = *at ? at + 1 : NULL;
	*at = '\0';
	return item;
}

static char *trim(char *text)
{
	char *start = (char *)cpmu_after_blanks(text), *end = start;

	for (const char *at = start; *at; at = cpmu_after_blanks(at + 1))
		end = (char *)at + 1;
	*end = '\0';
	return start;
}

static int define(struct cpmu_selection *selection, const char *name,
		  const char *expression, struct cpmu_error *error)
{
	struct cpmu_vocabulary *vocabulary = &selection->vocabulary;
	const struct cpmu_definition *old =
		cpmu_find_definition(vocabulary, NULL, cpmu_word(name));

	if (!cpmu_is_plain_name(name) || !strcasecmp(name, "all") ||
	    !strncasecmp(name, CPMU_TOPDOWN, strlen(CPMU_TOPDOWN)))
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"'%.120s' cannot name a metric: take letters, digits, _, - and ., but not 'all' or 'topdown'",
			name);
	if (old && old->origin == CPMU_FROM_LIST)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "the metric '%.120s' is defined twice", name);
	vocabulary->metrics[vocabulary->nr_metrics++] =
		(struct cpmu_definition){ .name = name,
					  .expression = expression,
					  .scale = 1,
					  .unit = "",
					  .groups = "",
					  .origin = CPMU_FROM_LIST };
	return 0;
}

/* Takes in the definitions. Returns how many items there are, or an error. */
static int read_items(struct cpmu_selection *selection, struct item *items,
		      struct cpmu_error *error)
{
	int count = 0, ret = 0;

	for (char *rest = selection->text; rest && !ret;) {
		char *expression = cut_item(&rest);
		char *modifiers = strsep(&expression, "=");
		char *name = trim(strsep(&modifiers, ":"));

		if (!*name && !modifiers && !expression)
			continue;
		if (count == CPMU_MAX_METRICS)
			return cpmu_fail(error, CPMU_ERROR_INVALID,
					 "more than %d metrics",
					 CPMU_MAX_METRICS);
		items[count].name = cpmu_word(name);
		items[count].modifiers = cpmu_word(modifiers ? trim(modifiers) :
							       "");
		if (modifiers &&
		    !cpmu_is_plain_name(items[count].modifiers.text))
			return cpmu_fail(error, CPMU_ERROR_INVALID,
					 "expected a modifier after '%.120s:'",
					 name);
		count++;
		if (expression)
			ret = define(selection, name, trim(expression), error);
	}
	if (!ret && !count)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "the list of metrics is empty");
	return ret ?: count;
}

static size_t number_event(struct cpmu_selection *selection,
			   const struct cpmu_input *input)
{
	for (size_t i = 0; i < selection->nr_events; i++) {
		if (cpmu_inputs_alike(input, selection->events[i]))
			return i;
	}
	selection->events[selection->nr_events] = input;
	return selection->nr_events++;
}

static int list_uses(struct cpmu_selection *selection, struct cpmu_error *error)
{
	size_t most = selection->nr_metrics * CPMU_MAX_INPUTS + 1;

	selection->uses = calloc(most, sizeof(*selection->uses));
	selection->events = calloc(most, sizeof(struct cpmu_input *));
	if (!selection->uses || !selection->events)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		struct cpmu_selected *metric = &selection->metrics[i];

		metric->first_use = selection->nr_uses;
		for (int j = 0; j < metric->formula.nr_inputs; j++)
			selection->uses[selection->nr_uses++] =
				number_event(selection,
					     &metric->formula.inputs[j]);
		if (selection->nr_events > CPMU_MAX_EVENTS)
			return cpmu_fail(error, CPMU_ERROR_INVALID,
					 "the metrics need more than %d events",
					 CPMU_MAX_EVENTS);
	}
	return 0;
}

int cpmu_selection_need_events(const struct cpmu_selection *selection,
			       struct cpmu_error *error)
{
	const struct cpmu_selected *first = selection->metrics;

	if (selection->nr_events || !first)
		return 0;
	return cpmu_fail(error, CPMU_ERROR_INVALID,
			 "there is nothing to count for '%.120s': %s",
			 first->name,
			 first->formula.lacking ?: "it uses no event");
}

int cpmu_select(struct cpmu_selection *selection,
		const struct cpmu_vocabulary *vocabulary, const char *list,
		struct cpmu_error *error)
{
	struct cpmu_vocabulary *own = &selection->vocabulary;
	struct item items[CPMU_MAX_METRICS];
	size_t most = vocabulary->nr_metrics + 1;
	int count, ret = 0;

	*selection = (struct cpmu_selection){};
	if (!list || strnlen(list, CPMU_MAX_BYTES + 1) > CPMU_MAX_BYTES)
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"the list of metrics is NULL, or longer than %d bytes",
			CPMU_MAX_BYTES);
	for (const char *at = list; (at = strchr(at, '=')); at++)
		most++;
	*own = *vocabulary;
	own->metrics = calloc(most, sizeof(*own->metrics));
	selection->text = strdup(list);
	if (!own->metrics || !selection->text)
		return cpmu_fail_memory(error);
	for (size_t i = 0; i < own->nr_metrics; i++)
		own->metrics[i] = vocabulary->metrics[i];

	count = read_items(selection, items, error);
	for (int i = 0; i < count && !ret; i++)
		ret = add_item(selection, &items[i], error);
	return count < 0 ? count : ret ?: list_uses(selection, error);
}

void cpmu_selection_free(struct cpmu_selection *selection)
{
	for (size_t i = 0; i < selection->nr_metrics; i++) {
		free(selection->metrics[i].name);
		cpmu_formula_free(&selection->metrics[i].formula);
	}
	free(selection->metrics);
	free(selection->vocabulary.metrics);
	free(selection->text);
	free(selection->events);
	free(selection->uses);
	*selection = (struct cpmu_selection){};
}
