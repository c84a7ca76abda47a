// SPDX-License-Identifier: GPL-2.0-only
#include "table.h"

#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"
#include "util.h"

struct libscols_table *table_new(const struct table_column *columns,
				 size_t count)
{
	struct libscols_table *table = checked(scols_new_table());

	scols_table_enable_noheadings(table, true);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (size_t i = 0; i < count; i++) {
		int flags = SCOLS_FL_HIDDEN |
			    (columns[i].right ? SCOLS_FL_RIGHT : 0);

		checked(scols_table_new_column(table, "", columns[i].width,
					       flags));
	}
	return table;
}

void table_add(struct libscols_table *table, const char *const *cells,
	       const char *colour)
{
	struct libscols_line *line = checked(scols_table_new_line(table, NULL));
	size_t count = scols_table_get_ncols(table);

	for (size_t i = 0; i < count; i++) {
		struct libscols_column *column = scols_table_get_column(table,
									i);

		if (!cells[i] || !*cells[i])
			continue;
		scols_line_refer_data(line, i, text_printable(cells[i]));
		/* Else it would escape our escapes, and without UTF-8 our sign. */
		scols_column_set_safechars(column,
					   i + 1 < count ? "\\" : "\\±");
		scols_column_set_flags(column, scols_column_get_flags(column) &
						       ~SCOLS_FL_HIDDEN);
	}
	if (colour)
		scols_line_set_color(line, colour);
}

void table_print(struct libscols_table *table, FILE *out)
{
	char *text = NULL, *rest;

	scols_table_enable_colors(table, text_use_colour(out));
	if (!scols_table_is_empty(table) &&
	    scols_print_table_to_string(table, &text))
		die("cannot lay out the table");
	for (rest = text; rest;) {
		const char *line = strsep(&rest, "\n");
		int length = strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		fprintf(out, "%s%.*s\n", length ? "  " : "", length, line);
	}
	free(text);
	scols_unref_table(table);
}
