// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: icount no-module
/* libcpmu, as a program that measures itself uses it. */
#include <cpmu.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "lib/guest.h"

/* The library's own instructions between a region and the kernel */
#define OVERHEAD 300

#define SIX(event) event "," event "," event "," event "," event "," event

static __thread struct cpmu_error error;

#define ok(call) ((call) ? (void)0 : fail("%s", error.text))

static struct cpmu_set *open_set(const char *events)
{
	struct cpmu_set *set = cpmu_open(events, &error);

	ok(set);
	return set;
}

static void run_region(struct cpmu_set *set, uint64_t turns)
{
	ok(!cpmu_start(set, &error));
	spin(turns);
	ok(!cpmu_stop(set, &error));
}

static void check_turns(struct cpmu_set *set, int64_t turns)
{
	ok(!cpmu_read(set, &error));
	check_eq(cpmu_get(set, 0)->status, CPMU_EXACT);
	check_range(cpmu_get(set, 0)->count, SPIN_INSTRUCTIONS * turns,
		    SPIN_INSTRUCTIONS * turns + OVERHEAD);
}

TEST(regions_add_up_until_a_reset)
{
	struct cpmu_set *set = open_set("{instructions,branches}:u");

	/* This also has the dynamic linker find the calls. */
	run_region(set, 1000);
	ok(!cpmu_reset(set, &error));
	ok(!cpmu_read(set, &error));
	check_eq(cpmu_get(set, 0)->status, CPMU_NOT_COUNTED);

	run_region(set, 100000);
	spin(500000);
	check_turns(set, 100000);
	run_region(set, 20000);
	check_turns(set, 120000);
	check_range(cpmu_get(set, 1)->count, 120000, 120000 + OVERHEAD);
	check(!cpmu_get(set, 2));

	ok(!cpmu_reset(set, &error));
	run_region(set, 3000);
	check_turns(set, 3000);
	cpmu_close(set);
}

static void *count_own_turns(void *turns)
{
	struct cpmu_set *set = open_set("instructions:u");

	run_region(set, 1);
	ok(!cpmu_reset(set, &error));
	run_region(set, *(uint64_t *)turns);
	check_turns(set, *(int64_t *)turns);
	cpmu_close(set);
	return NULL;
}

TEST(threads_are_independent)
{
	uint64_t turns[] = { 3000000, 5000000, 7000000 };
	pthread_t threads[ARRAY_SIZE(turns)];

	for (size_t i = 0; i < ARRAY_SIZE(turns); i++)
		check(!pthread_create(&threads[i], NULL, count_own_turns,
				      &turns[i]));
	for (size_t i = 0; i < ARRAY_SIZE(turns); i++)
		pthread_join(threads[i], NULL);
}

static long reads_so_far(void)
{
	return strtol(strstr(read_text("/proc/self/io"), "syscr:") + 6, NULL,
		      10);
}

TEST(one_read_serves_a_group)
{
	struct cpmu_set *set = open_set("{cycles,instructions,branches},cs");
	long first = reads_so_far(), second = reads_so_far();

	ok(!cpmu_read(set, &error));
	check_eq(reads_so_far() - second - (second - first), 2);
	cpmu_close(set);
}

static void hundred_instructions(void *calls)
{
	__asm__ volatile(".rept 100; nop; .endr");
}

static void count_calls(void *calls)
{
	++*(int *)calls;
}

TEST(hundred_instructions_measure_100)
{
	const char *events =
		SIX("instructions:u") ",{" SIX("cs") ",branches:u}";
	struct cpmu_set *set;
	int calls = 0;

	set_parameter("max_counters", "2");
	set = cpmu_measure(events, hundred_instructions, NULL, 21, &error);
	ok(set);
	for (size_t i = 0; i < cpmu_size(set); i++) {
		check_eq(cpmu_get(set, i)->status, CPMU_EXACT);
		check_eq(cpmu_get(set, i)->count, i < 6 ? 100 : 0);
	}
	cpmu_close(set);

	cpmu_close(cpmu_measure(events, count_calls, &calls, 21, NULL));
	check_eq(calls, 4 * 21);
	check(!cpmu_measure("{" SIX("branches") "}", count_calls, &calls, 1,
			    &error));
	check_eq(error.code, CPMU_ERROR_TOO_MANY);
}

static void sleep_a_millisecond(void *unused)
{
	usleep(1000);
}

/* The least of several, as an interrupt adds to a sum of times and not to a median. */
static uint64_t time_of_a_call(void (*routine)(void *), uint64_t *raw)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		struct cpmu_set *set = cpmu_measure("instructions", routine,
						    NULL, 100, &error);
		uint64_t time;

		ok(set);
		time = cpmu_get(set, 0)->time_enabled / 100;
		if (time < least) {
			least = time;
			*raw = cpmu_get(set, 0)->raw;
		}
		cpmu_close(set);
	}
	return least;
}

/* An instruction takes a nanosecond, and the time has two reads to the count's one. */
TEST(measured_times_are_those_of_the_calls)
{
	uint64_t raw, time = time_of_a_call(hundred_instructions, &raw);

	check_range(time, raw, 2 * raw + OVERHEAD);

	/* The sleep itself is no part of it. */
	time = time_of_a_call(sleep_a_millisecond, &raw);
	check_range(time, raw, 100000);
}

