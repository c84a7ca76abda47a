// SPDX-License-Identifier: GPL-2.0-only
#include "sheet.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../text.h"
#include "../util.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

const char *const grouping_names[NR_GROUPINGS] = {
	[BY_PROCESS] = "process",
	[BY_THREAD] = "thread",
	[BY_CGROUP] = "cgroup",
};

static struct column *add_column(struct sheet *sheet, enum column_kind kind,
				 const char *title, int slot)
{
	sheet->columns = resized(sheet->columns, sheet->nr_columns + 1,
				 sizeof(*sheet->columns));
	sheet->columns[sheet->nr_columns] = (struct column){
		.kind = kind,
		.title = formatted("%s", title),
		.slot = slot,
	};
	return &sheet->columns[sheet->nr_columns++];
}

void sheet_add_event(struct sheet *sheet, const char *name, int slot)
{
	if (!sheet->nr_columns) {
		add_column(sheet, COLUMN_PID, "PID", 0);
		add_column(sheet, COLUMN_TID, "TID", 0);
		add_column(sheet, COLUMN_NAME, "NAME", 0);
		add_column(sheet, COLUMN_CPU, "%CPU", TIME_SLOT);
	}
	/* The first event that is counted sorts the rows. */
	if (!sheet->sort_column && slot >= 0)
		sheet->sort_column = sheet->nr_columns;
	add_column(sheet, COLUMN_EVENT, name, slot);
}

/* If the column counts @event, returns its modifiers: "" or ":u", say. */
static const char *modifiers_of(const struct column *column, const char *event)
{
	size_t length = strlen(event);

	if (column->kind != COLUMN_EVENT || column->slot < 0 ||
	    strncasecmp(column->title, event, length) != 0 ||
	    (column->title[length] && column->title[length] != ':'))
		return NULL;
	return column->title + length;
}

void sheet_finish_columns(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		for (size_t j = 0; j < sheet->nr_columns; j++) {
			struct column above = sheet->columns[i];
			struct column below = sheet->columns[j];
			const char *a = modifiers_of(&above, "instructions");
			const char *b = modifiers_of(&below, "cycles");

			if (!a || !b || strcmp(a, b) != 0)
				continue;
			add_column(sheet, COLUMN_IPC, "IPC", above.slot)
				->cycles_slot = below.slot;
			return;
		}
	}
}

/* "cpu" will do for "%CPU". */
static const char *without_percent(const char *title)
{
	return title + (*title == '%');
}

size_t sheet_find_column(const struct sheet *sheet, const char *title)
{
	char *copy = formatted("%s", title);
	const char *wanted = without_percent(trimmed(copy));
	size_t i = 0;

	while (i < sheet->nr_columns &&
	       strcasecmp(without_percent(sheet->columns[i].title), wanted) !=
		       0)
		i++;
	free(copy);
	return i;
}

bool sheet_shows(const struct sheet *sheet, const struct column *column)
{
	if (column->kind == COLUMN_PID)
		return sheet->grouping != BY_CGROUP;
	return column->kind != COLUMN_TID || sheet->grouping == BY_THREAD;
}

bool sheet_value(const struct sheet *sheet, const struct row *row,
		 const struct column *column, double *value)
{
	const __u64 *slot = row->counts.slot;

	switch (column->kind) {
	case COLUMN_PID:
		*value = row->identity.process;
		return row->kind == ROW_TASKS;
	case COLUMN_TID:
		*value = row->identity.thread;
		return row->kind == ROW_TASKS;
	case COLUMN_CPU:
		*value = 100.0 * slot[TIME_SLOT] / sheet->elapsed_ns;
		return sheet->elapsed_ns;
	case COLUMN_EVENT:
		*value = column->slot < 0 ? 0 : slot[column->slot];
		return column->slot >= 0;
	case COLUMN_IPC:
		*value = (double)slot[column->slot] / slot[column->cycles_slot];
		return slot[column->cycles_slot];
	default:
		return false;
	}
}

static int compare_identities(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->identity.process != b->identity.process)
		return COMPARE(a->identity.process, b->identity.process);
	if (a->identity.thread != b->identity.thread)
		return COMPARE(a->identity.thread, b->identity.thread);
	if (a->identity.born != b->identity.born)
		return COMPARE(a->identity.born, b->identity.born);
	return COMPARE(a->identity.cgroup, b->identity.cgroup);
}

