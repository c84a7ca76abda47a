// SPDX-License-Identifier: GPL-2.0-only
#include "screen.h"

#include <ctype.h>
#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../text.h"
#include "../util.h"

#define GAP 1
#define MIN_NAME_WIDTH 15
#define MIN_NUMBER_WIDTH 5
#define HELP_LINE \
	"q quit   < > sort by   r reverse   p t c process, thread, cgroup"

/* There is one terminal, as ncurses too assumes. */
static SCREEN *terminal;
static FILE *real_stderr;
static char *held_text;
static size_t held_size;
static size_t first_row;

void screen_close(void)
{
	if (!terminal)
		return;
	endwin();
	delscreen(terminal);
	terminal = NULL;
	fclose(stderr);
	stderr = real_stderr;
	fputs(held_text, stderr);
	free(held_text);
}

void screen_open(void)
{
	const char *type = getenv("TERM");

	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		die("TERM is '%s', a terminal that is not known here: set it, or use --batch",
		    type ? type : "");
	/* A message would vanish with the screen, so it waits for the end. */
	real_stderr = stderr;
	stderr = checked(open_memstream(&held_text, &held_size));
	atexit(screen_close);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
}

/* Writes printable text, as far as it fits in @width and on the line. */
static void put_clipped(int line, int x, int width, const char *text)
{
	int end = MIN(x + width, COLS);

	while (*text && line < LINES) {
		char character[MB_LEN_MAX + 1] = { *text++ };

		for (int i = 1; i < MB_LEN_MAX && (*text & 0xc0) == 0x80; i++)
			character[i] = *text++;
		if (x + text_width(character) > end)
			break;
		mvaddstr(line, x, character);
		x += text_width(character);
	}
}

static int cell_width(const struct sheet *sheet, const struct row *row,
		      const struct column *column)
{
	char *text = sheet_cell(sheet, row, column, true);
	int width = text_width(text);

	free(text);
	return width;
}

/* The least widths keep the columns from moving at each interval. */
static int natural_width(const struct sheet *sheet, const struct column *column)
{
	int width = column->kind == COLUMN_NAME ? MIN_NAME_WIDTH :
						  MIN_NUMBER_WIDTH;

	width = MAX(width, text_width(column->title));
	if (sheet->nr_rows)
		width = MAX(width, cell_width(sheet, &sheet->total, column));
	for (size_t i = 0; i < sheet->nr_rows; i++) {
		int cell = cell_width(sheet, &sheet->rows[i], column);

		width = MAX(width, cell);
	}
	return width;
}

static int right_edge(const int *widths, size_t last)
{
	int x = 0;

	for (size_t i = 0; i <= last; i++)
		x += widths[i] ? widths[i] + GAP : 0;
	return x - GAP;
}

/* Returns a width for each column, 0 if it is left out. */
static int *lay_out(const struct sheet *sheet)
{
	int *widths = zeroed(sheet->nr_columns, sizeof(*widths));
	size_t last = sheet->nr_columns - 1, name = 0;
	int excess;

	for (size_t i = 0; i <= last; i++) {
		if (sheet_shows(sheet, &sheet->columns[i]))
			widths[i] = natural_width(sheet, &sheet->columns[i]);
		if (sheet->columns[i].kind == COLUMN_NAME)
			name = i;
	}
	/* Long names give way, but keep a third of the screen. */
	excess = MAX(right_edge(widths, last) - COLS, 0);
	widths[name] = MAX(widths[name] - excess,
			   MIN(widths[name], MAX(COLS / 3, MIN_NAME_WIDTH)));
	/* Scroll sideways until the column that sorts is in sight. */
	for (size_t i = name + 1; i < sheet->sort_column &&
				  right_edge(widths, sheet->sort_column) > COLS;
	     i++)
		widths[i] = 0;
	/* Part of a number would be a wrong number. */
	for (size_t i = last; i > 0; i--) {
		if (i != name && right_edge(widths, i) > COLS)
			widths[i] = 0;
	}
	return widths;
}

/* The end of a cgroup's path says the most. */
static void shorten_from_left(char *text, int width)
{
	const char *start = text;

	if (*text != '/' || text_width(text) <= width)
		return;
	start += strlen("...");
	while (text_width(start) > width - 3 || (*start & 0xc0) == 0x80)
		start++;
	memmove(text + 3, start, strlen(start) + 1);
	memset(text, '.', 3);
}

