// SPDX-License-Identifier: MIT
#include "word.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

/* No name is this long. */
#define MAX_COMPARED 96

/* What pasted text holds besides: a no-break space, a byte order mark. */
static const char *const wide_blanks[] = { "\xc2\xa0", "\xef\xbb\xbf", NULL };

/* The length of the blank or line end at @text, or 0. */
static size_t blank_at(const char *text)
{
	for (const char *const *wide = wide_blanks; *wide; wide++) {
		if (!strncmp(text, *wide, strlen(*wide)))
			return strlen(*wide);
	}
	return *text && strchr(" \t\r\n", *text);
}

const char *cpmu_after_blanks(const char *text)
{
	while (blank_at(text))
		text += blank_at(text);
	return text;
}

static char lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Whether @text starts with @word. */
static bool starts(const char *text, struct cpmu_word word)
{
	for (size_t i = 0; i < word.length; i++) {
		if (!text[i] || lower(text[i]) != lower(word.text[i]))
			return false;
	}
	return true;
}

struct cpmu_word cpmu_word(const char *text)
{
	return (struct cpmu_word){ text, strlen(text) };
}

bool cpmu_word_is(struct cpmu_word word, const char *text)
{
	/* Most of a table's rows differ in the first letter, in either case. */
	if (!text || (word.length && (*text ^ *word.text) & ~('a' - 'A')))
		return false;
	return starts(text, word) && !text[word.length];
}

bool cpmu_word_strip(struct cpmu_word *word, const char *prefix)
{
	size_t length = strlen(prefix);

	if (word->length < length || !starts(word->text, cpmu_word(prefix)))
		return false;
	word->text += length;
	word->length -= length;
	return true;
}

struct cpmu_word cpmu_word_split(struct cpmu_word *word, char separator)
{
	const char *end = memchr(word->text, separator, word->length);
	struct cpmu_word first = *word;
	size_t taken = end ? (size_t)(end - word->text) + 1 : word->length;

	first.length = end ? taken - 1 : taken;
	word->text += taken;
	word->length -= taken;
	while (first.length && *first.text == ' ') {
		first.text++;
		first.length--;
	}
	while (first.length && first.text[first.length - 1] == ' ')
		first.length--;
	return first;
}

bool cpmu_word_number(struct cpmu_word word, unsigned int base,
		      uint64_t *number)
{
	static const char digits[] = "0123456789abcdef";

	if (cpmu_word_strip(&word, "0x"))
		base = 16;
	*number = 0;
	for (size_t i = 0; i < word.length; i++) {
		const char *digit = memchr(digits, lower(word.text[i]), base);

		if (!digit || __builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit - digits, number))
			return false;
	}
	return word.length > 0;
}

/* Levenshtein's distance, with a swap of neighbours as one slip. */
unsigned int cpmu_word_distance(struct cpmu_word word, const char *text,
				unsigned int limit)
{
	unsigned int rows[3][MAX_COMPARED + 1];
	const char *typed = word.text;
	size_t i;

	if (word.length > MAX_COMPARED || word.length > strlen(text) + limit ||
	    strlen(text) > word.length + limit)
		return UINT_MAX;
	for (size_t j = 0; j <= word.length; j++)
		rows[0][j] = j;
	for (i = 1; text[i - 1]; i++) {
		const unsigned int *above = rows[(i - 1) % 3];
		unsigned int *row = rows[i % 3];
		char c = lower(text[i - 1]);

		row[0] = i;
		for (size_t j = 1; j <= word.length; j++) {
			unsigned int best = MIN(above[j], row[j - 1]) + 1;

			best = MIN(best,
				   above[j - 1] + (c != lower(typed[j - 1])));
			if (i > 1 && j > 1 && c == lower(typed[j - 2]) &&
			    lower(text[i - 2]) == lower(typed[j - 1]))
				best = MIN(best, rows[(i - 2) % 3][j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[(i - 1) % 3][word.length];
}

bool cpmu_word_within(struct cpmu_word word, const char *text)
{
	for (; *text; text++) {
		if (starts(text, word))
			return true;
	}
	return false;
}
