/* SPDX-License-Identifier: MIT */
/* Pieces of an event string. Case is ASCII's, whatever the caller's locale. */
#ifndef CPMU_WORD_H
#define CPMU_WORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cpmu_word {
	const char *text;
	size_t length;
};

/* The arguments of "%.*s". A long word leaves room for the message. */
#define CPMU_SHOW(word) \
	(int)((word).length < 120 ? (word).length : 120), (word).text

struct cpmu_word cpmu_word(const char *text);

/* Skips blanks and line ends. */
const char *cpmu_after_blanks(const char *text);

/* In any letter case. No word is NULL. */
bool cpmu_word_is(struct cpmu_word word, const char *text);

/* Takes @prefix off the front of @word, if it is there. */
bool cpmu_word_strip(struct cpmu_word *word, const char *prefix);

/* Takes from @word what comes before the first @separator, and that too. */
struct cpmu_word cpmu_word_split(struct cpmu_word *word, char separator);

/* A number in @base, or in hexadecimal after "0x". */
bool cpmu_word_number(struct cpmu_word word, unsigned int base,
		      uint64_t *number);

/* How many slips of the keyboard part the two; past @limit, any larger number. */
unsigned int cpmu_word_distance(struct cpmu_word word, const char *text,
				unsigned int limit);

/* Whether @word is a part of @text. */
bool cpmu_word_within(struct cpmu_word word, const char *text);

#endif /* CPMU_WORD_H */
