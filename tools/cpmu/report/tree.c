// SPDX-License-Identifier: GPL-2.0-only
/* The top-down tree of the table, and what to make of it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "phrase.h"
#include "report.h"
#include "../table.h"
#include "../text.h"

#define BAR_CELLS 20
#define EIGHTHS 8

enum column {
	COLUMN_NAME,
	COLUMN_VALUE,
	COLUMN_INTERVAL,
	COLUMN_BAR,
	COLUMN_REMARKS,
	NR_COLUMNS,
};

static const struct table_column columns[NR_COLUMNS] = {
	[COLUMN_VALUE] = { .width = 7, .right = true },
};

static const char *bar(double percent)
{
	static const char *const blocks[EIGHTHS + 1] = { "",  "▏", "▎",
							 "▍", "▌", "▋",
							 "▊", "▉", "█" };
	long left = lround(percent / 100 * BAR_CELLS * EIGHTHS);
	const char *text = "";

	for (; left > 0; left -= EIGHTHS)
		text = phrase("%s%s", text,
			      blocks[left < EIGHTHS ? left : EIGHTHS]);
	return text;
}

/* Rounded outwards, so that it never looks narrower than it is. */
static const char *interval(const struct report_metric *share)
{
	if (share->has_interval)
		return phrase("%.1f to %.1f", floor(10 * share->low) / 10,
			      ceil(10 * share->high) / 10);
	return share->status == CPMU_EXACT ? "exact" : NULL;
}

static void add_share(struct libscols_table *table,
		      const struct report_metric *share, unsigned int runs,
		      bool with_reason)
{
	const char *cells[NR_COLUMNS] = {
		[COLUMN_NAME] = phrase("%*s%s", 2 * (share->share.level - 1),
				       "", share->share.label),
		[COLUMN_VALUE] = cpmu_status_name(share->status),
		[COLUMN_INTERVAL] = interval(share),
		[COLUMN_REMARKS] =
			with_reason && *share->reason ? share->reason : NULL,
	};

	if (share->has_value) {
		cells[COLUMN_VALUE] = phrase("%s%.1f%%",
					     share->status == CPMU_EXACT ? "" :
									   "~",
					     share->value);
		cells[COLUMN_BAR] = bar(share->value);
		cells[COLUMN_REMARKS] =
			phrase_join(cells[COLUMN_REMARKS],
				    phrase_spread(&share->spread, share->value,
						  runs));
	}
	if (!cells[COLUMN_REMARKS])
		cells[COLUMN_REMARKS] = share->share.description;
	table_add(table, cells,
		  !share->has_value || share->incomplete ? COLOUR_BAD : NULL);
}

static void put_line(FILE *out, const char *text)
{
	text_put(out, "  %s", text);
	fputc('\n', out);
}

static const struct report_metric *find_alike(const struct report_metric *share,
					      const struct report_metric *tree,
					      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (tree[i].name == share->share.alike)
			return &tree[i];
	}
	return NULL;
}

/* Whether all are estimates that lack an interval, and for the same reason. */
static bool have_one_doubt(const struct report_metric *tree, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (tree[i].status != CPMU_ESTIMATED || tree[i].has_interval ||
		    strcmp(tree[i].reason, tree->reason) != 0)
			return false;
	}
	return *tree->reason;
}

static void put_rivals(FILE *out, const struct report_metric *tree,
		       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct report_metric *rival = find_alike(&tree[i], tree,
							       count);

		if (rival)
			put_line(out, phrase("%s and %s cannot be told apart",
					     tree[i].share.label,
					     rival->share.label));
	}
}

/* Below a share that has a rival, the largest part would be a guess. */
static void put_largest(FILE *out, const struct report_metric *tree,
			size_t count)
{
	const struct report_metric *deepest = NULL, *rival = NULL;
	const char *path = NULL;

	for (size_t i = 0; i < count && !rival; i++) {
		if (!tree[i].share.largest)
			continue;
		rival = find_alike(&tree[i], tree, count);
		if (deepest && rival)
			break;
		deepest = &tree[i];
		path = path ? phrase("%s, and in it %s", path,
				     deepest->share.label) :
			      deepest->share.label;
		if (rival)
			path = phrase("%s or %s", path, rival->share.label);
	}
	if (!deepest)
		return;
	put_line(out, phrase("Largest: %s", path));
	put_line(out,
		 deepest->share.next ?
			 phrase("Next: cpmu stat -M %s", deepest->share.next) :
			 "Next: measure again with the core's other thread idle");
}

/* @tree is @count metrics of one scope, which are shares of one whole. */
static void put_tree(FILE *out, const struct report *report,
		     const struct report_metric *tree, size_t count)
{
	struct libscols_table *table = table_new(columns, NR_COLUMNS);
	const char *modifiers = strchrnul(tree->name, ':');
	const char *scope = phrase_scope(&tree->scope);
	bool one_doubt = have_one_doubt(tree, count);

	fputc('\n', out);
	put_line(out,
		 phrase("Top-down%s%s%s%s, in percent of all %s:", modifiers,
			scope ? " of " : "", scope ?: "",
			report->time_ns ?
				phrase(" at %.3f", (double)report->time_ns /
							   NS_PER_SECOND) :
				"",
			tree->share.of_cycles ?
				"cycles (stalls only: this CPU cannot account for its slots)" :
				"slots"));
	fputc('\n', out);
	for (size_t i = 0; i < count; i++)
		add_share(table, &tree[i], report->runs, !one_doubt);
	table_print(table, out);

	fputc('\n', out);
	if (one_doubt)
		put_line(out, phrase("For each share, %s", tree->reason));
	else
		put_rivals(out, tree, count);
	put_largest(out, tree, count);
}

void report_trees(FILE *out, const struct report *report)
{
	const struct report_metric *end = report->metrics + report->nr_metrics;

	for (const struct report_metric *first = report->metrics; first < end;
	     first++) {
		size_t count = 1;

		if (!first->share.first)
			continue;
		while (first + count < end && first[count].share.level &&
		       !first[count].share.first)
			count++;
		put_tree(out, report, first, count);
	}
}
