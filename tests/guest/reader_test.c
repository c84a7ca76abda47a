// SPDX-License-Identifier: GPL-2.0-only
// guest: amd64 cpus=2
// guest: arm64 cpu=neoverse-n1,little-cpus=1 cpus=2 icount
// guest-all: arm64 cpus=2
// guest-all: cpus=2 no-module
// guest-all: arm64 cpu=max cpus=2
// guest-all: amd64 cpu=EPYC-Genoa cpus=2
// with: -l:libcpmu.a
/* A thread's own counters: whatever befalls it, no wrong count and no signal. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/fault.h"
#include "lib/reads.h"
#include "reader.h"
#include "user_read.h"

#define FOUR "instructions:u,cycles:u,instructions:k,instructions"
#define MOST_WORDS 32
#define TURNS 10000
#define STEP_TURNS 10
#define WRAP_PLACES 250 /* more instructions than two reads have */

/* The user-mode instructions of a read that has to ask the kernel */
#define SLOW_READ 3000

static __thread struct cpmu_error error;
static struct cpmu_plan plan;

#define ok(call) ((call) ? (void)0 : fail("%s", error.text))

static bool has_little_cores(void)
{
	return !access(CPMU_DEVICES "armv8_cortex_a53", F_OK);
}

static struct cpmu_reader *open_reader(const char *events, enum cpmu_way way)
{
	struct cpmu_reader *reader;

	pin(1);
	ok(!cpmu_plan_open(&plan, events, 0, &error));
	reader = cpmu_reader_open(&plan, &error);
	ok(reader);
	trying("%s: %s", events, cpmu_reader_why(reader) ?: "");
	check_eq(cpmu_reader_way(reader), way);
	return reader;
}

static struct cpmu_reader *open_in_user_mode(const char *events)
{
	allow_user_reads(true);
	return open_reader(events, CPMU_WAY_USER);
}

/* The first event's value. */
static __attribute__((noipa)) struct cpmu_value
count(struct cpmu_reader *reader, void (*work)(uint64_t), uint64_t amount)
{
	uint64_t before[MOST_WORDS], after[MOST_WORDS];

	cpmu_reader_read(reader, before);
	work(amount);
	cpmu_reader_read(reader, after);
	for (size_t i = 0; i < plan.nr_words; i++)
		after[i] -= before[i];
	cpmu_plan_judge(&plan, after);
	return *cpmu_get(plan.set, 0);
}

/* The least of a few, since a read that is interrupted starts again. */
static uint64_t exact(struct cpmu_reader *reader, void (*work)(uint64_t),
		      uint64_t amount)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		struct cpmu_value value = count(reader, work, amount);

		check_eq(value.status, CPMU_EXACT);
		if (value.count < least)
			least = value.count;
	}
	return least;
}

static void run_spin(uint64_t turns)
{
	spin(turns);
}

static void check_counts(struct cpmu_reader *reader)
{
	check_eq(exact(reader, run_spin, TURNS + 1) -
			 exact(reader, run_spin, 1),
		 TURNS * SPIN_INSTRUCTIONS);
}

TEST(user_mode_does_not_enter_the_kernel)
{
	struct cpmu_reader *reader =
		open_in_user_mode("instructions:k,instructions:u");

	check_eq(exact(reader, run_spin, 1), 0);
	check(strcmp(cpmu_pmu(plan.set), "custom_pmu"));
}

static long reads_so_far(void)
{
	return strtol(strstr(read_text("/proc/self/io"), "syscr:") + 6, NULL,
		      10);
}

TEST(otherwise_one_read_serves_all)
{
	uint64_t words[MOST_WORDS];
	struct cpmu_reader *reader;
	long first, second;

	allow_user_reads(false);
	reader = open_reader(FOUR, CPMU_WAY_READ);
	check(strstr(cpmu_reader_why(reader), "forbids"));
	check_counts(reader);
	first = reads_so_far();
	second = reads_so_far();
	cpmu_reader_read(reader, words);
	check_eq(reads_so_far() - second - (second - first), 1);
}

TEST(a_software_event_needs_read)
{
	allow_user_reads(true);
	check_counts(open_reader("instructions:u,page-faults", CPMU_WAY_READ));
}

TEST(events_that_do_not_fit_are_estimates)
{
	struct cpmu_reader *reader = open_reader(FOUR "," FOUR ",instructions",
						 CPMU_WAY_ROTATED);
	struct cpmu_value value;

	/* The kernel's turns are a tick long. */
	for (uint64_t turns = 1000000;; turns *= 2) {
		value = count(reader, run_spin, turns);
		if (value.time_enabled > 50000000)
			break;
	}
	check_eq(value.status, CPMU_ESTIMATED);
	check(value.count > value.raw && value.raw);
	check(strstr(value.reason, "took turns"));
}

