// SPDX-License-Identifier: GPL-2.0-only
#include "page.h"

#include <stdlib.h>
#include <string.h>

#include "../report/phrase.h"
#include "../text.h"

/* Within a line, these begin markup, or on GitHub a mention or a formula. */
#define MARKUP "\\`*_[]<>|~&$@#"

static void put_markdown(FILE *out, const char *text)
{
	char *printable = text_printable(text);

	for (const char *c = printable; *c; c++) {
		if (strchr(MARKUP, *c))
			fputc('\\', out);
		fputc(*c, out);
	}
	free(printable);
}

const char *page_quote(const struct page *page, const char *text)
{
	const char *fence = "`";

	if (!page->markdown)
		return phrase("'%s'", text);
	while (strstr(text, fence))
		fence = phrase("%s%s", fence, fence);
	return fence[1] ? phrase("%s %s %s", fence, text, fence) :
			  phrase("`%s`", text);
}

void page_heading(struct page *page, const char *heading)
{
	/* At the start of a line, three backticks would open a block. */
	text_put(page->out, page->markdown ? "#### %s" : "%s:", heading);
	fputs("\n\n", page->out);
}

void page_begin_table(struct page *page, const struct table_column *columns,
		      const char *const *titles, size_t count)
{
	page->nr_columns = count;
	if (!page->markdown)
		page->table = table_new(columns, count);
	page_row(page, titles, NULL);
	if (!page->markdown)
		return;
	for (size_t i = 0; i < count; i++)
		fputs(columns[i].right ? "|--:" : "|---", page->out);
	fputs("|\n", page->out);
}

void page_row(struct page *page, const char *const *cells, const char *colour)
{
	if (!page->markdown) {
		table_add(page->table, cells, colour);
		return;
	}
	for (size_t i = 0; i < page->nr_columns; i++) {
		const char *stress = colour && cells[i] ? "**" : "";

		fprintf(page->out, "| %s", stress);
		put_markdown(page->out, cells[i] ?: "");
		fprintf(page->out, "%s ", stress);
	}
	fputs("|\n", page->out);
}

void page_end_table(struct page *page)
{
	if (!page->markdown)
		table_print(page->table, page->out);
	fputc('\n', page->out);
}

void page_remark(struct page *page, const char *text)
{
	fputs(page->markdown ? "- " : "  ", page->out);
	if (page->markdown)
		put_markdown(page->out, text);
	else
		text_put(page->out, "%s", text);
	fputc('\n', page->out);
}