static void close_descriptors(void *unused)
{
	closefrom(STDERR_FILENO + 1);
}

static void do_nothing(void *unused)
{
}

/* The emulated AMD machine calls itself virtual. */
TEST(a_measured_zero_has_a_note_only_in_a_virtual_machine)
{
	struct cpmu_set *set = cpmu_measure(ON_ARM ? "r0:u,instructions:u" :
						     "r2cb:u,instructions:u",
					    do_nothing, NULL, 3, &error);

	ok(set);
	check_eq(cpmu_get(set, 0)->status, CPMU_EXACT);
	check_eq(!!cpmu_get(set, 0)->note, !ON_ARM);
	/* Its count is 0 too, but only after the overhead has come off. */
	check(!cpmu_get(set, 1)->note);
	cpmu_close(set);
}

TEST(failed_read_is_an_error)
{
	struct cpmu_set *set = open_set("instructions");

	run_region(set, 1000);
	ok(!cpmu_read(set, &error));
	close_descriptors(NULL);
	check_eq(cpmu_read(set, &error), CPMU_ERROR_SYSTEM);
	check(!cpmu_get(set, 0)->has_count);

	check(!cpmu_measure("instructions", close_descriptors, NULL, 3,
			    &error));
	check(strstr(error.text, "cannot read"));
}

TEST(measuring_without_a_counter_is_an_error)
{
	struct cpmu_set *hog;

	set_parameter("max_counters", "1");
	hog = open_set("branches:D");
	ok(!cpmu_start(hog, &error));
	check(!cpmu_measure("custom_pmu/instructions/", hundred_instructions,
			    NULL, 3, &error));
	check_eq(error.code, CPMU_ERROR_NO_COUNTER);
	cpmu_close(hog);
}

TEST(pinned_event_that_missed_a_region_is_not_exact)
{
	struct cpmu_set *hog, *set;

	set_parameter("max_counters", "1");
	hog = open_set("branches:D");
	set = open_set("instructions:uD");
	ok(!cpmu_start(hog, &error));
	run_region(set, 1000);
	cpmu_close(hog);
	run_region(set, 1000);
	ok(!cpmu_read(set, &error));
	check_eq(cpmu_get(set, 0)->status, CPMU_NOT_COUNTED);

	ok(!cpmu_reset(set, &error));
	run_region(set, 1000);
	check_turns(set, 1000);
	cpmu_close(set);
}

TEST(failures_have_codes_and_leak_nothing)
{
	int next_fd = must(dup(0));

	close(next_fd);
	check(!cpmu_open("cycles,nonsense", &error));
	check_eq(error.code, CPMU_ERROR_UNKNOWN_EVENT);
	check(!cpmu_open(NULL, NULL));
	check(!cpmu_open("cycles,{" SIX("branches") ",branches}", &error));
	check_eq(error.code, CPMU_ERROR_TOO_MANY);
	check_eq(cpmu_fit(SIX("branches"), NULL), cpmu_capacity(NULL, 0, NULL));
	for (int fd = next_fd; fd < next_fd + 30; fd++)
		check_eq(must(dup(0)), fd);
}

TEST(a_descriptor_is_an_ordinary_events)
{
	struct cpmu_set *set = open_set("branches:u,instructions:u");
	uint64_t before[8], values[8];
	int fd;

	run_region(set, 1000);
	fd = cpmu_fd(set, 0, 1);
	must(read(fd, before, sizeof(before)));
	event_enable(fd);
	spin(20000);
	event_disable(fd);
	must(read(fd, values, sizeof(values)));
	check_near(values[3] - before[3], 20000 * SPIN_INSTRUCTIONS, OVERHEAD);

	/* The set has kept what it counted before. The linker's work is in that. */
	run_region(set, 300000);
	ok(!cpmu_read(set, &error));
	check_eq(cpmu_get(set, 1)->status, CPMU_EXACT);
	check_range(cpmu_get(set, 1)->count, 321000 * SPIN_INSTRUCTIONS,
		    322000 * SPIN_INSTRUCTIONS);
	cpmu_close(set);
}

TEST(a_set_that_is_started_counts_on_when_it_gives_a_descriptor)
{
	struct cpmu_set *set = open_set("instructions:u,instructions:u");

	ok(!cpmu_start(set, &error));
	spin(1000000);
	check(cpmu_fd(set, 0, 0) >= 0);
	spin(1000000);
	ok(!cpmu_stop(set, &error));
	ok(!cpmu_read(set, &error));
	for (size_t i = 0; i < cpmu_size(set); i++)
		check_range(cpmu_get(set, i)->count,
			    2000000 * SPIN_INSTRUCTIONS,
			    2010000 * SPIN_INSTRUCTIONS);
	cpmu_close(set);
}

