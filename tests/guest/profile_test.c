// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: icount no-module
// guest-all: cpus=2
/* Named regions, as a program that marks them sees them. */
#include <cpmu.h>
#include <fcntl.h>
#include <glob.h>
#include <json-c/json.h>
#include <pthread.h>
#include <sys/resource.h>

#include "lib/reads.h"

#define FOUR "instructions:u,branches:u,cycles:u,instructions:u"

/* A caller loads three addresses for a marker, with up to two instructions each. */
#define SLACK 6

#define MOST_FOR_A_PAIR 500
#define TWO_STRCMPS 70
#define MOST_WHEN_IDLE 19

#define MANY_THREADS 256

static struct cpmu_error error;
static struct cpmu_profile *profile;
static const struct cpmu_results *results;
static pthread_barrier_t barrier;

#define begin(name) cpmu_region_begin(profile, name)
#define end(name) cpmu_region_end(profile, name)

static void open_profile(const char *events, const char *metrics)
{
	allow_user_reads(true);
	profile = cpmu_profile_create(events, metrics, &error);
	if (!profile)
		fail("%s", error.text);
}

static const struct cpmu_region *region(const char *name)
{
	results = cpmu_profile_read(profile, &error);
	if (!results)
		fail("%s", error.text);
	for (size_t i = 0; i < results->nr_regions; i++) {
		if (!strcmp(results->regions[i]->name, name))
			return results->regions[i];
	}
	fail("no region %s", name);
}

static int64_t exact(struct cpmu_region_counts counts)
{
	if (counts.values[0]->status != CPMU_EXACT)
		fail("not exact: %s", counts.values[0]->reason);
	return counts.values[0]->count;
}

#define check_turns(counts, turns, slack) \
	check_near(exact(counts), SPIN_INSTRUCTIONS *(int64_t)(turns), slack)

static void call(const char *name, uint64_t turns)
{
	begin(name);
	spin(turns);
	end(name);
}

static size_t open_descriptors(void)
{
	glob_t found;

	must(glob("/proc/self/fd/*", 0, NULL, &found));
	return found.gl_pathc;
}

/* A turn of the loop that holds the inner calls */
#define LOOP_SLACK (2 * SLACK)

static void check_nesting(void)
{
	const char *inner = "an inner region whose name takes long to compare";

	begin("outer");
	spin(5000);
	for (int i = 0; i < 100; i++) {
		call("a", 10);
		call(inner, 20);
	}
	check_eq(end("outer"), 0);

	check_eq(region("a")->calls, 100);
	check_turns(region("a")->inclusive, 1000, 100 * SLACK);
	check_turns(region(inner)->exclusive, 2000, 100 * SLACK);
	check_range(exact(region("outer")->exclusive), 10000,
		    10000 + 100 * LOOP_SLACK);
	check_eq(exact(region("outer")->inclusive),
		 exact(region("outer")->exclusive) +
			 exact(region("a")->inclusive) +
			 exact(region(inner)->inclusive));
	note("%s: %ld for 2000, and %ld for 10000", results->reads,
	     exact(region("a")->inclusive), exact(region("outer")->exclusive));
	check_str(results->regions[0]->name, "outer");
}

TEST(nested_regions_lose_the_markers_share)
{
	open_profile(FOUR, NULL);
	check_nesting();
	check_str(results->reads, "user mode");
}

TEST(so_they_do_with_a_system_call)
{
	open_profile("instructions:u,page-faults", NULL);
	check_nesting();
	check_str(results->reads, "read()");
	check(results->reads_reason);
}

TEST(a_call_that_outlives_user_reads_is_not_called_exact)
{
	open_profile(FOUR, NULL);
	call("before", 1000);
	begin("across");
	allow_user_reads(false);
	sleep_ms(1);
	check_eq(end("across"), 0);
	check_turns(region("before")->inclusive, 1000, SLACK);
	check_eq(region("across")->inclusive.values[0]->status, CPMU_ESTIMATED);
	check_str(results->reads, "read()");
}

