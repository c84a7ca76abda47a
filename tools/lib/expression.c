// SPDX-License-Identifier: MIT
#include "expression.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define NAME_CHARACTERS LETTERS DIGITS ".:"

/* Each is a search of the catalog. */
#define MAX_HYPHENS 6

/* These functions return the number of a node, or an error. */
struct parser {
	struct cpmu_expression *expression;
	const struct cpmu_lexicon *lexicon;
	struct cpmu_error *error;
	const char *text, *next;
	int depth;
};

static const struct binary_operator {
	char sign;
	int strength;
	enum cpmu_operation operation;
} operators[] = { { '|', 1, CPMU_OP_OR },
		  { '^', 2, CPMU_OP_XOR },
		  { '&', 3, CPMU_OP_AND },
		  { '<', 4, CPMU_OP_LESS },
		  { '>', 4, CPMU_OP_GREATER },
		  { '+', 5, CPMU_OP_ADD },
		  { '-', 5, CPMU_OP_SUBTRACT },
		  { '*', 6, CPMU_OP_MULTIPLY },
		  { '/', 6, CPMU_OP_DIVIDE },
		  { '%', 6, CPMU_OP_REMAINDER },
		  {} };

static const struct function {
	const char *name;
	enum cpmu_operation operation;
} functions[] = { { "d_ratio", CPMU_OP_RATIO },
		  { "min", CPMU_OP_MIN },
		  { "max", CPMU_OP_MAX },
		  { "has_event", CPMU_OP_HAS_EVENT },
		  { "strcmp_cpuid_str", CPMU_OP_IS_CPU },
		  {} };

bool cpmu_is_plain_name(const char *text)
{
	return strspn(text, LETTERS) &&
	       !text[strspn(text, LETTERS DIGITS ".-")];
}

int cpmu_column(const char *text, const char *place)
{
	int column = 1;

	for (; text < place; text++)
		column += (*text & 0xc0) != 0x80;
	return column;
}

