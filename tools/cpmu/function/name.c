// SPDX-License-Identifier: GPL-2.0-only
#include "name.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "../../lib/word.h"
#include "../util.h"

#define MAX_TYPOS 2
/* Shorter texts are part of too many names. */
#define MIN_PART 3

char *name_readable(const char *symbol, bool with_parameters)
{
	int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;

	return cplus_demangle(symbol, options) ?: formatted("%s", symbol);
}

bool name_equal(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* The last parenthesis that no other encloses, or NULL */
static const char *parameters(const char *name)
{
	const char *list = NULL;

	for (int depth = 0; *name; name++) {
		if (*name == '(' && !depth)
			list = name;
		depth += (*name == '(') - (*name == ')');
	}
	return list;
}

int name_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	const char *part = strcasestr(name, typed);
	const char *list = parameters(typed);
	unsigned int typos = cpmu_word_distance(cpmu_word(typed), name,
						MAX_TYPOS);

	/* It lacks only a scope, or the arguments of a template. */
	if (part && (part == name || strchr(":./", part[-1])) &&
	    strchr("<[(.", part[length]))
		return 0;
	if (typos <= MAX_TYPOS && (size_t)typos * MIN_PART <= length)
		return (int)typos;
	if (part && length >= MIN_PART)
		return MAX_TYPOS + (int)(strlen(name) - length);
	/* Perhaps only the parameters differ. */
	if (list && !strncmp(typed, name, list - typed + 1))
		return MAX_TYPOS + 1;
	return NAME_FAR;
}

const char *name_cold_suffix(const char *symbol)
{
	const char *suffix = strstr(symbol, ".cold");

	return suffix && strchr(".", suffix[strlen(".cold")]) ? suffix : NULL;
}

char *name_file_colon(char *text)
{
	char *colon = NULL;
	int depth = 0;

	for (char *at = text; *at; at++) {
		/* "f[abi:cxx11]", "{shim:vtable#0}", and Go's "type:.eq.T" */
		depth += !!strchr("[{", *at) - !!strchr("]}", *at);
		if (at[0] == ':' && at[1] == ':')
			at++;
		else if (at[0] == ':' && at[1] != '.' && depth <= 0)
			colon = at;
	}
	return colon;
}
