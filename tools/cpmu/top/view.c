// SPDX-License-Identifier: GPL-2.0-only
#include "view.h"

#include <stdlib.h>

#include "../table.h"
#include "../text.h"
#include "../util.h"

#define JSON_SCHEMA 1

static const char *const kind_names[] = {
	[ROW_TASKS] = "tasks",
	[ROW_IDLE] = "idle",
	[ROW_OVERFLOW] = "overflow",
	[ROW_TOTAL] = "total",
};

char *view_summary(const struct view *view)
{
	const struct sheet *sheet = &view->sheet;
	const char *plural = sheet->grouping == BY_PROCESS ? "es" : "s";
	size_t count = 0;

	for (size_t i = 0; i < sheet->nr_rows; i++)
		count += sheet->rows[i].kind == ROW_TASKS;
	return formatted("%zu %s%s ran in %.2f s (PMU: %s)", count,
			 grouping_names[sheet->grouping],
			 count == 1 ? "" : plural,
			 (double)sheet->elapsed_ns / NS_PER_SECOND, view->pmu);
}

/* The name goes last, so that its spaces do not move the other fields. */
static const struct column *nth_column(const struct sheet *sheet, size_t n)
{
	const struct column *name = NULL;

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];

		if (column->kind == COLUMN_NAME)
			name = column;
		else if (sheet_shows(sheet, column) && !n--)
			return column;
	}
	return n ? NULL : name;
}

/* With no @row, adds the titles. */
static void add_line(struct libscols_table *table, const struct sheet *sheet,
		     const struct row *row)
{
	char **cells = zeroed(sheet->nr_columns, sizeof(*cells));
	const struct column *column;

	for (size_t i = 0; (column = nth_column(sheet, i)); i++)
		cells[i] = row ? sheet_cell(sheet, row, column, false) :
				 text_printable(column->title);
	table_add(table, (const char *const *)cells, NULL);
	for (size_t i = 0; i < sheet->nr_columns; i++)
		free(cells[i]);
	free(cells);
}

void view_print_text(const struct view *view)
{
	const struct sheet *sheet = &view->sheet;
	struct table_column *layout = zeroed(sheet->nr_columns,
					     sizeof(*layout));
	char *summary = view_summary(view);
	struct libscols_table *table;
	const struct column *column;
	size_t count;

	printf("# %.3f: %s\n", (double)view->snapshot->time_ns / NS_PER_SECOND,
	       summary);
	for (size_t i = 0; i < view->nr_warnings; i++)
		printf("# %s\n", view->warnings[i]);

	for (count = 0; (column = nth_column(sheet, count)); count++)
		layout[count].right = column->kind != COLUMN_NAME;
	table = table_new(layout, count);
	add_line(table, sheet, NULL);
	add_line(table, sheet, &sheet->total);
	for (size_t i = 0; i < sheet->nr_rows; i++)
		add_line(table, sheet, &sheet->rows[i]);
	table_print(table, stdout);
	putchar('\n');
	free(layout);
	free(summary);
}

static json_object *cell_json(const struct sheet *sheet, const struct row *row,
			      const struct column *column)
{
	double value;

	if (!sheet_value(sheet, row, column, &value))
		return NULL;
	if (column->kind == COLUMN_IPC)
		return checked(json_object_new_double(value));
	if (column->kind == COLUMN_EVENT)
		return checked(
			json_object_new_uint64(row->counts.slot[column->slot]));
	return checked(json_object_new_int64((int64_t)value));
}

static json_object *row_json(const struct sheet *sheet, const struct row *row)
{
	json_object *object = checked(json_object_new_object());
	json_object *counts = checked(json_object_new_object());

	text_json_set(object, "kind", text_json(kind_names[row->kind]));
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];

		if (!sheet_shows(sheet, column))
			continue;
		switch (column->kind) {
		case COLUMN_PID:
			text_json_set(object, "pid",
				      cell_json(sheet, row, column));
			break;
		case COLUMN_TID:
			text_json_set(object, "tid",
				      cell_json(sheet, row, column));
			break;
		case COLUMN_NAME:
			text_json_set(object, "name", text_json(row->name));
			break;
		case COLUMN_CPU:
			text_json_set(object, "time",
				      json_object_new_uint64(
					      row->counts.slot[TIME_SLOT]));
			break;
		case COLUMN_EVENT:
			text_json_set(counts, column->title,
				      cell_json(sheet, row, column));
			break;
		case COLUMN_IPC:
			text_json_set(object, "ipc",
				      cell_json(sheet, row, column));
			break;
		}
	}
	text_json_set(object, "counts", counts);
	return object;
}

static json_object *events_json(const struct cpmu_set *set)
{
	json_object *events = checked(json_object_new_array());

	for (size_t i = 0; i < cpmu_size(set); i++) {
		json_object *event = text_json_item(events);
		const struct cpmu_value *value = cpmu_get(set, i);
		bool absent = value->status == CPMU_NOT_SUPPORTED;

		text_json_set(event, "name", text_json(value->name));
		text_json_set(event, "reason",
			      text_json(absent ? value->reason : NULL));
		text_json_set(event, "note", text_json(value->note));
	}
	return events;
}

void view_print_json(const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	const struct sheet *sheet = &view->sheet;
	json_object *report = checked(json_object_new_object());
	json_object *rows = checked(json_object_new_array());
	json_object *cpus = checked(json_object_new_array());

	for (size_t i = 0; i < sheet->nr_rows; i++)
		json_object_array_add(rows, row_json(sheet, &sheet->rows[i]));
	for (size_t i = 0; i < snapshot->nr_uncounted_cpus; i++)
		json_object_array_add(
			cpus, json_object_new_int(snapshot->uncounted_cpus[i]));

	text_json_set(report, "schema", json_object_new_int(JSON_SCHEMA));
	text_json_set(report, "time",
		      json_object_new_uint64(snapshot->time_ns));
	text_json_set(report, "elapsed",
		      json_object_new_uint64(snapshot->elapsed_ns));
	text_json_set(report, "group",
		      text_json(grouping_names[sheet->grouping]));
	text_json_set(report, "pmu", text_json(view->pmu));
	text_json_set(report, "events", events_json(view->set));
	text_json_set(report, "table_full",
		      json_object_new_boolean(!!snapshot->overflow
							.slot[TIME_SLOT]));
	text_json_set(report, "uncounted_cpus", cpus);
	text_json_set(report, "total", row_json(sheet, &sheet->total));
	text_json_set(report, "rows", rows);
	text_put_json(stdout, report);
}
