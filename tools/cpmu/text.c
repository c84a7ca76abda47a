// SPDX-License-Identifier: GPL-2.0-only
#include "text.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "util.h"

/* Decodes one character of UTF-8. Returns its length, or 0 if it is broken. */
static size_t decode(const char *text, wchar_t *character)
{
	static iconv_t decoder;
	char *in = (char *)text, *out = (char *)character;
	size_t in_left = strnlen(text, 4), out_left = sizeof(*character);

	*character = (unsigned char)*text;
	if (*character < 0x80)
		return 1;
	/* Unlike mbrtowc(), this does not depend on the locale. */
	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	iconv(decoder, &in, &in_left, &out, &out_left);
	return out_left || *character > 0x10ffff ? 0 : in - text;
}

static bool is_control(wchar_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

static char *escaped(const char *text, bool controls_too)
{
	char *copy = zeroed(strlen(text) + 1, sizeof("\\xff") - 1);
	char *end = copy;

	while (*text) {
		wchar_t character;
		size_t length = decode(text, &character);

		if (!length || (controls_too && is_control(character))) {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		} else {
			end = mempcpy(end, text, length);
			text += length;
		}
	}
	return copy;
}

char *text_printable(const char *text)
{
	return escaped(text, true);
}

void text_put(FILE *out, const char *format, ...)
{
	char *text, *printable;
	va_list arguments;

	va_start(arguments, format);
	text = vformatted(format, arguments);
	va_end(arguments);
	printable = text_printable(text);
	fputs(printable, out);
	free(printable);
	free(text);
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		wchar_t character;
		size_t length = decode(text, &character);

		width += wcwidth(character) < 0 ? 1 : wcwidth(character);
		text += length ? length : 1;
	}
	return width;
}

const char *text_grouped(uint64_t number, char buffer[TEXT_NUMBER_SIZE])
{
	char *start = buffer + TEXT_NUMBER_SIZE - 1;
	int digits = 0;

	*start = '\0';
	do {
		if (digits && digits % 3 == 0)
			*--start = ',';
		*--start = (char)('0' + number % 10);
		digits++;
		number /= 10;
	} while (number);
	return start;
}

const char *text_real(double number, char buffer[TEXT_NUMBER_SIZE])
{
	double size = fabs(number), hundredths = round(size * 100);
	char digits[TEXT_NUMBER_SIZE];

	if ((size > 0 && size < 1) || hundredths >= 0x1p63)
		snprintf(buffer, TEXT_NUMBER_SIZE, "%#.3g", number);
	else
		snprintf(buffer, TEXT_NUMBER_SIZE, "%s%.24s.%02d",
			 number < 0 ? "-" : "",
			 text_grouped((uint64_t)hundredths / 100, digits),
			 (int)((uint64_t)hundredths % 100));
	return buffer;
}

void text_put_csv(FILE *out, const char *text, const char *separator)
{
	char *field = text_printable(text);
	bool quote = strpbrk(field, separator) || strpbrk(field, "\",");

	if (quote)
		fputc('"', out);
	/* A spreadsheet would run it. */
	if (*field && strchr("=+-@", *field))
		fputc('\'', out);
	for (const char *c = field; *c; c++) {
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	if (quote)
		fputc('"', out);
	free(field);
}

json_object *text_json(const char *text)
{
	json_object *string;
	char *valid;

	if (!text)
		return NULL;
	valid = escaped(text, false);
	string = checked(json_object_new_string(valid));
	free(valid);
	return string;
}

void text_json_set(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add(object, key, value))
		die("out of memory");
}

json_object *text_json_item(json_object *array)
{
	json_object *item = checked(json_object_new_object());

	if (json_object_array_add(array, item))
		die("out of memory");
	return item;
}

void text_put_json(FILE *out, json_object *object)
{
	int style = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s\n", json_object_to_json_string_ext(object, style));
	json_object_put(object);
}

bool text_use_colour(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return isatty(fileno(out)) && !(no_colour && *no_colour) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}
