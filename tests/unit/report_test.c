// SPDX-License-Identifier: GPL-2.0-only
// with: tools/cpmu/report/report.c tools/cpmu/report/csv.c tools/cpmu/report/json.c
// with: tools/cpmu/report/table.c tools/cpmu/table.c tools/cpmu/text.c
// with: tools/cpmu/util.c tools/lib/status.c -ljson-c
// with: tools/cpmu/report/lines.c
// with: tools/cpmu/report/tree.c tools/cpmu/report/phrase.c -lsmartcols
/* The three formats of cpmu stat. */
#include <locale.h>
#include <pty.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cpmu/report/phrase.h"
#include "tools/cpmu/report/report.h"
#include "tools/cpmu/text.h"
#include "tools/cpmu/util.h"

#include <cmocka.h>

#define HEADER                                                                                     \
	"value,unit,name,time_running,percent_running,status,ci95_low,ci95_high,raw,time_enabled," \
	"kind,time_ns,cpu,thread,comm,cgroup,function,calls,unreturned,per_call,runs,min,max,deviation,reason,note\n"

#define HOSTILE "=a,\"b\"\n\033[2J\xc2\x9b\xff\xc3\xa9"

static struct report_count counts[] = {
	{ .value = { "cycles", "", CPMU_EXACT, true, false, 1234567, 0, 0,
		     1234567, 10, 10 } },
	{ .value = { "branches", "", CPMU_ESTIMATED, true, true, 2000, 1991,
		     2009, 1000, 10, 5, NULL, "taken only" } },
	{ .value = { "brief", "", CPMU_ESTIMATED, true, false, 30, 0, 0, 10, 3,
		     1, "too few slices" } },
	{ .value = { "stalls", "", CPMU_NOT_SUPPORTED, .reason = "lacking" } },
};

static struct report_metric rate = { .name = "rate",
				     .unit = "%",
				     .status = CPMU_ESTIMATED,
				     .has_value = true,
				     .has_interval = true,
				     .value = 1.5,
				     .low = 1.25,
				     .high = 1.75,
				     .note = "taken only" };

static const struct report ordinary = { .subject = "'true'",
					.elapsed_ns = 1500000,
					.counts = counts,
					.nr_counts = ARRAY_SIZE(counts),
					.metrics = &rate,
					.nr_metrics = 1 };

static struct report_count hostile_count = {
	.scope = { .thread = 7, .comm = HOSTILE },
	.value = { HOSTILE, "", CPMU_EXACT, true, .count = UINT64_MAX },
};

static const struct report hostile = { .subject = HOSTILE,
				       .counts = &hostile_count,
				       .nr_counts = 1 };

static const char *render_as(const struct report *report,
			     struct report_output output)
{
	const char *lasting;
	char *text;
	size_t size;

	output.file = open_memstream(&text, &size);
	report_print(&output, report);
	report_close(&output);
	lasting = interned(text);
	free(text);
	return lasting;
}

static const char *render(const struct report *report,
			  enum report_format format, const char *separator)
{
	return render_as(report,
			 (struct report_output){ .format = format,
						 .separator = separator });
}

static void test_table(void **state)
{
	assert_string_equal(
		render(&ordinary, REPORT_TABLE, NULL),
		"\n"
		"Counts for 'true':\n"
		"\n"
		"         1,234,567     cycles    exact\n"
		"            ~2,000     branches  ± 0.45% (counted 50% of the time)\n"
		"               ~30     brief     too few slices (counted 33% of the time)\n"
		"     not supported     stalls    lacking\n"
		"\n"
		"             ~1.50  %  rate      ± 17%\n"
		"\n"
		"  0.001500 seconds elapsed\n"
		"  Note on branches, rate:\n"
		"    taken only\n"
		"\n");
}

