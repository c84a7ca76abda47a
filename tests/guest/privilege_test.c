// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12 icount
// guest-all: icount
/* What an ordinary user may count, and what their counters show to others. */
#include <signal.h>
#include <sys/wait.h>

#include "lib/guest.h"

#define TURNS 1000000

static void as_user(void (*work)(void))
{
	pid_t child = must(fork());

	if (!child) {
		become_user();
		work();
		_exit(EXIT_SUCCESS);
	}
	reap(child);
}

static void count_own_loop(void)
{
	int ours = open_group(event_attr(OURS, "instructions"), 0, -1, 2);
	int stock = open_self(STOCK, "instructions");

	measure(spin, TURNS);
	check(exact_count(stock) > TURNS * SPIN_INSTRUCTIONS);
	check_eq(group_read(ours).count[1], exact_count(stock));
}

/* The leases are system-wide, which the user's own events may not be. */
TEST(a_user_counts_their_own_task)
{
	tweak(SYSCTL "perf_event_paranoid", "2");
	as_user(count_own_loop);
}

static long level;

static int answer(enum pmu pmu, pid_t pid, int cpu, bool kernel)
{
	struct perf_event_attr attr = event_attr(pmu, "instructions");
	int fd;

	attr.exclude_kernel = !kernel;
	fd = try_open(attr, pid, cpu, -1);
	return fd < 0 ? fd : close(fd);
}

static void ask_for_everything(void)
{
	const struct {
		const char *name;
		pid_t pid;
		int cpu;
		bool kernel;
		long highest_level;
	} requests[] = {
		{ "user mode", 0, -1, false, 2 },
		{ "kernel mode", 0, -1, true, 1 },
		{ "a CPU", -1, 0, false, 0 },
		{ "root's task", getppid(), -1, false, -2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		trying("%s at level %ld", requests[i].name, level);
		for (enum pmu pmu = OURS; pmu <= STOCK; pmu++)
			check_eq(answer(pmu, requests[i].pid, requests[i].cpu,
					requests[i].kernel),
				 level <= requests[i].highest_level ? 0 :
								      -EACCES);
	}
}

TEST(paranoia_denies_what_it_denies_on_the_kernels_pmu)
{
	for (level = -1; level <= 3; level++) {
		tweak(SYSCTL "perf_event_paranoid", "%ld", level);
		as_user(ask_for_everything);
		wait_for_no_leases();
	}
}

static void write_parameters(void)
{
	check_eq(try_write(PARAMETERS "max_counters", "6"), -EACCES);
	check_eq(try_write(PARAMETERS "lease_cpus", "0"), -EACCES);
	check_eq(try_write(PARAMETERS "seed", "1"), -EACCES);
}

TEST(a_user_cannot_change_the_parameters)
{
	as_user(write_parameters);
}

/* How many counters see this thread's instructions. */
static int running_counters(void)
{
	const uint64_t burst = 100000000;
	uint64_t before[EMU_MAX_COUNTERS];
	int running = 0;

	for (int i = 0; i < EMU_MAX_COUNTERS; i++)
		before[i] = emu_counter_value(i);
	emu_retire(burst);
	for (int i = 0; i < EMU_MAX_COUNTERS; i++)
		running += (uint32_t)(emu_counter_value(i) - before[i]) >=
			   burst;
	return running;
}

/* The user's task stops wherever root is to look at the counters. */
static void count_and_pause(int events, bool in_a_child)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	pid_t owner = getpid();

	attr.inherit = 1;
	for (int i = 0; i < events; i++)
		event_open(attr, 0, -1, -1);
	enable_all();
	if (in_a_child && must(fork())) {
		reap(-1);
		return;
	}
	for (int round = 0; round < 10; round++) {
		spin(TURNS / 4);
		check(running_counters() > 0);
		kill(-owner, SIGSTOP);
	}
	if (in_a_child)
		_exit(EXIT_SUCCESS);
}

static void watch_a_user(int events, bool in_a_child)
{
	int status, pauses = 0;
	pid_t child;

	tweak(SYSCTL "perf_event_paranoid", "2");
	child = must(fork());
	if (!child) {
		must(setpgid(0, 0));
		become_user();
		count_and_pause(events, in_a_child);
		_exit(EXIT_SUCCESS);
	}
	do {
		must(waitpid(child, &status, WUNTRACED));
		sleep_ms(1);
		pauses += WIFSTOPPED(status);
		if (running_counters()) {
			kill(-child, SIGKILL);
			fail("a counter runs during another task");
		}
	} while (WIFSTOPPED(status) && !kill(-child, SIGCONT));
	check_eq(status, 0);
	check_eq(pauses, 10);
}

TEST(a_users_counter_stops_with_their_task)
{
	watch_a_user(1, false);
}

TEST(so_does_an_inherited_one)
{
	watch_a_user(1, true);
}

TEST(so_do_rotating_ones)
{
	watch_a_user(12, false);
}