/* With no @row, draws the titles. */
static void draw_row(const struct sheet *sheet, const int *widths, int line,
		     const struct row *row, attr_t look)
{
	int x = 0;

	mvhline(line, 0, ' ' | look, COLS);
	for (size_t i = 0; i < sheet->nr_columns; i++) {
		const struct column *column = &sheet->columns[i];
		int indent = 0;
		char *text;

		if (!widths[i])
			continue;
		text = row ? sheet_cell(sheet, row, column, true) :
			     text_printable(column->title);
		if (column->kind == COLUMN_NAME)
			shorten_from_left(text, widths[i]);
		else
			indent = MAX(widths[i] - text_width(text), 0);
		attrset(i == sheet->sort_column ? look | A_BOLD : look);
		put_clipped(line, x + indent, widths[i] - indent, text);
		x += widths[i] + GAP;
		free(text);
	}
	attrset(A_NORMAL);
}

/* Returns the next line. */
static int draw_heading(const struct view *view)
{
	const struct sheet *sheet = &view->sheet;
	char *summary = view->snapshot ? view_summary(view) : NULL;
	char *title = text_printable(sheet->columns[sheet->sort_column].title);
	char *heading = formatted("cpmu top: %s, sorted by %s%s",
				  summary ? summary : "counting", title,
				  sheet->reversed ? ", reversed" : "");
	int line = 0;

	put_clipped(line++, 0, COLS, heading);
	attrset(A_BOLD);
	for (size_t i = 0; i < view->nr_warnings; i++)
		put_clipped(line++, 0, COLS, view->warnings[i]);
	attrset(A_NORMAL);
	free(heading);
	free(title);
	free(summary);
	return line + 1;
}

void screen_draw(const struct view *view)
{
	const struct sheet *sheet = &view->sheet;
	int *widths = lay_out(sheet);
	int line, room;

	erase();
	line = draw_heading(view);
	draw_row(sheet, widths, line++, NULL, A_REVERSE);
	if (view->snapshot)
		draw_row(sheet, widths, line++, &sheet->total, A_UNDERLINE);
	room = MAX(LINES - 1 - line, 0);
	first_row = MIN(first_row,
			sheet->nr_rows - MIN(sheet->nr_rows, (size_t)room));
	for (size_t i = first_row; i < sheet->nr_rows && line < LINES - 1; i++)
		draw_row(sheet, widths, line++, &sheet->rows[i], A_NORMAL);
	if (line < LINES)
		put_clipped(LINES - 1, 0, COLS, HELP_LINE);
	refresh();
	free(widths);
}

static void step_sort_column(struct sheet *sheet, bool forward)
{
	size_t count = sheet->nr_columns;

	do {
		sheet->sort_column += forward ? 1 : count - 1;
		sheet->sort_column %= count;
	} while (!sheet_shows(sheet, &sheet->columns[sheet->sort_column]));
}

static void regroup(struct sheet *sheet, enum grouping grouping)
{
	sheet->grouping = grouping;
	if (!sheet_shows(sheet, &sheet->columns[sheet->sort_column]))
		step_sort_column(sheet, true);
}

static void scroll_rows(int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : MAX(LINES - 5, 1);

	if (key == KEY_DOWN || key == KEY_NPAGE)
		first_row += step;
	else if (key == KEY_UP || key == KEY_PPAGE)
		first_row -= MIN(first_row, step);
}

/* Returns whether the key asks for another grouping or order. */
static bool rearrange(struct sheet *sheet, int key)
{
	switch (key) {
	case '<':
	case KEY_LEFT:
		step_sort_column(sheet, false);
		return true;
	case '>':
	case KEY_RIGHT:
		step_sort_column(sheet, true);
		return true;
	case 'r':
		sheet->reversed = !sheet->reversed;
		return true;
	case 'p':
		regroup(sheet, BY_PROCESS);
		return true;
	case 't':
		regroup(sheet, BY_THREAD);
		return true;
	case 'c':
		regroup(sheet, BY_CGROUP);
		return true;
	default:
		return false;
	}
}

enum screen_request screen_read_keys(struct sheet *sheet)
{
	enum screen_request request = SCREEN_NOTHING;
	int key;

	/* getch() also adopts the new size after a SIGWINCH. */
	while ((key = getch()) != ERR) {
		if (key < KEY_MIN)
			key = tolower(key);
		if (key == 'q')
			return SCREEN_QUIT;
		if (rearrange(sheet, key)) {
			first_row = 0;
			request = SCREEN_REFILL;
		}
		scroll_rows(key);
	}
	return request;
}
