// SPDX-License-Identifier: GPL-2.0-only
#include "json_file.h"

#include <stdio.h>
#include <string.h>

#include "../lib/expression.h"
#include "../lib/message.h"
#include "../lib/word.h"
#include "util.h"

/* More than any of our files needs */
#define MAX_DEPTH 8

char *json_file_read(const char *path, size_t most, size_t *length)
{
	char *text = zeroed(most + 2, 1);
	FILE *file = fopen(path, "re");

	*length = file ? fread(text, 1, most + 1, file) : 0;
	if (!file || ferror(file))
		die("cannot read %s: %m", path);
	fclose(file);
	if (*length > most)
		die("%s is larger than %zu bytes", path, most);
	return text;
}

static int fail_syntax(const char *path, const char *text, const char *place,
		       const char *cause, struct cpmu_error *error)
{
	const char *line = text;
	size_t number = 1;

	for (; text < place; text++) {
		if (*text == '\n') {
			line = text + 1;
			number++;
		}
	}
	return cpmu_fail(error, CPMU_ERROR_INVALID,
			 "%.200s:%zu:%d: not valid JSON: %s", path, number,
			 cpmu_column(line, place), cause);
}

int json_file_parse(json_object **root, const char *path, const char *text,
		    size_t length, struct cpmu_error *error)
{
	const char *start = cpmu_after_blanks(text), *end;
	enum json_tokener_error status;
	json_tokener *tokener;

	if (strlen(text) < length)
		return fail_syntax(path, text, text + strlen(text),
				   "a zero byte; save it as UTF-8", error);
	tokener = checked(json_tokener_new_ex(MAX_DEPTH));
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT |
						JSON_TOKENER_VALIDATE_UTF8);
	*root = json_tokener_parse_ex(tokener, start, (int)strlen(start) + 1);
	status = json_tokener_get_error(tokener);
	end = start + json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	if (status != json_tokener_success)
		return fail_syntax(path, text, end,
				   json_tokener_error_desc(status), error);
	return 0;
}