static void move_to(uint64_t cpu)
{
	pin((int)cpu);
}

static void move_and_return(uint64_t cpu)
{
	pin((int)cpu);
	spin(TURNS);
	pin(1);
}

TEST(migration_loses_nothing)
{
	struct cpmu_reader *reader = open_in_user_mode(FOUR);
	uint64_t staying = exact(reader, move_and_return, 1);

	check_range(exact(reader, move_and_return, 0), staying,
		    staying + (has_little_cores() ? SLOW_READ : 0));
	check_range(count(reader, move_to, 0).count, 1, SLOW_READ);
	check_counts(reader);
	check_eq(cpmu_reader_way(reader), CPMU_WAY_USER);
}

TEST(a_core_that_lacks_an_event_makes_counts_incomplete)
{
	struct cpmu_reader *reader;
	struct cpmu_value value;

	if (!has_little_cores())
		skip("needs little cores");
	allow_user_reads(true);
	pin(1);
	for (int module = 0; module <= !access(PARAMETERS, F_OK); module++) {
		ok(!cpmu_plan_open(&plan, "br_retired:u",
				   module ? CPMU_MODULE_PMU : CPMU_KERNEL_PMU,
				   &error));
		reader = cpmu_reader_open(&plan, &error);
		ok(reader);
		value = count(reader, move_and_return, 0);
		check(value.incomplete && strstr(value.reason, "cannot count"));
		check_range(exact(reader, run_spin, TURNS), TURNS,
			    TURNS + SLOW_READ);
		check_eq(cpmu_reader_way(reader),
			 module ? CPMU_WAY_READ : CPMU_WAY_USER);
		cpmu_reader_close(reader);
		cpmu_plan_close(&plan);
	}
}

/* Between any two reads lie STEP_TURNS turns, and little else. */
static void check_steps(struct cpmu_reader *reader, volatile int *until_zero)
{
	uint64_t last[MOST_WORDS], now[MOST_WORDS];

	cpmu_reader_read(reader, last);
	while (*until_zero) {
		spin(STEP_TURNS);
		cpmu_reader_read(reader, now);
		check_range(now[0] - last[0], STEP_TURNS * SPIN_INSTRUCTIONS,
			    2 * SLOW_READ);
		check_eq(now[plan.count], 0);
		last[0] = now[0];
	}
}

TEST(preemption_and_migration_in_mid_read)
{
	struct cpmu_reader *reader = open_in_user_mode(FOUR);
	volatile int *moves = shared_memory(sizeof(*moves));
	pid_t mover;

	/* With this, the events have other counters on CPU 0 than on CPU 1. */
	if (!has_little_cores()) {
		struct perf_event_attr attr = raw_attr(STOCK, EVENT_CYCLES);

		attr.pinned = 1;
		event_enable(event_open(attr, -1, 0, -1));
	}
	*moves = 100;
	mover = must(fork());
	if (!mover) {
		become_real_time();
		for (; *moves; --*moves) {
			cpu_set_t cpus = {};

			usleep(50 + *moves);
			CPU_SET(*moves / 2 % 2, &cpus);
			must(sched_setaffinity(getppid(), sizeof(cpus), &cpus));
		}
		_exit(0);
	}
	check_steps(reader, moves);
	reap(mover);
	check_eq(cpmu_reader_way(reader), CPMU_WAY_USER);
}

static void retire(uint64_t instructions)
{
	emu_retire(instructions);
}

TEST(a_wrap_loses_nothing)
{
	struct cpmu_reader *reader = open_in_user_mode("instructions:u");
	uint64_t range = 1ULL << (ON_ARM ? 32 : 48);
	uint64_t none = exact(reader, retire, 0);

	check_eq(exact(reader, retire, 3 * range + 5), none + 3 * range + 5);

	/* At each instruction of a read, with its interrupt at once or after the read */
	for (int i = 0; i < 2 * WRAP_PLACES; i++) {
		int counter = emu_find_counter(EVENT_INSTRUCTIONS);
		uint64_t left = -emu_counter_value(counter) % range;
		uint64_t amount = left - 1 - i % WRAP_PLACES;

		emu_set_skid(i < WRAP_PLACES ? 0 : SLOW_READ);
		check_range(count(reader, retire, amount).count - none, amount,
			    amount + SLOW_READ);
		spin(SLOW_READ);
	}
}

static int hogs[8];

/* Events that are pinned to a CPU come before a thread's. */
static void take_counters(uint64_t cpu)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_INSTRUCTIONS);

	if (has_little_cores())
		attr.type = read_number(cpu ? CPMU_DEVICES
						"armv8_neoverse_n1/type" :
					      CPMU_DEVICES
						"armv8_cortex_a53/type");
	attr.pinned = 1;
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++) {
		hogs[i] = event_open(attr, -1, (int)cpu, -1);
		event_enable(hogs[i]);
	}
}

