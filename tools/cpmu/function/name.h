/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of functions, as people write them. */
#ifndef CPMU_NAME_H
#define CPMU_NAME_H

#include <limits.h>
#include <stdbool.h>

#define NAME_FAR INT_MAX

/*
 * A symbol of C++ or Rust as perf report prints it, or as it does with -v. To be
 * freed. Any other symbol is copied.
 */
char *name_readable(const char *symbol, bool with_parameters);

/* Spaces do not matter. */
bool name_equal(const char *a, const char *b);

/* How unlikely it is that @typed was meant for @name: from 0 to NAME_FAR. */
int name_distance(const char *typed, const char *name);

/* Where "NAME.cold" or "NAME.cold.1" has its suffix, or NULL. */
const char *name_cold_suffix(const char *symbol);

/* The colon of "FILE:NAME", or NULL. Names have colons too. */
char *name_file_colon(char *text);

#endif /* CPMU_NAME_H */
