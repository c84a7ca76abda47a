/* SPDX-License-Identifier: GPL-2.0-only */
/* Headings, tables and remarks, for a terminal or in Markdown. Text stays text. */
#ifndef CPMU_PAGE_H
#define CPMU_PAGE_H

#include "../table.h"

struct page {
	FILE *out;
	bool markdown;
	/* The rest starts zeroed. */
	size_t nr_columns;
	struct libscols_table *table;
};

/* A command or a path, quoted for page_heading(). It is interned. */
const char *page_quote(const struct page *page, const char *text);

/* Only the parts from page_quote() may be the user's. */
void page_heading(struct page *page, const char *heading);

void page_begin_table(struct page *page, const struct table_column *columns,
		      const char *const *titles, size_t count);
/* A cell may be NULL, as may @colour. */
void page_row(struct page *page, const char *const *cells, const char *colour);
void page_end_table(struct page *page);

void page_remark(struct page *page, const char *text);

#endif /* CPMU_PAGE_H */
