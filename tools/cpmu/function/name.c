// SPDX-License-Identifier: GPL-2.0-only
#include "name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "../util.h"

#define MAX_TYPOS 2
#define MAX_COMPARED 256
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

/* Levenshtein's distance, whatever the case */
static int count_typos(const char *typed, const char *name)
{
	int length = (int)strlen(name), row[MAX_COMPARED + 1];

	if (length > MAX_COMPARED ||
	    abs(length - (int)strlen(typed)) > MAX_TYPOS)
		return NAME_FAR;
	for (int j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		int diagonal = row[0]++;

		for (int j = 1; j <= length; j++) {
			bool same = tolower((unsigned char)*typed) ==
				    tolower((unsigned char)name[j - 1]);
			int best = MIN(diagonal + !same,
				       MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

int name_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	const char *part = strcasestr(name, typed);
	int typos = count_typos(typed, name);

	/* It lacks only a scope, or the arguments of a template. */
	if (part && (part == name || strchr(":./", part[-1])) &&
	    strchr("<[(.", part[length]))
		return 0;
	if (typos <= MAX_TYPOS && (size_t)typos * MIN_PART <= length)
		return typos;
	if (part && length >= MIN_PART)
		return MAX_TYPOS + (int)(strlen(name) - length);
	return NAME_FAR;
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