double cpmu_read_real(const char *text, const char **end)
{
	/* For this name, the C library allocates nothing. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double number = 0;

	*end = text;
	if (*text && strchr(DIGITS ".", *text))
		number = strtod_l(text, (char **)end, plain);
	freelocale(plain);
	return number;
}

int cpmu_expression_add(struct cpmu_expression *expression,
			struct cpmu_node node, struct cpmu_error *error)
{
	int count = expression->count;

	if (count == CPMU_MAX_OPERATIONS)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "more than %d operands and operations",
				 CPMU_MAX_OPERATIONS);
	if (!(count & (count - 1))) {
		struct cpmu_node *nodes = reallocarray(expression->nodes,
						       count ? 2 * count : 1,
						       sizeof(node));

		if (!nodes)
			return cpmu_fail_memory(error);
		expression->nodes = nodes;
	}
	expression->nodes[count] = node;
	return expression->count++;
}

static int add(struct parser *parser, struct cpmu_node node)
{
	return cpmu_expression_add(parser->expression, node, parser->error);
}

static char peek(struct parser *parser)
{
	parser->next = cpmu_after_blanks(parser->next);
	return *parser->next;
}

static bool take(struct parser *parser, char c)
{
	if (peek(parser) != c)
		return false;
	parser->next++;
	return true;
}

static int fail_expected(struct parser *parser, const char *what)
{
	if (!peek(parser))
		return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
				 "expected %s at the end", what);
	return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
			 "expected %s at column %d, before '%.40s'", what,
			 cpmu_column(parser->text, parser->next), parser->next);
}

/* A backslash makes the next character part of the name. */
static const char *after_plain_name(const char *text)
{
	for (;;) {
		text += strspn(text, NAME_CHARACTERS);
		if (*text != '\\' || !text[1] || !strchr("-,=", text[1]))
			return text;
		text += 2;
	}
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
	const char *start = cpmu_after_blanks(parser->next);
	const char *end = after_plain_name(start);

	if (!cpmu_word_is((struct cpmu_word){ start, end - start }, keyword))
		return false;
	parser->next = end;
	return true;
}

/* The longest that the lexicon has, or else up to the first hyphen. */
static const char *after_name(const struct parser *parser, const char *start)
{
	const struct cpmu_lexicon *lexicon = parser->lexicon;
	const char *best = after_plain_name(start), *end = best;

	for (int i = 0; i < MAX_HYPHENS && lexicon && *end == '-'; i++) {
		end = after_plain_name(end + 1);
		if (lexicon->has(lexicon->data,
				 (struct cpmu_word){ start, end - start }))
			best = end;
	}
	return best;
}

static int take_name(struct parser *parser, struct cpmu_word *name)
{
	const char *start = cpmu_after_blanks(parser->next), *end;

	if (!*start || !strchr(LETTERS, *start))
		return fail_expected(parser, "a name, a number or '('");
	end = after_name(parser, start);
	if (*end == '@') {
		parser->next = strchrnul(end + 1, '@');
		if (!*parser->next)
			return fail_expected(parser, "a second '@'");
		end = after_plain_name(parser->next + 1);
	}
	*name = (struct cpmu_word){ start, end - start };
	parser->next = end;
	return 0;
}

static int parse_choice(struct parser *parser);

/* Parses an expression, and then @closer. */
static int parse_until(struct parser *parser, char closer)
{
	int node = parse_choice(parser);

	if (node >= 0 && !take(parser, closer))
		return fail_expected(parser, closer == ',' ?
						     "an operator or ','" :
						     "an operator or ')'");
	return node;
}

static int parse_arguments(struct parser *parser, struct cpmu_node node)
{
	if (node.operation == CPMU_OP_HAS_EVENT) {
		if (take_name(parser, &node.word))
			return CPMU_ERROR_INVALID;
	} else if (node.operation == CPMU_OP_IS_CPU) {
		node.word.text = cpmu_after_blanks(parser->next);
		parser->next = after_plain_name(node.word.text);
		node.word.length = parser->next - node.word.text;
	} else {
		node.left = parse_until(parser, ',');
		if (node.left < 0)
			return node.left;
		node.right = parse_until(parser, ')');
		return node.right < 0 ? node.right : add(parser, node);
	}
	return take(parser, ')') ? add(parser, node) :
				   fail_expected(parser, "')'");
}

static int parse_name(struct parser *parser)
{
	struct cpmu_node node = { .operation = CPMU_OP_NAME };
	const struct function *function = functions;

	if (take_name(parser, &node.word))
		return CPMU_ERROR_INVALID;
	if (!take(parser, '('))
		return add(parser, node);

	while (function->name && !cpmu_word_is(node.word, function->name))
		function++;
	if (!function->name)
		return cpmu_fail(
			parser->error, CPMU_ERROR_INVALID,
			"unknown function '%.*s' at column %d; there are d_ratio, min, max, has_event and strcmp_cpuid_str",
			CPMU_SHOW(node.word),
			cpmu_column(parser->text, node.word.text));
	node.operation = function->operation;
	return parse_arguments(parser, node);
}

static int parse_operand(struct parser *parser)
{
	struct cpmu_node node = { .operation = CPMU_OP_NUMBER };
	const char *start, *end;

	if (take(parser, '('))
		return parse_until(parser, ')');
	start = parser->next;
	if (take(parser, '#')) {
		parser->next = after_plain_name(parser->next);
		node.operation = CPMU_OP_CONSTANT;
		node.word = (struct cpmu_word){ start, parser->next - start };
		return add(parser, node);
	}
	node.number = cpmu_read_real(start, &end);
	if (end == start)
		return parse_name(parser);
	if (!isfinite(node.number))
		return fail_expected(parser, "a smaller number");
	parser->next = end;
	return add(parser, node);
}

static int parse_signed(struct parser *parser)
{
	struct cpmu_node node = { .operation = CPMU_OP_SUBTRACT };
	bool negative = false;

	while (take(parser, '-'))
		negative = !negative;
	node.right = parse_operand(parser);
	if (node.right < 0 || !negative)
		return node.right;
	node.left = add(parser, (struct cpmu_node){});
	return node.left < 0 ? node.left : add(parser, node);
}

/* Takes the operators that are stronger than @strength. */
static int parse_binary(struct parser *parser, int strength)
{
	int left = parse_signed(parser);

	while (left >= 0) {
		const struct binary_operator *next = operators;
		struct cpmu_node node = { .left = left };

		while (next->sign && next->sign != peek(parser))
			next++;
		if (next->strength <= strength)
			break;
		parser->next++;
		node.operation = next->operation;
		node.right = parse_binary(parser, next->strength);
		left = node.right < 0 ? node.right : add(parser, node);
	}
	return left;
}

static int parse_condition(struct parser *parser, int chosen)
{
	struct cpmu_node node = { .operation = CPMU_OP_CHOOSE,
				  .left = chosen,
				  .condition = parse_binary(parser, 0) };

	if (node.condition < 0)
		return node.condition;
	if (!take_keyword(parser, "else"))
		return fail_expected(parser, "'else'");
	node.right = parse_choice(parser);
	return node.right < 0 ? node.right : add(parser, node);
}

static int parse_choice(struct parser *parser)
{
	int node;

	if (parser->depth++ > CPMU_MAX_NESTING)
		return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
				 "nested more than %d deep at column %d",
				 CPMU_MAX_NESTING,
				 cpmu_column(parser->text, parser->next));
	node = parse_binary(parser, 0);
	if (node >= 0 && take_keyword(parser, "if"))
		node = parse_condition(parser, node);
	parser->depth--;
	return node;
}

int cpmu_expression_parse(struct cpmu_expression *expression, const char *text,
			  const struct cpmu_lexicon *lexicon,
			  struct cpmu_error *error)
{
	struct parser parser = { expression, lexicon, error, text, text, 0 };

	*expression = (struct cpmu_expression){};
	if (strnlen(text, CPMU_MAX_EXPRESSION + 1) > CPMU_MAX_EXPRESSION)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "the expression is longer than %d bytes",
				 CPMU_MAX_EXPRESSION);
	expression->root = parse_choice(&parser);
	if (expression->root < 0)
		return expression->root;
	return peek(&parser) ? fail_expected(&parser, "an operator") : 0;
}

void cpmu_expression_free(struct cpmu_expression *expression)
{
	free(expression->nodes);
	*expression = (struct cpmu_expression){};
}
