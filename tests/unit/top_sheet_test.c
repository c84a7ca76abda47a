// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/top/sheet.c tools/cpmu/util.c tools/cpmu/text.c
// with: -ljson-c
/* How `cpmu top` groups, sorts and words its rows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cpmu/top/sheet.h"
#include "tools/cpmu/util.h"

#define MAX_THREADS 256

enum {
	CYCLES,
	INSTRUCTIONS
};

static struct identity identities[MAX_THREADS];
static struct usage usages[MAX_THREADS];
static struct snapshot snapshot;
static struct sheet sheet;

static char *name_cgroup(uint64_t id, void *context)
{
	return formatted("/g%d", (int)id);
}

static int set_up(void **state)
{
	snapshot = (struct snapshot){
		.identities = identities,
		.usages = usages,
		.elapsed_ns = 1000,
	};
	sheet = (struct sheet){ .name_cgroup = name_cgroup };
	sheet_add_event(&sheet, "branches", -1);
	sheet_add_event(&sheet, "cycles", CYCLES);
	sheet_add_event(&sheet, "instructions", INSTRUCTIONS);
	sheet_finish_columns(&sheet);
	return 0;
}

static int tear_down(void **state)
{
	sheet_free(&sheet);
	return 0;
}

/* Its time is its cycles, and it was seen after all that came before it. */
static void add(struct identity identity, const char *process,
		const char *thread, uint64_t cycles, uint64_t instructions)
{
	struct usage *usage = &usages[snapshot.count];

	*usage = (struct usage){ .seen = snapshot.count };
	usage->counts.slot[CYCLES] = cycles;
	usage->counts.slot[INSTRUCTIONS] = instructions;
	usage->counts.slot[TIME_SLOT] = cycles;
	memcpy(usage->process_name, process, strnlen(process, COMM_SIZE));
	memcpy(usage->thread_name, thread, strnlen(thread, COMM_SIZE));
	identities[snapshot.count++] = identity;
}

static void add_examples(void)
{
	add((struct identity){ 20, 21, 1, 7 }, "web", "pool", 300, 150);
	add((struct identity){ 0, 0, 0, 0 }, "swapper", "swapper", 50, 5);
	add((struct identity){ 10, 10, 1, 7 }, "cc", "cc", 400, 800);
	add((struct identity){ 20, 20, 1, 8 }, "web", "web", 200, 350);
	add((struct identity){ 30, 30, 1, 8 }, "awk", "awk", 0, 1);
}

static void sort_by(const char *title)
{
	sheet.sort_column = sheet_find_column(&sheet, title);
	assert_in_range(sheet.sort_column, 0, sheet.nr_columns - 1);
}

static void expect_column(const char *title, bool brief, const char *expected)
{
	size_t column = sheet_find_column(&sheet, title);
	char *cells = NULL;

	sheet_fill(&sheet, &snapshot);
	for (size_t i = 0; i < sheet.nr_rows; i++) {
		char *cell = sheet_cell(&sheet, &sheet.rows[i],
					&sheet.columns[column], brief);

		append_item(&cells, cell);
		free(cell);
	}
	assert_string_equal(cells, expected);
	free(cells);
}

static void expect_order(const char *title, const char *names)
{
	sort_by(title);
	expect_column("name", false, names);
}

static void groups_by_process(void **state)
{
	add_examples();
	expect_column("name", false, "web,cc,[idle],awk");
	expect_column("pid", false, "20,10,-,30");
	expect_column("cycles", false, "500,400,50,0");
	expect_column("cpu", false, "50.0,40.0,5.0,0.0");
	expect_column("ipc", false, "1.00,2.00,0.10,-");
	expect_column("branches", false, "-,-,-,-");
}

static void groups_by_thread(void **state)
{
	add_examples();
	sheet.grouping = BY_THREAD;
	expect_column("name", false, "cc,pool,web,[idle],awk");
	expect_column("tid", false, "10,21,20,-,30");
}

static void groups_by_cgroup(void **state)
{
	add_examples();
	sheet.grouping = BY_CGROUP;
	expect_column("name", false, "/g7,/g8,[idle]");
	expect_column("instructions", false, "950,351,5");
}

