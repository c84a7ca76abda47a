// SPDX-License-Identifier: MIT
#include "parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "tracepoint.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define PUNCTUATION ",{}/:="

/* With those that only perf has */
#define MODIFIER_LETTERS "uUkKhHgGdDpPSIWebRX"

struct parser {
	const struct cpmu_machine *machine;
	struct cpmu_event_list *list;
	struct cpmu_error *error;
	const char *text, *next;
	size_t nr_groups;
	size_t room; /* for events in @list */
	bool in_terms;
};

static const char *after_comments(const char *text)
{
	for (text = cpmu_after_blanks(text); *text == '#';)
		text = cpmu_after_blanks(text + strcspn(text, LINE_ENDS));
	return text;
}

static const char *after_gap(const struct parser *parser)
{
	return parser->in_terms ? cpmu_after_blanks(parser->next) :
				  after_comments(parser->next);
}

/* Takes @c if it comes next. Otherwise not even the blanks are taken. */
static bool take(struct parser *parser, char c)
{
	const char *next = after_gap(parser);

	if (*next != c)
		return false;
	parser->next = next + 1;
	return true;
}

static struct cpmu_word since(const struct parser *parser, const char *start)
{
	return (struct cpmu_word){ start, parser->next - start };
}

/* The word that starts right here. It may be empty. */
static struct cpmu_word take_adjacent_word(struct parser *parser)
{
	const char *start = parser->next;

	while (!strchr(PUNCTUATION, *parser->next) &&
	       after_gap(parser) == parser->next)
		parser->next++;
	return since(parser, start);
}

static struct cpmu_word take_word(struct parser *parser)
{
	parser->next = after_gap(parser);
	return take_adjacent_word(parser);
}

static int fail_expected(const struct parser *parser, const char *what)
{
	const char *rest = after_gap(parser);

	if (*rest)
		return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
				 "expected %s before '%.40s'", what, rest);
	return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
			 "expected %s at the end of '%.*s'", what,
			 CPMU_SHOW(cpmu_word(parser->text)));
}

/* A comma, or a line end with another event after it. */
static bool take_separator(struct parser *parser)
{
	const char *next = after_gap(parser);
	size_t gap = next - parser->next;

	if (take(parser, ','))
		return *after_gap(parser) && *after_gap(parser) != '}';
	return *next && *next != '}' &&
	       (memchr(parser->next, '\n', gap) ||
		memchr(parser->next, '\r', gap));
}

static int parse_value(struct parser *parser, struct cpmu_word *value)
{
	const char *start = after_gap(parser);

	if (*start == '\'' || *start == '"') {
		parser->next = strchrnul(start + 1, *start);
		*value = since(parser, start + 1);
		return take(parser, *start) ?
			       0 :
			       fail_expected(parser, "a closing quote");
	}
	parser->next = start + strcspn(start, ",/");
	*value = since(parser, start);
	while (value->length &&
	       strchr(BLANKS LINE_ENDS, start[value->length - 1]))
		value->length--;
	return 0;
}

static int parse_terms(struct parser *parser, struct cpmu_spelling *spelling)
{
	if (take(parser, '/'))
		return 0;
	do {
		struct cpmu_term *term = &spelling->terms[spelling->nr_terms];

		if (spelling->nr_terms++ == CPMU_MAX_TERMS)
			return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
					 "'%.*s' has more than %d terms",
					 CPMU_SHOW(spelling->head),
					 CPMU_MAX_TERMS);
		term->key = take_word(parser);
		if (!term->key.length)
			return fail_expected(parser, "a term");
		if (take(parser, '=') && parse_value(parser, &term->value))
			return CPMU_ERROR_INVALID;
	} while (take(parser, ','));
	return take(parser, '/') ? 0 : fail_expected(parser, "',' or '/'");
}