static void test_csv(void **state)
{
	assert_string_equal(
		render(&ordinary, REPORT_CSV, ","), HEADER
		"1234567,,cycles,10,100,exact,,,1234567,10,event,,,,,,,,,,,,,,,\n"
		"2000,,branches,5,50,estimated,1991,2009,1000,10,event,,,,,,,,,,,,,,,taken only\n"
		"30,,brief,1,33.33,estimated,,,10,3,event,,,,,,,,,,,,,,too few slices,\n"
		",,stalls,0,,not supported,,,0,0,event,,,,,,,,,,,,,,lacking,\n"
		"1.5,%,rate,,,estimated,1.25,1.75,,,metric,,,,,,,,,,,,,,,taken only\n");
	/* A field that holds the separator is quoted, whatever that is. */
	assert_non_null(strstr(render(&ordinary, REPORT_CSV, "."),
			       "\n\"1.5\".%."));
}

static void expect_json(const char *text, const char *pointer,
			const char *expected)
{
	json_object *root = json_tokener_parse(text), *value;

	assert_non_null(root);
	assert_int_equal(json_pointer_get(root, pointer, &value), 0);
	assert_string_equal(value ? json_object_get_string(value) : "null",
			    expected);
	json_object_put(root);
}

static void test_json(void **state)
{
	const char *text = render(&ordinary, REPORT_JSON, NULL);

	assert_string_equal(strchr(text, '\n'), "\n");
	expect_json(text, "/schema", "1");
	expect_json(
		text, "/events/0",
		"{ \"name\": \"cycles\", \"status\": \"exact\", \"count\": 1234567, \"raw\": 1234567, \"time_enabled\": 10, \"time_running\": 10, \"ci95\": null, \"reason\": null, \"unit\": \"\", \"note\": null, \"incomplete\": false }");
	expect_json(text, "/events/1/ci95", "[ 1991, 2009 ]");
	expect_json(text, "/events/2/ci95", "null");
	expect_json(text, "/events/3/count", "null");
	expect_json(text, "/events/3/reason", "lacking");
	expect_json(text, "/metrics/0/value", "1.5");
	expect_json(text, "/metrics/0/ci95", "[ 1.25, 1.75 ]");
}

static void expect_text(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("no '%s' in %s", part, text);
}

static void test_no_side_of_an_interval_is_understated(void **state)
{
	assert_string_equal(phrase_interval(1000, 979, 1095), "-2.1% +9.5%");
	assert_string_equal(phrase_interval(1000, 500, 1001), "-50% +0.10%");
	assert_string_equal(phrase_interval(1000, 1000, 4001), "-0.00% +301%");
	assert_string_equal(phrase_interval(1000, 950, 1055), "± 5.5%");
	assert_string_equal(phrase_interval(1000, 945, 1050), "± 5.5%");
	assert_string_equal(phrase_interval(1e6, 1e6 - 1, 1e6 + 9), "± 0.01%");
	assert_string_equal(phrase_interval(0, 0, 12), "up to 12");
	assert_string_equal(phrase_interval(0, 0, 1231), "up to 1.24e+03");
}

static void test_incomplete_is_in_every_format(void **state)
{
	struct report_count count = { .value = counts[0].value };
	struct report_metric metric = rate;
	const struct report report = { .subject = "",
				       .counts = &count,
				       .nr_counts = 1,
				       .metrics = &metric,
				       .nr_metrics = 1 };
	const char *json;

	count.value.status = CPMU_ESTIMATED;
	count.value.incomplete = true;
	count.value.reason = "incomplete: why";
	metric.has_interval = false;
	metric.incomplete = true;
	strcpy(metric.reason, "incomplete: cycles: why");

	expect_text(render(&report, REPORT_TABLE, NULL),
		    "~1,234,567     cycles  incomplete: why\n\n"
		    "             ~1.50  %  rate    incomplete: cycles: why\n");
	expect_text(
		render(&report, REPORT_CSV, ","),
		",estimated,,,1234567,10,event,,,,,,,,,,,,,,incomplete: why,\n");
	json = render(&report, REPORT_JSON, NULL);
	expect_json(json, "/events/0/incomplete", "true");
	expect_json(json, "/metrics/0/incomplete", "true");
	expect_json(json, "/metrics/0/reason", "incomplete: cycles: why");
}

