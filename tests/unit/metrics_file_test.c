// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c driver/events/arm/kinds.c
// with: tools/cpmu/metrics_file.c tools/cpmu/util.c tools/cpmu/text.c -ljson-c
// with: tools/cpmu/json_file.c
/* --metrics-file. Here, JSON has ' for ". */
#include "selecting.h"
#include "tools/cpmu/metrics_file.h"
#include "tools/lib/parse.h"

#define EVENTS                                                             \
	"{'EventName': 'new.one', 'EventCode': '0x1A3', 'UMask': '0x0f'}," \
	"{'eventname': 'NEW_TWO', 'EventCode': 194, 'CounterMask': '2',"   \
	" 'Invert': '1', 'EdgeDetect': '0', 'BriefDescription': 'Text'},"  \
	"{'EventName': 'l3', 'EventCode': '0x4', 'SliceId': '3', 'Unit': 'L3PMC'}"

static struct cpmu_vocabulary vocabulary;

static int try_load(const struct cpmu_machine *machine, const char *json)
{
	char *text = strdup(json);
	int ret;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	metrics_files_free(&vocabulary);
	vocabulary = (struct cpmu_vocabulary){ .machine = machine };
	ret = metrics_file_parse(&vocabulary, "f.json", text, strlen(text),
				 &error);
	free(text);
	return ret;
}

static void load(const struct cpmu_machine *machine, const char *json,
		 const char *list)
{
	if (try_load(machine, json) || try_select(&vocabulary, list))
		fail_msg("%s", error.text);
}

static void test_metrics_use_the_files_events_and_each_other(void **state)
{
	load(&machines[ZEN4],
	     "\xef\xbb\xbf[\r\n{'MetricName': 'twice', 'MetricExpr': '2 * part', 'MetricGroup': 'A; B'},"
	     "{'MetricName': 'part', 'MetricExpr': 'new.one / NEW_TWO', 'MetricGroup': 'B',"
	     " 'ScaleUnit': '1e2% of all'}," EVENTS "]\r\n",
	     "b");
	assert_int_equal(selection.nr_events, 2);
	assert_int_equal(selection.events[0]->config, 0x28000c2);
	assert_int_equal(selection.events[1]->config, 0x100000fa3);
	counts[0] = exact(4);
	counts[1] = exact(1);
	evaluate();
	assert_near(metric_of("twice")->value, 0.5);
	assert_near(metric_of("part")->value, 25);
	assert_string_equal(metric_of("part")->unit, "% of all");
}

static void test_events_keep_their_names_in_a_list(void **state)
{
	struct cpmu_event_list list;
	char *text;

	load(&machines[ZEN4], "[" EVENTS "]", "ipc");
	text = cpmu_spell_events(
		&vocabulary,
		"{New.one:u,cycles},new.one/cmask=1/k, new_two/name=x/",
		&error);
	assert_int_equal(cpmu_parse(&machines[ZEN4], text, &list, &error), 0);
	assert_string_equal(list.events[0].name, "New.one:u");
	assert_int_equal(list.events[0].modifiers, CPMU_USER);
	assert_string_equal(list.events[2].name, "new.one/cmask=1/k");
	assert_int_equal(list.events[2].config, 0x101000fa3);
	assert_string_equal(list.events[3].name, "x");
	cpmu_event_list_free(&list);
	free(text);

	assert_null(cpmu_spell_events(&vocabulary, "cycles,l3", &error));
	assert_contains(error.text, "not a core's event");
}

#define SHARE(name)             \
	"{'MetricName': '" name \
	"', 'MetricExpr': 'new.one / cycles', 'ScaleUnit': '100%'},"
#define LEVEL_1           \
	SHARE("retiring") \
	SHARE("bad_speculation") SHARE("frontend_bound") SHARE("backend_bound")

