// SPDX-License-Identifier: GPL-2.0-only
#include "name.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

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

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters that are missing, extra, wrong or swapped, up to @most and one more */
static int count_typos(const char *typed, const char *name, int most)
{
	static const int skips[][2] = { { 1, 0 }, { 0, 1 }, { 1, 1 }, { 2, 2 } };
	int fewest = most;
	bool swapped;

	for (; *typed && alike(*typed, *name); name++)
		typed++;
	if (!*typed || !*name)
		return (int)strnlen(*typed ? typed : name, most + 1);
	if (!most)
		return 1;
	swapped = alike(typed[0], name[1]) && alike(typed[1], name[0]);
	for (size_t i = 0; i < ARRAY_SIZE(skips) - !swapped; i++) {
		int rest = count_typos(typed + skips[i][0], name + skips[i][1],
				       most - 1);

		fewest = MIN(fewest, rest);
	}
	return fewest + 1;
}

int name_distance(const char *typed, const char *name)
{
	size_t length = strlen(typed);
	const char *part = strcasestr(name, typed);
	int typos = count_typos(typed, name, MAX_TYPOS);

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
