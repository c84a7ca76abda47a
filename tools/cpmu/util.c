// SPDX-License-Identifier: GPL-2.0-only
#include "util.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "text.h"

void *checked(void *allocation)
{
	if (!allocation) {
		fputs("cpmu: out of memory\n", stderr);
		exit(EXIT_TROUBLE);
	}
	return allocation;
}

void *zeroed(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *resized(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, count ? count : 1, size));
}

char *vformatted(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = vformatted(format, arguments);
	va_end(arguments);
	return text;
}

static __attribute__((format(printf, 1, 0))) void vcomplain(const char *format,
							    va_list arguments)
{
	char *message = vformatted(format, arguments);
	char *printable = text_printable(message);

	fprintf(stderr, "cpmu: %s\n", printable);
	free(printable);
	free(message);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	exit(EXIT_TROUBLE);
}

void die_of_usage(const char *subcommand)
{
	die("see 'cpmu %s --help'", subcommand);
}

int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *interned(const char *text)
{
	static void *texts;
	const char **found;

	if (!text)
		return NULL;
	found = tfind(text, &texts, compare_texts);
	if (!found)
		found = checked(tsearch(formatted("%s", text), &texts,
					compare_texts));
	return *found;
}

char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

void append_item(char **list, const char *item)
{
	char *longer = *list ? formatted("%s,%s", *list, item) :
			       formatted("%s", item);

	free(*list);
	*list = longer;
}

void append_text(char ***array, size_t *count, char *text)
{
	*array = resized(*array, *count + 1, sizeof(text));
	(*array)[(*count)++] = text;
}

long parse_number(const char *option, const char *text, long min, long max)
{
	char *end;
	long number;
	bool valid;

	errno = 0;
	number = strtol(text, &end, 10);
	valid = !errno && end != text && number >= min && number <= max;
	while (isspace((unsigned char)*end))
		end++;
	if (!valid || *end)
		die("%s takes a whole number from %ld to %ld, not '%s'", option,
		    min, max, text);
	return number;
}

char *read_text(const char *path_format, ...)
{
	char *path, *text = NULL;
	va_list arguments;
	size_t size = 0;
	ssize_t length;
	FILE *file;

	va_start(arguments, path_format);
	path = vformatted(path_format, arguments);
	va_end(arguments);
	file = fopen(path, "re");
	free(path);
	if (!file)
		return NULL;
	length = getdelim(&text, &size, '\0', file);
	fclose(file);
	if (length <= 0) {
		free(text);
		return NULL;
	}
	if (text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

const char *cpu_info(const char *key)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	const char *value = "";
	char *line = NULL;
	size_t size = 0;

	while (file && !*value && getline(&line, &size, file) > 0) {
		char *rest = line;

		if (!strcmp(trimmed(strsep(&rest, ":")), key) && rest)
			value = interned(trimmed(rest));
	}
	free(line);
	if (file)
		fclose(file);
	return value;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