static void test_file_gives_an_unknown_cpu_its_tree(void **state)
{
	const struct cpmu_machine later = { .zen = CPMU_AMD_LATER };

	assert_true(try_select(&(struct cpmu_vocabulary){ &later }, "topdown") <
		    0);
	load(&later, "[" LEVEL_1 EVENTS "]", "topdown");
	counts[0] = exact(4);
	counts[1] = exact(1);
	assert_near(evaluate()->value, 25);
	assert_int_equal(selection.nr_metrics, 4);
}

static void test_arms_standard_entries(void **state)
{
	load(arm_core(0x410fd4f0),
	     "[{'ArchStdEvent': 'CPU_CYCLES'}, {'ArchStdEvent': 'STALL_BACKEND_TLB'},"
	     "{'ArchStdEvent': 'backend_bound', 'MetricExpr': 'STALL_BACKEND_TLB / CPU_CYCLES'}]",
	     "backend_bound");
	assert_int_equal(selection.events[0]->config, 0x11);
	assert_int_equal(selection.events[1]->config, 0x8167);
	assert_string_equal(evaluate()->unit, "percent of slots");
}

static void expect_refusal(const char *json, const char *message)
{
	assert_true(try_load(&machines[ZEN4], json) ||
		    try_select(&vocabulary, "m"));
	assert_contains(error.text, message);
}

static void test_mistakes_get_their_place_and_cause(void **state)
{
	expect_refusal("", "f.json:1:1: not valid JSON");
	expect_refusal("[\n {'a' 1}]", "f.json:2:7: not valid JSON");
	expect_refusal("[] []", "f.json:1:4: not valid JSON");
	expect_refusal("[[[[[[[[[]]]]]]]]]", "nesting too deep");
	expect_refusal("{}", "not an array");
	expect_refusal("[" EVENTS ", 5]",
		       "f.json: entry 4: it is not an object");
	expect_refusal("[{'Name': 'm'}]",
		       "no EventName, MetricName or ArchStdEvent");
	expect_refusal("[{'EventName': 'e'}]", "'e' has no EventCode");
	expect_refusal("[{'EventName': 'e,f', 'EventCode': '1'}]",
		       "cannot name an event");
	expect_refusal("[{'EventName': 'e', 'EventCode': '0x1000'}]",
		       "not a number of up to 12 bits");
	expect_refusal(
		"[{'EventName': 'e', 'EventCode': '1', 'MSRIndex': '0x1a6'}]",
		"has MSRIndex");
	expect_refusal("[{'MetricName': 'm'}]", "has no MetricExpr");
	expect_refusal("[{'MetricName': 'm', 'MetricExpr': null}]",
		       "MetricExpr is not text");
	expect_refusal("[{'MetricName': 'm', 'MetricExpr': 'cycles\\u0000/2'}]",
		       "MetricExpr is not text");
	expect_refusal(
		"[{'MetricName': 'm', 'MetricExpr': 'cycles', 'ScaleUnit': '1,5x'}]",
		"ScaleUnit '1,5x'");
	expect_refusal(
		"[{'MetricName': 'n', 'MetricExpr': 'a + $'}]",
		"f.json: metric 'n': expected a name, a number or '(' at column 5");
	expect_refusal("[{'MetricName': 'm', 'MetricExpr': '1 + what'}]",
		       "f.json: metric 'm': at column 5, unknown event 'what'");
}

static void test_limit(void **state)
{
	static const char entry[] =
		"{'MetricName': 'm', 'MetricExpr': 'cycles'},";
	static char json[(METRICS_FILE_MAX_METRICS + 2) * sizeof(entry)] = "[";
	char *end = json + 1;

	for (int i = 0; i <= METRICS_FILE_MAX_METRICS; i++)
		end = stpcpy(end, entry);
	end[-1] = ']';
	expect_refusal(json, "entry 1025: more than 1024 metrics");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			test_metrics_use_the_files_events_and_each_other),
		cmocka_unit_test(test_events_keep_their_names_in_a_list),
		cmocka_unit_test(test_file_gives_an_unknown_cpu_its_tree),
		cmocka_unit_test(test_arms_standard_entries),
		cmocka_unit_test(test_mistakes_get_their_place_and_cause),
		cmocka_unit_test(test_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