static void test_runs_and_passes_are_in_every_format(void **state)
{
	struct report_pass each[] = { { true, true, 0, 5, 1000 },
				      { true, true, 3, 5, 1002 },
				      {} };
	struct report_count count = {
		.value = counts[0].value,
		.spread = { .runs = 5,
			    .outliers = 1,
			    .farthest_run = 4,
			    .min = 1234000,
			    .max = 2469134,
			    .deviation = 500,
			    .farthest = 1 },
		.pass = 2,
	};
	struct report_metric metric = rate;
	struct report report = {
		.subject = "it",
		.elapsed_ns = 1000,
		.runs = 5,
		.failed_runs = 4,
		.elapsed_spread = { .runs = 5,
				    .min = 900,
				    .max = 1100,
				    .deviation = 20 },
		.passes = { each, 3, "instructions", true, 1000, 1002 },
		.counts = &count,
		.nr_counts = 1,
		.metrics = &metric,
		.nr_metrics = 1,
	};
	const char *text;

	metric.spread = (struct report_spread){
		.runs = 4, .min = 1.25, .max = 1.625, .deviation = 0.125
	};
	report_warn(&report, "%d failed", 4);

	text = render(&report, REPORT_TABLE, NULL);
	expect_text(text, "it, in 3 passes, the median of 5 runs:");
	expect_text(
		text,
		"exact; most runs vary by 0.05%; 1 outlier: run 4, +100%; pass 2\n");
	expect_text(text,
		    "± 17%; runs vary by 8.4%; counted in only 4 of 5 runs\n");
	expect_text(text, "elapsed in a pass; runs vary by 2.0%\n"
			  "  passes differ by 0.20% in instructions\n"
			  "  Warning: 4 failed\n");

	text = render(&report, REPORT_CSV, ",");
	assert_memory_equal(text, HEADER, strlen(HEADER));
	expect_text(
		text,
		",5,1234000,2469134,500,,\"1 outlier: run 4, +100%; pass 2; passes differ by 0.20% in instructions; 4 failed\"\n");
	expect_text(text, ",4,1.25,1.625,0.125,,taken only; passes differ");

	text = render(&report, REPORT_JSON, NULL);
	expect_json(text, "/failed_runs", "4");
	expect_json(text, "/warnings/0", "4 failed");
	expect_json(text, "/elapsed_spread/deviation", "20");
	expect_json(text, "/events/0/pass", "2");
	expect_json(text, "/events/0/spread/farthest_outlier", "4");
	expect_json(text, "/metrics/0/spread/max", "1.625");
	expect_json(text, "/passes/difference", "0.002");
	expect_json(text, "/passes/each/1/exit_status", "3");
	expect_json(text, "/passes/each/2/instructions", "null");
}

static void test_table_ends_with_the_usage(void **state)
{
	struct report report = ordinary;

	report.usage = (struct report_usage){ .known = true,
					      .user_ns = 2000000,
					      .system_ns = 1000000,
					      .life_ns = 1500000,
					      .peak_bytes = 3 << 19 };
	expect_text(render(&report, REPORT_TABLE, NULL),
		    "  0.001500 seconds elapsed\n"
		    "  0.002000 seconds user\n"
		    "  0.001000 seconds system\n"
		    "  2.00 CPUs used\n"
		    "  1.5 MiB peak memory\n");
	assert_string_equal(render(&report, REPORT_JSON, NULL),
			    render(&ordinary, REPORT_JSON, NULL));
}

static void test_numbers_without_commas(void **state)
{
	expect_text(render_as(&ordinary,
			      (struct report_output){ .plain_numbers = true }),
		    " 1234567     cycles");
}