TEST(a_set_can_do_without_descriptors)
{
	struct cpmu_set *set = cpmu_create("instructions:u,instructions:u",
					   CPMU_INHERIT | CPMU_NO_FD, &error);

	ok(set && !cpmu_attach(set, 0, -1, &error));
	check_eq(cpmu_fd(set, 0, 0), -1);
	run_region(set, 1000);
	ok(!cpmu_read(set, &error));
	check(cpmu_get(set, 0)->count >= 1000 * SPIN_INSTRUCTIONS);
	check_eq(cpmu_get(set, 1)->count, cpmu_get(set, 0)->count);
	cpmu_close(set);
}

static void exec_true(void)
{
	execlp("true", "true", NULL);
	fail("cannot run true: %m");
}

/* To the kernel, that is the same as a setuid program. */
static void exec_with_another_euid(void)
{
	must(seteuid(1));
	exec_true();
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

/* The exec sleeps until the other thread has gone. */
static void exec_while_not_dumpable(void)
{
	pthread_t thread;

	/* An event that is not inherited keeps the two from swapping contexts. */
	open_self(OURS, "branches");
	must(prctl(PR_SET_DUMPABLE, 0));
	check_eq(pthread_create(&thread, NULL, sleep_for_ever, NULL), 0);
	exec_true();
}

static struct cpmu_set *start_family(const char *events, unsigned int flags)
{
	struct cpmu_set *set = cpmu_create(events, CPMU_INHERIT | flags,
					   &error);

	ok(set && !cpmu_attach(set, 0, -1, &error) && !cpmu_start(set, &error));
	return set;
}

/* Of the first event, after a child has run @work and ended */
static const struct cpmu_value *value_after(struct cpmu_set *set,
					    void (*work)(void))
{
	pid_t child = fork_held(work);

	release(child);
	reap(child);
	ok(!cpmu_read(set, &error));
	return cpmu_get(set, 0);
}

TEST(only_an_exec_that_drops_the_events_makes_them_incomplete)
{
	const struct cpmu_value *value;
	struct cpmu_set *set;

	need_module();
	set = start_family("page-faults,instructions", 0);
	check_eq(value_after(set, exec_while_not_dumpable)->status, CPMU_EXACT);

	value = value_after(set, exec_with_another_euid);
	check(value->incomplete && value->has_count && !value->has_interval);
	check_eq(value->status, CPMU_ESTIMATED);
	check(strstr(value->reason, "setuid"));

	/* That child could still be running. */
	ok(!cpmu_reset(set, &error));
	check(value_after(set, exec_true)->incomplete);
	cpmu_close(set);
}

static void take_the_counter_for_a_moment(void)
{
	struct cpmu_set *hog = cpmu_create("branches:D", 0, &error);

	ok(hog && !cpmu_attach(hog, -1, 0, &error) && !cpmu_start(hog, &error));
	sleep_ms(1);
	cpmu_close(hog);
}

TEST(an_eviction_in_a_child_is_marked_until_the_next_start)
{
	const struct cpmu_value *value;
	struct cpmu_set *set;

	pin(0);
	set_parameter("max_counters", "1");
	set = start_family("instructions:D", CPMU_NO_FD);
	value = value_after(set, take_the_counter_for_a_moment);
	check(value->incomplete && strstr(value->reason, "lost its counter"));

	ok(!cpmu_stop(set, &error) && !cpmu_reset(set, &error) &&
	   !cpmu_start(set, &error));
	check_eq(value_after(set, exec_true)->status, CPMU_EXACT);
	cpmu_close(set);
}

TEST(metrics_of_a_region)
{
	struct cpmu_metrics *metrics = cpmu_metrics_create(
		"half:u=branches/instructions,rate:u=branches/duration_time",
		&error);
	struct cpmu_set *set, *other = open_set("cycles");
	const struct cpmu_metric *half;
	char events[256];

	ok(metrics);
	half = cpmu_metrics_get(metrics, 0);
	check(!half->has_value && !cpmu_metrics_get(metrics, 2));
	snprintf(events, sizeof(events), "%s," SIX("branches"),
		 cpmu_metrics_events(metrics));
	set = cpmu_create(events, CPMU_COVARIANCE, &error);
	ok(set && cpmu_attach(set, 0, -1, &error) >= 0);
	run_region(set, 10000000);
	ok(!cpmu_read(set, &error));

	ok(!cpmu_metrics_evaluate(metrics, set, 0, &error));
	if (!strcmp(cpmu_pmu(set), "custom_pmu")) {
		check(half->has_interval && half->low <= 0.5 &&
		      0.5 <= half->high);
		check(half->high - half->low < 0.02);
	} else {
		check(half->has_value && !half->has_interval);
		check(strstr(half->reason, "the kernel rotated"));
	}
	check(!cpmu_metrics_get(metrics, 1)->has_value);
	ok(!cpmu_metrics_evaluate(metrics, set, 500000000, &error));
	check_range(cpmu_metrics_get(metrics, 1)->value, 19800000, 20200000);

	check_eq(cpmu_metrics_evaluate(metrics, other, 0, &error),
		 CPMU_ERROR_INVALID);
	check(!cpmu_metrics_create("icp", &error));
	check_eq(error.code, CPMU_ERROR_UNKNOWN_METRIC);
	cpmu_metrics_free(metrics);
}
