// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "stress.h"

#define PATIENCE_NS 60000000000ULL
#define TURNS 100000

static uint64_t seed = 1, state;
static int capacity[MAX_CPUS];

/* SplitMix64 */
uint64_t random_bits(void)
{
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

void reseed(uint64_t stream, uint64_t step)
{
	state = seed;
	state = random_bits() ^ stream;
	state = random_bits() ^ step;
}

void at_round(const char *what, long round)
{
	trying("seed %" PRIu64 ", %s %ld", seed, what, round);
}

void keep_waiting(uint64_t since, const char *condition)
{
	siginfo_t child = {};

	if (!waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) &&
	    child.si_status)
		fail("a child failed");
	if (now_ns() - since > PATIENCE_NS)
		fail("%s stayed false", condition);
	sleep_ms(4);
}

int try_load(void)
{
	const char *path = getenv("MODULE");
	int fd, error;

	if (!path)
		fail("$MODULE is not set");
	fd = must(open(path, O_RDONLY));
	error = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	close(fd);
	return error;
}

int try_unload(void)
{
	return syscall(SYS_delete_module, CUSTOM_PMU_NAME, 0) ? -errno : 0;
}

void begin_scenario(void)
{
	const char *text = getenv("STRESS_SEED");
	int fd;

	if (text)
		seed = strtoull(text, NULL, 0);
	reseed(0, 0);
	at_round("round", 0);
	check_range(nr_cpus(), 2, MAX_CPUS);

	/*
	 * Low enough that a period of 1 leaves a debug kernel time to work. The
	 * rate can be written only while the percentage is not 0.
	 */
	check_eq(try_write(SYSCTL "perf_cpu_time_max_percent", "25"), 0);
	check_eq(try_write(SYSCTL "perf_event_max_sample_rate", "1000"), 0);
	check_eq(try_write(SYSCTL "perf_cpu_time_max_percent", "0"), 0);
	tweak(SYSCTL "perf_event_paranoid", "2");

	fd = open_self(OURS, "instructions");
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		capacity[cpu] = leases_on(cpu).capacity;
		check(capacity[cpu] > 1);
	}
	close(fd);
	wait_for_no_leases();
}

static void work(uint64_t turns)
{
	spin(turns);
}

static void count_with_every_counter(int cpu)
{
	int stock, leader;
	struct group_reading ours;
	uint64_t truth;

	pin(cpu);
	stock = open_self(STOCK, "instructions");
	measure(work, TURNS);
	truth = exact_count(stock);
	check_near(truth, TURNS * SPIN_INSTRUCTIONS, 100);
	close(stock);

	leader = open_group(event_attr(OURS, "instructions"), 0, -1,
			    capacity[cpu]);
	measure(work, TURNS);
	ours = group_read(leader);
	check_eq(ours.running, ours.enabled);
	for (int i = 0; i < capacity[cpu]; i++)
		check_eq(ours.count[i], truth);
}

void check_all_counters(void)
{
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		pid_t child;

		wait_for_no_leases();
		child = must(fork());
		if (!child) {
			count_with_every_counter(cpu);
			_exit(EXIT_SUCCESS);
		}
		reap(child);
	}
}

void end_scenario(void)
{
	at_round("final check", 1);
	check_all_counters();
	await(!try_unload());
	check_eq(try_load(), 0);
}
