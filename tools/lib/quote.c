// SPDX-License-Identifier: MIT
#include "quote.h"

#include <stdbool.h>
#include <string.h>

/* The length of the UTF-8 @character that starts @text, or 0 if it is broken. */
static size_t decode(const char *text, unsigned int *character)
{
	static const unsigned int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned int first = (unsigned char)*text;
	size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);

	*character = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first >= 0xf8)
		return 0;
	*character &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text[i] & 0x3f);
	}
	if (*character < least[length] || *character > 0x10ffff ||
	    (*character >= 0xd800 && *character < 0xe000))
		return 0;
	return length;
}

static bool is_control(unsigned int character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

/* It writes @twice twice. */
static void put_escaped(FILE *out, const char *text, char twice)
{
	while (*text) {
		unsigned int character;
		size_t length = decode(text, &character);

		if (!length || is_control(character)) {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (*text == twice)
			fputc(twice, out);
		fwrite(text, 1, length, out);
		text += length;
	}
}

void cpmu_put_printable(FILE *out, const char *text)
{
	put_escaped(out, text, '\0');
}

void cpmu_put_csv(FILE *out, const char *text)
{
	const char *quote = text && strpbrk(text, "\",;") ? "\"" : "";

	if (!text || !*text)
		return;
	fprintf(out, "%s%s", quote, strchr("=+-@", *text) ? "'" : "");
	put_escaped(out, text, '"');
	fputs(quote, out);
}

void cpmu_put_json(FILE *out, const char *text)
{
	if (!text) {
		fputs("null", out);
		return;
	}
	fputc('"', out);
	while (*text) {
		unsigned int character;
		size_t length = decode(text, &character);

		if (!length)
			fprintf(out, "\\\\x%02x", (unsigned char)*text);
		else if (is_control(character))
			fprintf(out, "\\u%04x", character);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
	fputc('"', out);
}