static void sorts_by_each_column(void **state)
{
	add_examples();
	expect_order("PID", "cc,web,awk,[idle]");
	expect_order("name", "[idle],awk,cc,web");
	expect_order(" %cpu\r\n", "web,cc,[idle],awk");
	expect_order("Instructions", "cc,web,[idle],awk");
	expect_order("ipc", "cc,web,[idle],awk");
	sheet.reversed = true;
	expect_order("ipc", "[idle],web,cc,awk");
	expect_order("cycles", "awk,[idle],cc,web");
	assert_int_equal(sheet_find_column(&sheet, "cycle"), sheet.nr_columns);
	assert_int_equal(sheet_find_column(&sheet, "pids"), sheet.nr_columns);
}

static void tells_apart_processes_of_one_id(void **state)
{
	add((struct identity){ 5, 5, 100, 1 }, "old", "old", 2, 0);
	add((struct identity){ 5, 5, 200, 1 }, "new", "new", 1, 0);
	expect_column("name", false, "old,new");
}

static void takes_the_latest_name(void **state)
{
	add((struct identity){ 5, 7, 1, 1 }, "before", "x", 1, 0);
	add((struct identity){ 5, 5, 1, 1 }, "after", "x", 1, 0);
	add((struct identity){ 5, 6, 1, 1 }, "before", "x", 1, 0);
	usages[1].seen = 99;
	expect_column("name", false, "after");
	expect_column("cycles", false, "3");
}

static void keeps_names_as_text(void **state)
{
	add((struct identity){ 1, 1, 1, 1 }, "\033[2J\n\xff", "", 2, 0);
	add((struct identity){ 2, 2, 1, 1 }, "0123456789abcdef", "", 1, 0);
	expect_column("name", false, "\\x1b[2J\\x0a\\xff,0123456789abcde");
}

static void shows_what_did_not_fit(void **state)
{
	add_examples();
	snapshot.overflow.slot[CYCLES] = 450;
	snapshot.overflow.slot[TIME_SLOT] = 450;
	expect_column("name", false, "web,[table full],cc,[idle],awk");
}

static void abbreviates_to_three_digits(void **state)
{
	static const uint64_t counts[] = {
		UINT64_MAX, 999500, 999499, 99960, 12345, 9996, 1000, 999,
	};

	for (__u32 i = 0; i < ARRAY_SIZE(counts); i++)
		add((struct identity){ i + 1, i + 1 }, "", "", counts[i], 0);
	expect_column("cycles", true,
		      "18.4E,1.00M,999k,100k,12.3k,10.0k,1.00k,999");
}

static bool has_ipc(const char *first, const char *second)
{
	struct sheet other = {};
	bool found;

	sheet_add_event(&other, first, 0);
	sheet_add_event(&other, second, 1);
	sheet_finish_columns(&other);
	found = sheet_find_column(&other, "ipc") < other.nr_columns;
	sheet_free(&other);
	return found;
}

static void derives_ipc_only_from_like_modes(void **state)
{
	assert_true(has_ipc("instructions:u", "CYCLES:u"));
	assert_false(has_ipc("instructions:u", "cycles"));
	assert_false(has_ipc("instructions", "cycles-frontend"));
}

static void loses_nothing_in_any_grouping(void **state)
{
	unsigned int seed = 1;

	for (int round = 0; round < 300; round++) {
		uint64_t left = 0, previous = UINT64_MAX;

		snapshot.count = 0;
		for (int n = rand_r(&seed) % MAX_THREADS; n; n--) {
			uint64_t cycles = rand_r(&seed);

			add((struct identity){ rand_r(&seed) % 9,
					       rand_r(&seed) % 9,
					       rand_r(&seed) % 2,
					       rand_r(&seed) % 4 },
			    "p", "t", cycles, 0);
			left += cycles;
		}
		sheet.grouping = round % NR_GROUPINGS;
		sheet_fill(&sheet, &snapshot);
		for (size_t i = 0; i < sheet.nr_rows; i++) {
			uint64_t cycles = sheet.rows[i].counts.slot[CYCLES];

			assert_true(cycles <= previous);
			previous = cycles;
			left -= cycles;
		}
		assert_int_equal(left, 0);
	}
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(groups_by_process),
		CASE(groups_by_thread),
		CASE(groups_by_cgroup),
		CASE(sorts_by_each_column),
		CASE(tells_apart_processes_of_one_id),
		CASE(takes_the_latest_name),
		CASE(keeps_names_as_text),
		CASE(shows_what_did_not_fit),
		CASE(abbreviates_to_three_digits),
		CASE(derives_ipc_only_from_like_modes),
		CASE(loses_nothing_in_any_grouping),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
