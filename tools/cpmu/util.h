/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages, memory and numbers, for every subcommand. */
#ifndef CPMU_UTIL_H
#define CPMU_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* cpmu itself failed. As with env(1), commands rarely use this status. */
#define EXIT_TROUBLE 125

/* Prints "cpmu: MESSAGE" on stderr; die() then exits with EXIT_TROUBLE. */
void complain(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);

/* For when getopt_long() has said what is wrong. */
_Noreturn void die_of_usage(const char *subcommand);

/* These die when memory runs out. */
void *checked(void *allocation) __attribute__((returns_nonnull));
void *zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *resized(void *array, size_t count, size_t size)
	__attribute__((returns_nonnull));
char *formatted(const char *format, ...) PRINTF_LIKE(1)
	__attribute__((returns_nonnull));
char *vformatted(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* strcmp(), for tsearch() */
int compare_texts(const void *a, const void *b);

/* The one lasting copy of @text, or NULL for NULL. */
const char *interned(const char *text);

/* Cuts the white space off both ends, in place. */
char *trimmed(char *text);

/* Adds @item to a comma-separated list, which starts as NULL. */
void append_item(char **list, const char *item);

/* Adds @text itself to an array, which starts as NULL. */
void append_text(char ***array, size_t *count, char *text);

/* The decimal argument of @option. Dies unless it is in the range. */
long parse_number(const char *option, const char *text, long min, long max);

/* A small file less its last newline, or NULL. The caller frees it. */
char *read_text(const char *path_format, ...) PRINTF_LIKE(1);

/* The first value of @key in /proc/cpuinfo, interned, or "". */
const char *cpu_info(const char *key);

/* CLOCK_MONOTONIC */
uint64_t now_ns(void);

#endif /* CPMU_UTIL_H */