/* Ids and names rise, amounts fall, and rows with no value come last. */
static int compare_for_display(const void *a, const void *b, void *context)
{
	const struct sheet *sheet = context;
	const struct column *column = &sheet->columns[sheet->sort_column];
	double x = 0, y = 0;
	bool has_x = sheet_value(sheet, a, column, &x);
	bool has_y = sheet_value(sheet, b, column, &y);
	int order = 0;

	if (has_x != has_y)
		return has_x ? -1 : 1;
	if (column->kind == COLUMN_NAME)
		order = strcmp(((const struct row *)a)->name,
			       ((const struct row *)b)->name);
	else if (column->kind == COLUMN_PID || column->kind == COLUMN_TID)
		order = COMPARE(x, y);
	else if (has_x)
		order = COMPARE(y, x);
	if (!order)
		return compare_identities(a, b);
	return sheet->reversed ? -order : order;
}

static struct row make_row(enum grouping grouping,
			   const struct identity *identity,
			   const struct usage *usage)
{
	const char *name = grouping == BY_THREAD ? usage->thread_name :
						   usage->process_name;
	struct row row = { .counts = usage->counts, .seen = usage->seen };

	if (!identity->thread) {
		row.kind = ROW_IDLE;
		row.name = formatted("[idle]");
	} else if (grouping == BY_CGROUP) {
		row.identity.cgroup = identity->cgroup;
	} else {
		row.identity.process = identity->process;
		row.identity.born = identity->born;
		if (grouping == BY_THREAD)
			row.identity.thread = identity->thread;
		row.name = checked(strndup(name, COMM_SIZE - 1));
	}
	return row;
}

/* Adds up the rows of each identity, under the name that it had last. */
static void merge_rows(struct sheet *sheet)
{
	struct row *rows = sheet->rows;
	size_t kept = 0;

	qsort(rows, sheet->nr_rows, sizeof(*rows), compare_identities);
	for (size_t i = 0; i < sheet->nr_rows; i++) {
		struct row row = rows[i];

		if (kept && !compare_identities(&rows[kept - 1], &row)) {
			struct row other = rows[--kept];

			if (other.seen > row.seen) {
				other = row;
				row = rows[kept];
			}
			reading_add(&row.counts, &other.counts);
			free(other.name);
		}
		rows[kept++] = row;
	}
	sheet->nr_rows = kept;
}

static void free_rows(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_rows; i++)
		free(sheet->rows[i].name);
	free(sheet->rows);
}

void sheet_fill(struct sheet *sheet, const struct snapshot *snapshot)
{
	struct row *rows = zeroed(snapshot->count + 1, sizeof(*rows));
	size_t count;

	for (count = 0; count < snapshot->count; count++)
		rows[count] = make_row(sheet->grouping,
				       &snapshot->identities[count],
				       &snapshot->usages[count]);
	if (snapshot->overflow.slot[TIME_SLOT])
		rows[count++] = (struct row){
			.kind = ROW_OVERFLOW,
			.name = formatted("[table full]"),
			.counts = snapshot->overflow,
		};
	free_rows(sheet);
	sheet->rows = rows;
	sheet->nr_rows = count;
	sheet->elapsed_ns = snapshot->elapsed_ns;
	sheet->total = (struct row){
		.kind = ROW_TOTAL,
		.name = "[total]",
		.counts = snapshot->total,
	};

	merge_rows(sheet);
	for (size_t i = 0; i < sheet->nr_rows; i++) {
		if (!rows[i].name)
			rows[i].name =
				sheet->name_cgroup(rows[i].identity.cgroup,
						   sheet->context);
	}
	qsort_r(rows, sheet->nr_rows, sizeof(*rows), compare_for_display,
		sheet);
}

void sheet_free(struct sheet *sheet)
{
	free_rows(sheet);
	for (size_t i = 0; i < sheet->nr_columns; i++)
		free(sheet->columns[i].title);
	free(sheet->columns);
}

/* Three digits and a prefix */
static char *abbreviated(double count)
{
	const char *prefix = "kMGTPE";

	if (count < 1000)
		return formatted("%.0f", count);
	count /= 1000;
	while (count >= 999.5) {
		count /= 1000;
		prefix++;
	}
	return formatted("%.*f%c", (count < 99.95) + (count < 9.995), count,
			 *prefix);
}

char *sheet_cell(const struct sheet *sheet, const struct row *row,
		 const struct column *column, bool brief)
{
	char digits[TEXT_NUMBER_SIZE];
	double value;

	if (column->kind == COLUMN_NAME)
		return text_printable(row->name);
	if (!sheet_value(sheet, row, column, &value))
		return formatted("-");
	switch (column->kind) {
	case COLUMN_CPU:
		return formatted("%.1f", value);
	case COLUMN_IPC:
		return formatted("%.2f", value);
	case COLUMN_EVENT:
		if (brief)
			return abbreviated(value);
		return formatted("%s",
				 text_grouped(row->counts.slot[column->slot],
					      digits));
	default:
		return formatted("%.0f", value);
	}
}