static void test_metrics_alone_keep_errors_and_reasons(void **state)
{
	struct report_metric metrics[] = { rate,
					   { .name = "gone",
					     .unit = "",
					     .status = CPMU_NOT_SUPPORTED,
					     .reason = "lacking" } };
	struct report_output output = { .metrics_only = true };
	struct report report = ordinary;
	const char *text;

	report.metrics = metrics;
	report.nr_metrics = ARRAY_SIZE(metrics);
	text = render_as(&report, output);
	expect_text(text, ":\n\n"
			  "              rate (%)                  gone\n"
			  "           ~1.50 +-17%         not supported\n\n");
	expect_text(text, "Note on gone:\n    lacking\n");
	output.format = REPORT_JSON;
	expect_json(render_as(&report, output), "/events", "[ ]");
}

static void test_hostile_names_stay_text(void **state)
{
	const char *ascii = render(&hostile, REPORT_TABLE, NULL);
	const char *locale = setlocale(LC_CTYPE, "C.UTF-8");
	const char *table = render(&hostile, REPORT_TABLE, NULL);
	const char *csv = render(&hostile, REPORT_CSV, ",");
	const char *json = render(&hostile, REPORT_JSON, NULL);

	assert_non_null(locale);
	assert_non_null(strstr(ascii, "\\xff\\xc3\\xa9-7  "));
	assert_null(strpbrk(table, "\033\x9b\xff"));
	assert_non_null(strstr(table, "\\x0a\\x1b[2J\\xc2\\x9b\\xffé-7  "));

	assert_memory_equal(csv, HEADER, strlen(HEADER));
	assert_string_equal(strchr(csv + strlen(HEADER), '\n'), "\n");
	assert_non_null(strstr(
		csv, ",\"'=a,\"\"b\"\"\\x0a\\x1b[2J\\xc2\\x9b\\xffé\","));

	assert_null(strpbrk(json, "\033\xff"));
	expect_json(json, "/events/0/comm", "=a,\"b\"\n\033[2J\xc2\x9b\\xffé");
	expect_json(json, "/events/0/count", "18446744073709551615");
}

/* The result lasts until the next call. */
static const char *render_on_terminal(void)
{
	static char text[4096];
	struct report_output output = {};
	int master, terminal;
	size_t length = 0;
	ssize_t got;

	assert_int_equal(openpty(&master, &terminal, NULL, NULL, NULL), 0);
	output.file = fdopen(terminal, "w");
	report_print(&output, &ordinary);
	report_close(&output);
	while ((got = read(master, text + length, sizeof(text) - length - 1)) >
	       0)
		length += got;
	text[length] = '\0';
	close(master);
	assert_non_null(strstr(text, "seconds elapsed"));
	return text;
}

static void test_colour_marks_estimates_on_a_terminal(void **state)
{
	const char *text;

	setenv("TERM", "xterm", 1);
	unsetenv("NO_COLOR");
	text = render_on_terminal();
	assert_in_range((uintptr_t)strchr(text, '\033'),
			(uintptr_t)strstr(text, "exact"),
			(uintptr_t)strstr(text, "~2,000"));
	setenv("NO_COLOR", "1", 1);
	assert_null(strchr(render_on_terminal(), '\033'));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_table),
		cmocka_unit_test(test_colour_marks_estimates_on_a_terminal),
		cmocka_unit_test(test_csv),
		cmocka_unit_test(test_json),
		cmocka_unit_test(test_no_side_of_an_interval_is_understated),
		cmocka_unit_test(test_incomplete_is_in_every_format),
		cmocka_unit_test(test_runs_and_passes_are_in_every_format),
		cmocka_unit_test(test_table_ends_with_the_usage),
		cmocka_unit_test(test_numbers_without_commas),
		cmocka_unit_test(test_metrics_alone_keep_errors_and_reasons),
		cmocka_unit_test(test_hostile_names_stay_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