static __attribute__((noinline)) void descend(int depth)
{
	begin("deep");
	spin(500);
	if (depth > 1)
		descend(depth - 1);
	end("deep");
}

TEST(a_recursion_counts_once)
{
	open_profile(FOUR, NULL);
	descend(100);
	check_eq(region("deep")->calls, 100);
	check_turns(region("deep")->inclusive, 100 * 500, 100 * 25);
	check_eq(exact(region("deep")->exclusive),
		 exact(region("deep")->inclusive));

	begin("deep");
	descend(10);
	check_eq(region("deep")->unended, 1);
	check_turns(region("deep")->inclusive, 110 * 500, 110 * 25);
}

TEST(a_forgotten_end_loses_no_later_call)
{
	open_profile(FOUR, NULL);
	for (int i = 0; i < 10; i++) {
		begin("request");
		spin(1000);
		begin("parse");
		spin(2000);
		if (i != 3)
			end("parse");
		end("request");
	}
	check_eq(region("request")->calls, 9);
	check_turns(region("request")->inclusive, 9 * 3000, 9 * 2 * LOOP_SLACK);
	check_turns(region("parse")->inclusive, 9 * 2000, 9 * LOOP_SLACK);
}

TEST(names_are_told_by_their_text)
{
	char name[] = "step 0";

	open_profile(FOUR, NULL);
	for (int i = 0; i < 30; i++) {
		name[5] = (char)('0' + i % 3);
		call(name, 1000);
	}
	call("step 1", 1000);
	check_eq(region("step 0")->calls, 10);
	check_turns(region("step 1")->inclusive, 11 * 1000, 11 * SLACK);
	check_eq(results->nr_regions, 3);
}

TEST(a_wrong_marker_loses_nothing_else)
{
	char too_long[CPMU_MAX_NAME + 2] = "";
	int wrong = 0;

	memset(too_long, 'x', CPMU_MAX_NAME + 1);
	open_profile(FOUR, NULL);
	check_eq(end("stray"), CPMU_ERROR_INVALID);
	begin("outer");
	begin("inner");
	wrong += end("outer") + end("other") + end(NULL);
	wrong += begin(NULL) + begin("") + begin(too_long);
	spin(10000);
	check_eq(end("inner") + end("outer"), 0);

	check_eq(wrong, 6 * CPMU_ERROR_INVALID);
	check_turns(region("inner")->inclusive, 10000, 6 * 50);
	check_eq(region("outer")->calls, 1);
	check_eq(region("outer")->unmatched, 1);
	check_eq(region("stray")->unmatched, 1);
	check_eq(region("stray")->inclusive.values[0]->status,
		 CPMU_NOT_COUNTED);
	check(strstr(results->warning, "no row: 3 "));
}

TEST(an_end_beyond_the_greatest_depth_closes_nothing)
{
	int failed = 0;

	open_profile("instructions:u", NULL);
	for (int i = 0; i < CPMU_MAX_DEPTH + 2; i++)
		failed += begin("deep") != 0;
	check_eq(failed, 2);
	check_eq(end("deep") + end("deep"), 2 * CPMU_ERROR_INVALID);
	check_eq(region("deep")->unended, CPMU_MAX_DEPTH);
	check_eq(end("deep") + begin("deep") + end("deep"), 0);
	check_eq(region("deep")->calls, 2);
}

static void *work(void *turns)
{
	pthread_setname_np(pthread_self(), "worker");
	call("work", *(uint64_t *)turns);
	begin("left open");
	return NULL;
}

TEST(threads_that_have_ended_keep_their_rows)
{
	uint64_t turns[] = { 10000, 20000, 40000 };
	pthread_t threads[ARRAY_SIZE(turns)];
	size_t before;

	open_profile(FOUR, "ipc:u");
	before = open_descriptors();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_create(&threads[i], NULL, work, &turns[i]);
		pthread_join(threads[i], NULL);
	}
	check_eq(open_descriptors(), before);
	check_turns(region("work")->inclusive, 70000, 3 * SLACK);
	check_eq(region("work")->nr_threads, 3);
	check_turns(region("work")->threads[2]->inclusive, 40000, SLACK);
	check_str(region("work")->threads[2]->comm, "worker");
	check_eq(region("left open")->unended, 3);

	/* The metric's inputs are among the events already. */
	check_eq(results->nr_events, 4);
	check(region("work")->inclusive.metrics[0]->value ==
	      (double)exact(region("work")->inclusive) /
		      (double)region("work")->inclusive.values[2]->count);
}

