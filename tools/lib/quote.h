/* SPDX-License-Identifier: MIT */
/* Writing names that others chose, so that they stay text. Bad bytes become \xNN. */
#ifndef CPMU_QUOTE_H
#define CPMU_QUOTE_H

#include <stdio.h>

/* For a terminal */
void cpmu_put_printable(FILE *out, const char *text);

/* One field, quoted if need be, and never a formula. NULL is empty. */
void cpmu_put_csv(FILE *out, const char *text);

/* A string, or null for NULL */
void cpmu_put_json(FILE *out, const char *text);

#endif /* CPMU_QUOTE_H */
