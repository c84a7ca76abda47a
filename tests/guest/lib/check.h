/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Test cases and checks. The library's main() runs the cases named in its
 * arguments, or all, each in a process of its own, and prints TAP.
 *
 * A check that fails ends its process and fails the case, from any thread or
 * child. A case that checks nothing fails, and so does a program whose cases
 * all skip.
 */
#ifndef TESTS_GUEST_CHECK_H
#define TESTS_GUEST_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __noreturn __attribute__((noreturn))

#define TEST(name)                                                \
	static void test_##name(void);                            \
	static __attribute__((constructor)) void add_##name(void) \
	{                                                         \
		add_test(#name, test_##name);                     \
	}                                                         \
	static void test_##name(void)

#define check(condition) \
	((condition) ? count_check() : fail("%s is false", #condition))

/* Inclusive, on signed 64-bit values. */
#define check_range(value, low, high) \
	check_range_at(__FILE__, __LINE__, #value, value, low, high)

#define check_eq(value, expected) \
	check_near_at(__FILE__, __LINE__, #value, value, expected, 0)

#define check_near(value, expected, margin) \
	check_near_at(__FILE__, __LINE__, #value, value, expected, margin)

#define check_str(text, expected) \
	check_str_at(__FILE__, __LINE__, #text, text, expected)

/* Set-up, and so no check: gives the result of a call that sets errno. */
#define must(call) must_at(__FILE__, __LINE__, #call, call)

#define fail(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

__noreturn __printf(1, 2) void skip(const char *format, ...);

/* Prints a TAP comment. */
__printf(1, 2) void note(const char *format, ...);

/* Says what is being tried, in the message of a later failure. */
__printf(1, 2) void trying(const char *format, ...);

void add_test(const char *name, void (*run)(void));
void count_check(void);
void check_range_at(const char *file, int line, const char *what, int64_t value,
		    int64_t low, int64_t high);
void check_near_at(const char *file, int line, const char *what, int64_t value,
		   int64_t expected, int64_t margin);
void check_str_at(const char *file, int line, const char *what,
		  const char *text, const char *expected);
long must_at(const char *file, int line, const char *what, long result);
__noreturn __printf(3, 4) void fail_at(const char *file, int line,
				       const char *format, ...);

#endif
