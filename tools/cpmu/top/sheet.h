/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows and columns of `cpmu top`: grouping, sorting and the cells' text. */
#ifndef CPMU_TOP_SHEET_H
#define CPMU_TOP_SHEET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "usage.h"

enum grouping {
	BY_PROCESS,
	BY_THREAD,
	BY_CGROUP,
	NR_GROUPINGS,
};

extern const char *const grouping_names[NR_GROUPINGS];

/* What happened in one interval */
struct snapshot {
	struct identity *identities;
	struct usage *usages; /* one for each identity */
	size_t count;
	struct reading total, overflow;
	uint64_t time_ns; /* from the start to the interval's end */
	uint64_t elapsed_ns;
	int *uncounted_cpus; /* that lacked counters for some or all of it */
	size_t nr_uncounted_cpus;
};

enum row_kind {
	ROW_TASKS,
	ROW_IDLE,
	ROW_OVERFLOW,
	ROW_TOTAL,
};

struct row {
	enum row_kind kind;
	struct identity identity; /* zero where the grouping ignores it */
	char *name;
	struct reading counts;
	uint64_t seen;
};

enum column_kind {
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_NAME,
	COLUMN_CPU,
	COLUMN_EVENT,
	COLUMN_IPC,
};

struct column {
	enum column_kind kind;
	char *title;
	int slot; /* of an event, or negative if this CPU lacks it */
	int cycles_slot; /* of IPC, whose slot is that of instructions */
};

/* It starts zeroed. */
struct sheet {
	struct column *columns;
	size_t nr_columns;
	enum grouping grouping;
	size_t sort_column;
	bool reversed;
	/* Returns a name that the sheet frees. */
	char *(*name_cgroup)(uint64_t id, void *context);
	void *context;

	struct row *rows;
	size_t nr_rows;
	struct row total;
	uint64_t elapsed_ns;
};

/* Call it for each event, and then sheet_finish_columns(). */
void sheet_add_event(struct sheet *sheet, const char *name, int slot);
void sheet_finish_columns(struct sheet *sheet);

/* Ignores case and surrounding spaces. Returns nr_columns if there is none. */
size_t sheet_find_column(const struct sheet *sheet, const char *title);

/* Whether the column means anything under the present grouping. */
bool sheet_shows(const struct sheet *sheet, const struct column *column);

/* Replaces the rows, grouped and sorted. */
void sheet_fill(struct sheet *sheet, const struct snapshot *snapshot);
void sheet_free(struct sheet *sheet);

/* The value in a column of numbers. False if the row has none. */
bool sheet_value(const struct sheet *sheet, const struct row *row,
		 const struct column *column, double *value);

/* Printable text, to be freed. With @brief, 12,345,678 is "12.3M". */
char *sheet_cell(const struct sheet *sheet, const struct row *row,
		 const struct column *column, bool brief);

#endif /* CPMU_TOP_SHEET_H */