static void *work_in_crowd(void *unused)
{
	begin("all");
	call("first", 1000);
	call("second", 2000);
	end("all");
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/* Returns how many more files the program could open while all its threads lived. */
static int run_crowd(int count, rlim_t descriptors)
{
	pthread_t threads[MANY_THREADS];
	pthread_attr_t small;
	struct rlimit limit;
	int spare = 0;

	open_profile(FOUR, NULL);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = descriptors;
	must(setrlimit(RLIMIT_NOFILE, &limit));
	pthread_barrier_init(&barrier, NULL, count + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	for (int i = 0; i < count; i++)
		check_eq(pthread_create(&threads[i], &small, work_in_crowd,
					NULL),
			 0);
	pthread_barrier_wait(&barrier);
	while (dup(0) >= 0)
		spare++;
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return spare;
}

TEST(many_threads_fit_in_1024_descriptors)
{
	check_range(run_crowd(MANY_THREADS, 1024), 700, 1024);
	check_eq(region("all")->nr_threads, MANY_THREADS);
	check_turns(region("second")->inclusive, MANY_THREADS * 2000,
		    MANY_THREADS * SLACK);
}

TEST(without_descriptors_the_program_keeps_its_own)
{
	const struct cpmu_value *total;

	check_range(run_crowd(40, 40), 10, 40);
	check_eq(region("all")->calls, 40);
	total = region("all")->inclusive.values[0];
	check(total->incomplete);
	check(strstr(total->reason, "threads had no counters: too many open"));
}

static void go_on_in_child(size_t programs_descriptors)
{
	check_eq(open_descriptors(), programs_descriptors);
	check_eq(end("across"), 0);
	call("both", 3000);
	check_eq(region("both")->calls, 1);
	check_turns(region("both")->inclusive, 3000, SLACK);
	check_eq(results->nr_regions, 1);
	cpmu_profile_close(profile);
	_exit(0);
}

static void *read_for_ever(void *unused)
{
	for (;;)
		cpmu_results_free(cpmu_profile_read(profile, NULL));
	return NULL;
}

TEST(a_child_starts_afresh_even_if_the_lock_was_held)
{
	size_t before = open_descriptors();
	pthread_t reader;

	open_profile(FOUR, NULL);
	call("both", 1000);
	begin("across");
	pthread_create(&reader, NULL, read_for_ever, NULL);
	for (int i = 0; i < 5; i++) {
		pid_t child;

		sleep_ms(1);
		child = must(fork());
		if (!child) {
			alarm(20);
			go_on_in_child(before);
		}
		reap(child);
	}
	check_eq(end("across"), 0);
	call("both", 1000);
	check_turns(region("both")->inclusive, 2000, 2 * SLACK);
}

static void *end_near_the_close(void *unused)
{
	call("work", 10);
	pthread_barrier_wait(&barrier);
	return NULL;
}

TEST(a_close_may_meet_threads_that_are_ending)
{
	size_t before = open_descriptors();
	pthread_t threads[4];

	pthread_barrier_init(&barrier, NULL, ARRAY_SIZE(threads) + 1);
	for (int round = 0; round < 5; round++) {
		profile = cpmu_profile_open("page-faults", NULL);
		check(profile);
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			pthread_create(&threads[i], NULL, end_near_the_close,
				       NULL);
		pthread_barrier_wait(&barrier);
		cpmu_profile_close(profile);
		for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
			pthread_join(threads[i], NULL);
	}
	check_eq(open_descriptors(), before);
}

static char *report(unsigned int flags)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	check_eq(cpmu_profile_report(profile, out, flags, &error), 0);
	fclose(out);
	return text;
}

TEST(names_stay_text_in_reports)
{
	const char *name = "=a,\"b\"\033\xff\xc3\xa9";
	json_object *root, *found;

	open_profile("instructions:u", "half=instructions:u/2");
	call(name, 100000);
	check(strstr(report(CPMU_REPORT_TABLE),
		     "\n=a,\"b\"\\x1b\\xff\xc3\xa9: 1 call\n"));
	check(strstr(
		report(CPMU_REPORT_CSV),
		"\n\"'=a,\"\"b\"\"\\x1b\\xff\xc3\xa9\",inclusive,,,1,0,0,"));

	root = json_tokener_parse(report(CPMU_REPORT_JSON |
					 CPMU_REPORT_THREADS));
	must(json_pointer_get(root, "/events/0/region", &found));
	check_str(json_object_get_string(found), "=a,\"b\"\033\\xff\xc3\xa9");
	must(json_pointer_get(root, "/metrics/3/value", &found));
	check_near((int64_t)json_object_get_double(found), 100000, SLACK);
	must(json_pointer_get(root, "/metrics/3/thread", &found));
	check_eq(json_object_get_int(found), gettid());

	check_eq(cpmu_profile_report(profile, fopen("/dev/full", "w"), 0, NULL),
		 CPMU_ERROR_SYSTEM);
}

/* Unlike a literal, it has to be compared. */
static char variable_name[] = "solve";

static void no_markers(void)
{
	__asm__ volatile("");
}

static void a_pair(void)
{
	begin("solve");
	end("solve");
	__asm__ volatile("");
}

static void a_pair_by_variable(void)
{
	begin(variable_name);
	end(variable_name);
	__asm__ volatile("");
}

static int64_t cost_of(void (*markers)(void))
{
	struct cpmu_set *set = cpmu_create("instructions:u", CPMU_KERNEL_PMU,
					   &error);
	void (*volatile calls[])(void) = { no_markers, no_markers, markers };
	int64_t counts[ARRAY_SIZE(calls)];

	check(set && !cpmu_attach(set, 0, -1, &error));
	markers();
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		cpmu_reset(set, NULL);
		cpmu_start(set, NULL);
		calls[i]();
		cpmu_stop(set, NULL);
		cpmu_read(set, NULL);
		check_eq(cpmu_get(set, 0)->status, CPMU_EXACT);
		counts[i] = cpmu_get(set, 0)->count;
	}
	note("a begin and an end take %ld instructions", counts[2] - counts[1]);
	return counts[2] - counts[1];
}