static void return_counters(uint64_t unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		close(hogs[i]);
}

static void spin_and_take_counters(uint64_t cpu)
{
	spin(TURNS);
	take_counters(cpu);
}

static void check_evicted(struct cpmu_value value)
{
	check(value.status != CPMU_EXACT);
	check(strstr(value.reason, "lost its counter"));
}

TEST(an_eviction_marks_only_what_it_touches)
{
	struct cpmu_reader *reader = open_in_user_mode(FOUR);
	struct cpmu_value value = count(reader, spin_and_take_counters, 1);

	check_evicted(value);
	check_range(value.count, TURNS * SPIN_INSTRUCTIONS, 1000000);
	value = count(reader, run_spin, TURNS);
	check_evicted(value);
	check(!value.has_count);
	check_evicted(count(reader, return_counters, 0));
	check_counts(reader);

	/* This one is over by the next read. */
	take_counters(0);
	check_evicted(count(reader, move_and_return, 0));
	check_counts(reader);
	check_eq(cpmu_reader_way(reader), CPMU_WAY_USER);
}

static void forbid(uint64_t turns)
{
	spin(turns);
	allow_user_reads(false);
}

TEST(forbidding_user_mode_loses_nothing)
{
	struct cpmu_reader *reader = open_in_user_mode(FOUR);
	struct cpmu_value value = count(reader, forbid, 100 * TURNS);

	check_eq(value.status, CPMU_EXACT);
	check_range(value.count, 200 * TURNS, 202 * TURNS);
	check_eq(cpmu_reader_way(reader), CPMU_WAY_READ);
	check_counts(reader);
}

TEST(forbidding_it_in_mid_read_gives_no_signal)
{
	volatile int *allowed = shared_memory(sizeof(*allowed));

	cpmu_reader_close(open_in_user_mode(FOUR));
	for (int i = 0; i < 12; i++) {
		struct cpmu_reader *reader = cpmu_reader_open(&plan, &error);
		pid_t root;

		ok(reader);
		check_eq(cpmu_reader_way(reader), CPMU_WAY_USER);
		*allowed = 1;
		root = must(fork());
		if (!root) {
			/* It comes by an interrupt from CPU 0, or by preemption. */
			pin(i % 4 > 0);
			become_real_time();
			usleep(500 + 7 * i);
			must(try_write(USER_READS, "0"));
			*allowed = 0;
			_exit(0);
		}
		check_steps(reader, allowed);
		reap(root);
		check_counts(reader);
		check_eq(cpmu_reader_way(reader), CPMU_WAY_READ);
		cpmu_reader_close(reader);
		must(try_write(USER_READS, "1"));
	}
}

static void exit_42(int number)
{
	_exit(42);
}

static void send_signal(void)
{
	raise(CPMU_FAULT_SIGNAL);
}