/* Only H and h differ by their case. */
static unsigned int modifier_of(char letter)
{
	static const char letters[] = "uUkKhGgHDd";
	static const unsigned char modifiers[] = {
		CPMU_USER,	 CPMU_USER,   CPMU_KERNEL, CPMU_KERNEL,
		CPMU_HYPERVISOR, CPMU_GUEST,  CPMU_GUEST,  CPMU_HOST,
		CPMU_PINNED,	 CPMU_PINNED,
	};
	const char *found = strchr(letters, letter);

	return found ? modifiers[found - letters] : 0;
}

/* After a slash, the colon may be left out. */
static int parse_modifiers(struct parser *parser, struct cpmu_word *letters,
			   unsigned int *modifiers)
{
	const char *start = parser->next;

	if (take(parser, ':')) {
		*letters = take_word(parser);
		if (!letters->length)
			return fail_expected(parser, "a modifier");
	} else {
		*letters = start[-1] == '/' ? take_adjacent_word(parser) :
					      since(parser, start);
	}
	for (size_t i = 0; i < letters->length; i++) {
		unsigned int modifier = modifier_of(letters->text[i]);

		if (!modifier || memchr(letters->text, letters->text[i], i))
			return cpmu_fail(
				parser->error, CPMU_ERROR_INVALID,
				"bad modifiers '%.*s': cpmu takes u, k, h, G, H and D, each once",
				CPMU_SHOW(*letters));
		*modifiers |= modifier;
	}
	return 0;
}

static bool resolve_time(struct cpmu_word name, struct cpmu_event *event)
{
	if (cpmu_word_is(name, "duration_time"))
		event->time = CPMU_DURATION_TIME;
	else if (cpmu_word_is(name, "user_time"))
		event->time = CPMU_USER_TIME;
	else if (cpmu_word_is(name, "system_time"))
		event->time = CPMU_SYSTEM_TIME;
	else
		return false;
	event->software = true;
	event->absent = "only 'cpmu stat -e' keeps this time";
	event->absent_status = CPMU_NOT_SUPPORTED;
	return true;
}

/* Takes over @name, which is NULL for lack of memory. */
static int add_event(struct parser *parser, struct cpmu_event event, char *name)
{
	struct cpmu_event_list *list = parser->list;
	struct cpmu_event *events = list->events;

	if (list->count == CPMU_MAX_EVENTS) {
		free(name);
		return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
				 "more than %d events", CPMU_MAX_EVENTS);
	}
	if (name && list->count == parser->room) {
		parser->room = 2 * parser->room + 4;
		events = reallocarray(events, parser->room, sizeof(*events));
	}
	if (!name || !events) {
		free(name);
		return cpmu_fail_memory(parser->error);
	}
	event.name = name;
	event.group = parser->nr_groups;
	list->events = events;
	list->events[list->count++] = event;
	return 0;
}

struct tracepoints {
	struct parser *parser;
	struct cpmu_word letters;
	unsigned int modifiers;
	bool apart; /* they are in no group */
	size_t count;
};

static int add_tracepoint(void *data, const char *name, uint64_t id)
{
	struct tracepoints *found = data;
	struct cpmu_event event = { .software = true,
				    .type = PERF_TYPE_TRACEPOINT,
				    .config = id,
				    .modifiers = found->modifiers };
	char *full;

	if (asprintf(&full, "%s%s%.*s", name, found->letters.length ? ":" : "",
		     CPMU_SHOW(found->letters)) < 0)
		full = NULL;
	event.typed = (struct cpmu_word){ full, strlen(name) };
	found->parser->nr_groups += found->apart && found->count++;
	return add_event(found->parser, event, full);
}

/* After @head, takes ":NAME" unless that is meant as modifiers. */
static bool take_tracepoint(struct parser *parser, struct cpmu_word head,
			    struct cpmu_word *name)
{
	struct parser ahead = *parser;

	if (!take(&ahead, ':'))
		return false;
	*name = take_word(&ahead);
	if (strspn(name->text, MODIFIER_LETTERS) >= name->length ||
	    cpmu_is_event_name(parser->machine, head))
		return false;
	parser->next = ahead.next;
	return true;
}

