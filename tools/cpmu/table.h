/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligned columns for people to read. */
#ifndef CPMU_TABLE_H
#define CPMU_TABLE_H

#include <stdbool.h>
#include <stdio.h>

/* Colours, as libsmartcols names them */
#define COLOUR_GOOD "green"
#define COLOUR_DOUBT "brown"
#define COLOUR_BAD "red"

struct table_column {
	int width; /* at least */
	bool right;
};

struct libscols_table;

/* A column in which no row has text is left out. */
struct libscols_table *table_new(const struct table_column *columns,
				 size_t count);

/* One cell for each column; it may be NULL, as may @colour. */
void table_add(struct libscols_table *table, const char *const *cells,
	       const char *colour);

/* Prints the table and frees it. */
void table_print(struct libscols_table *table, FILE *out);

#endif /* CPMU_TABLE_H */