static int status_after(sighandler_t handler, void (*cause)(void))
{
	pid_t child = must(fork());
	int status;

	if (!child) {
		signal(CPMU_FAULT_SIGNAL, handler);
		open_reader("instructions:u", CPMU_WAY_USER);
		cause();
		_exit(0);
	}
	must(waitpid(child, &status, 0));
	return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

TEST(the_program_keeps_its_signals)
{
	allow_user_reads(true);
	check_eq(status_after(exit_42, fault), 42);
	check_eq(status_after(SIG_DFL, fault), -CPMU_FAULT_SIGNAL);
	check_eq(status_after(SIG_DFL, send_signal), -CPMU_FAULT_SIGNAL);
	check_eq(status_after(SIG_IGN, send_signal), 0);

	signal(CPMU_FAULT_SIGNAL, exit_42);
	cpmu_reader_close(open_in_user_mode("instructions:u"));
	cpmu_plan_close(&plan);
	check(signal(CPMU_FAULT_SIGNAL, SIG_DFL) == exit_42);
}

static void check_new_reader_says(const char *why)
{
	struct cpmu_reader *reader = cpmu_reader_open(&plan, &error);

	ok(reader);
	check_eq(cpmu_reader_way(reader), CPMU_WAY_READ);
	check(strstr(cpmu_reader_why(reader), why));
	check_counts(reader);
	cpmu_reader_close(reader);
}

TEST(a_thread_that_a_fault_would_kill_uses_read)
{
	sigset_t all;

	cpmu_reader_close(open_in_user_mode(FOUR));
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	check_new_reader_says("blocks");
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	signal(CPMU_FAULT_SIGNAL, exit_42);
	check_new_reader_says("replaced");
}

static pthread_barrier_t barrier;
static int refused;

static void *hold_reader(void *unused)
{
	struct cpmu_reader *reader = cpmu_reader_open(&plan, &error);
	uint64_t before[MOST_WORDS], after[MOST_WORDS];

	if (!reader) {
		check(strstr(error.text, "ulimit -n"));
		__atomic_add_fetch(&refused, 1, __ATOMIC_RELAXED);
	} else {
		cpmu_reader_read(reader, before);
	}
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	if (reader) {
		cpmu_reader_read(reader, after);
		for (size_t i = 0; i < plan.count; i++)
			check(after[i] > before[i]);
	}
	cpmu_reader_close(reader);
	return NULL;
}

/* Returns how many descriptors the program has left while they all count. */
static int run_threads(int nr_threads, rlim_t descriptors)
{
	struct rlimit limit = { descriptors, 1024 };
	pthread_t threads[nr_threads];
	int taken[1024], left = 0;
	pthread_attr_t attr;

	must(setrlimit(RLIMIT_NOFILE, &limit));
	pthread_barrier_init(&barrier, NULL, nr_threads + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	for (int i = 0; i < nr_threads; i++)
		check(!pthread_create(&threads[i], &attr, hold_reader, NULL));
	pthread_barrier_wait(&barrier);
	while ((taken[left] = dup(STDOUT_FILENO)) >= 0)
		left++;
	for (int i = 0; i < left; i++)
		close(taken[i]);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return left;
}

TEST(threads_leave_the_program_its_descriptors)
{
	int kinds = 1 + has_little_cores();

	allow_user_reads(true);
	tweak(SYSCTL "perf_event_paranoid", "1");
	become_user();
	cpmu_reader_close(open_reader(FOUR, CPMU_WAY_USER));
	check_range(run_threads(48, 256), 245 - 48 * kinds, 256);
	check_eq(refused, 0);
	check_range(run_threads(48, 48), 12, 12 + 4 * kinds);
	check_range(refused, 12, 47);
}

static void slow_every_tenth(void *calls)
{
	int call = ++*(int *)calls;

	spin(1 + (call % 10 == 0) * 500 + (call % 100 == 0) * 500);
}

static struct cpmu_distribution measure_calls(void (*routine)(void *))
{
	struct cpmu_distribution distribution;
	struct cpmu_set *set;
	int calls = 0;

	set = cpmu_measure("instructions:u", routine, &calls, 200, &error);
	ok(set);
	check_eq(calls, 200);
	check(!cpmu_get_distribution(set, 1));
	distribution = *cpmu_get_distribution(set, 0);
	check_eq(cpmu_get(set, 0)->count, distribution.median);
	cpmu_close(set);
	return distribution;
}

static void fork_in_first_call(void *calls)
{
	if (!(*(int *)calls)++)
		must(fork());
}

TEST(a_child_may_return_from_a_measured_routine)
{
	pid_t parent = getpid();
	struct cpmu_set *set;
	int calls = 0, status;

	allow_user_reads(true);
	set = cpmu_measure("instructions:u", fork_in_first_call, &calls, 9,
			   &error);
	if (getpid() != parent)
		_exit(set || error.code != CPMU_ERROR_INVALID || calls != 1);
	ok(set);
	check(cpmu_get_distribution(set, 0)->user_mode);
	must(wait(&status));
	check_eq(status, 0);
	cpmu_close(set);
}

TEST(measuring_shows_a_slow_tenth_call)
{
	pin(1);
	for (int allowed = 0; allowed <= 1; allowed++) {
		struct cpmu_distribution calls;

		allow_user_reads(allowed);
		calls = measure_calls(slow_every_tenth);
		check_eq(calls.calls, 200);
		check_eq(calls.user_mode, allowed);
		check_eq(!calls.why_not_user_mode, allowed);
		check_eq(calls.minimum, calls.median);
		/* In user mode, an interrupted read makes a call a little longer. */
		check_range(calls.p90 - calls.median, 0, allowed * 200);
		check_range(calls.p99 - calls.median, 1000,
			    1000 + allowed * 200);
		check_range(calls.maximum - calls.median, 2000,
			    2000 + allowed * 200);
		check_near((int64_t)calls.mean - calls.median, 110,
			   allowed * 2);
	}
}

static void forbid_once(void *calls)
{
	if (++*(int *)calls == 150)
		must(try_write(USER_READS, "0"));
}

TEST(measuring_goes_on_if_user_mode_is_forbidden)
{
	struct cpmu_distribution calls;

	allow_user_reads(true);
	calls = measure_calls(forbid_once);
	check(!calls.user_mode && strstr(calls.why_not_user_mode, "forbids"));
	check_eq(calls.calls, 199);
	/* The calls in both ways are alike, but for an interrupted read. */
	check(calls.minimum);
	check_eq(calls.p90, calls.minimum);
	check_range(calls.maximum - calls.minimum, 0, 200);
}