static int parse_event(struct parser *parser, bool in_group)
{
	struct cpmu_spelling spelling = { .head = take_word(parser) };
	struct tracepoints found = { parser, .apart = !in_group };
	struct cpmu_event event = {};
	struct cpmu_word letters, name;
	int ret = 0;

	if (!spelling.head.length)
		return fail_expected(parser, "an event");
	if (take_tracepoint(parser, spelling.head, &name))
		return parse_modifiers(parser, &found.letters, &found.modifiers) ?:
			       cpmu_find_tracepoints(spelling.head, name,
						     add_tracepoint, &found,
						     parser->error);

	spelling.has_slashes = take(parser, '/');
	parser->in_terms = true;
	if (spelling.has_slashes)
		ret = parse_terms(parser, &spelling);
	parser->in_terms = false;
	spelling.whole = since(parser, spelling.head.text);
	if (!ret && !resolve_time(spelling.whole, &event))
		ret = cpmu_event_resolve(parser->machine, &spelling, &event,
					 parser->error);
	if (!ret)
		ret = parse_modifiers(parser, &letters, &event.modifiers);
	if (ret)
		return ret;

	name = event.label.text ? event.label :
				  since(parser, spelling.head.text);
	event.typed = spelling.whole;
	return add_event(parser, event, strndup(name.text, name.length));
}

static int parse_group(struct parser *parser)
{
	struct cpmu_event_list *list = parser->list;
	size_t first = list->count;
	unsigned int modifiers = 0;
	struct cpmu_word letters;
	int ret;

	do {
		ret = parse_event(parser, true);
	} while (!ret && take_separator(parser));
	if (!ret && !take(parser, '}'))
		ret = fail_expected(parser, "',' or '}'");
	if (!ret)
		ret = parse_modifiers(parser, &letters, &modifiers);

	for (size_t i = first; !ret && modifiers && i < list->count; i++) {
		struct cpmu_event *event = &list->events[i];

		if (modifiers & ~event->modifiers && !event->label.text &&
		    !cpmu_event_rename(event, letters))
			ret = cpmu_fail_memory(parser->error);
		event->modifiers |= modifiers;
	}
	return ret;
}

static int parse_list(struct parser *parser)
{
	int ret;

	if (!*after_gap(parser))
		return cpmu_fail(parser->error, CPMU_ERROR_INVALID,
				 "the list of events is empty");
	do {
		ret = take(parser, '{') ? parse_group(parser) :
					  parse_event(parser, false);
		parser->nr_groups++;
	} while (!ret && take_separator(parser));
	if (!ret && *after_gap(parser))
		ret = fail_expected(parser, "','");
	return ret;
}

int cpmu_check_length(const char *text, struct cpmu_error *error)
{
	if (!text)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "the list of events is NULL");
	if (strnlen(text, CPMU_MAX_BYTES + 1) > CPMU_MAX_BYTES)
		return cpmu_fail(error, CPMU_ERROR_INVALID,
				 "the list of events is longer than %d bytes",
				 CPMU_MAX_BYTES);
	return 0;
}

size_t cpmu_list_length(const char *text)
{
	const char *next = text, *end = text;
	bool in_terms = false, after_comma = false;

	while (*(next = in_terms ? next : after_comments(next))) {
		const char *quote = strchr("'\"", *next) ?
					    strchr(next + 1, *next) :
					    NULL;
		bool is_last_comma = *next == ',' && !after_comma;

		after_comma = *next == ',';
		in_terms ^= *next == '/';
		next = (quote ?: next) + 1;
		if (!is_last_comma)
			end = next;
	}
	return end - text;
}

int cpmu_parse(const struct cpmu_machine *machine, const char *text,
	       struct cpmu_event_list *list, struct cpmu_error *error)
{
	struct parser parser = { .machine = machine,
				 .list = list,
				 .error = error,
				 .text = text,
				 .next = text };
	int ret = cpmu_check_length(text, error);

	*list = (struct cpmu_event_list){};
	if (ret)
		return ret;
	ret = parse_list(&parser);
	if (ret)
		cpmu_event_list_free(list);
	return ret;
}

void cpmu_event_list_free(struct cpmu_event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->events[i].name);
	free(list->events);
	*list = (struct cpmu_event_list){};
}