TEST(a_pair_with_four_events_is_cheap)
{
	open_profile(FOUR, NULL);
	begin("outer");
	check_range(cost_of(a_pair), 100, MOST_FOR_A_PAIR);
	check_range(cost_of(a_pair_by_variable), 100,
		    MOST_FOR_A_PAIR + TWO_STRCMPS);
	region("solve");
	check_str(results->reads, "user mode");
}

TEST(on_their_own_the_markers_do_nothing)
{
	size_t before = open_descriptors();

	setenv("CPMU_EVENTS", " ", true);
	open_profile(NULL, NULL);
	check_eq(open_descriptors(), before);
	check_eq(end("anything"), 0);
	check_str(report(CPMU_REPORT_JSON), "");
	check_range(cost_of(a_pair), 2, 2 * MOST_WHEN_IDLE);
}

TEST(the_environment_chooses_the_events)
{
	setenv("CPMU_EVENTS", "instructions:u,\r\n", true);
	setenv("CPMU_METRICS", "IPC:u", true);
	open_profile(NULL, NULL);
	call("work", 1000);
	check_turns(region("work")->inclusive, 1000, SLACK);
	check_eq(results->nr_events, 2);
	check(region("work")->inclusive.metrics[0]->has_value);

	setenv("CPMU_EVENTS", "nonsense", true);
	check(!cpmu_profile_open(NULL, &error));
	check_eq(error.code, CPMU_ERROR_UNKNOWN_EVENT);
	setenv("CPMU_REGIONS", "/dev/null", true);
	check(!cpmu_profile_open(NULL, &error));
	check(strstr(error.text, "is not from a 'cpmu stat --regions'"));
}
