// SPDX-License-Identifier: GPL-2.0-only
// guest: cpus=2
// guest-all: 6.12-rt cpus=2
// guest: arm64 6.1 cpus=2
/* Counting across CPUs: tasks that move, CPUs, cgroups and hotplug. */
#include <cpmu.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/guest.h"

#define CGROUP "/sys/fs/cgroup/counted"
#define TURNS 1000000
#define BILLION 1000000000

static void run_family(void)
{
	execlp("family", "family", "3", "4", "100000", NULL);
	fail("cannot run family: %m");
}

TEST(threads_forks_and_migration)
{
	pid_t child = fork_held(run_family);
	int fds[2];

	for (enum pmu pmu = OURS; pmu <= STOCK; pmu++) {
		struct perf_event_attr attr = event_attr(pmu, "instructions");

		attr.inherit = 1;
		attr.disabled = 0;
		fds[pmu] = event_open(attr, child, -1, -1);
	}
	release(child);
	reap(child);
	check(exact_count(fds[OURS]) > 3 * 4 * 100000 * SPIN_INSTRUCTIONS);
	check_eq(exact_count(fds[OURS]), exact_count(fds[STOCK]));
}

/* A billion instructions on CPU 0, and two on CPU 1. */
static void work_on_both(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		emu_retire((cpu + 1ULL) * BILLION);
	}
}

static void check_billions(int fd, uint64_t billions)
{
	check_range(event_read(fd).count, billions * BILLION,
		    billions * BILLION + TURNS);
}

TEST(events_of_a_cpu_count_that_cpu)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	int all[2], own[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		all[cpu] = event_open(attr, -1, cpu, -1);
		own[cpu] = event_open(attr, 0, cpu, -1);
	}
	enable_all();
	work_on_both();
	/* CPU 0's are read from CPU 1, and while they run. */
	for (int cpu = 0; cpu < 2; cpu++) {
		check_billions(all[cpu], cpu + 1);
		check_billions(own[cpu], cpu + 1);
		check(exact_count(all[cpu]) > 0);
	}
}

static int open_cgroup_event(enum pmu pmu, int cpu)
{
	struct perf_event_attr attr = event_attr(pmu, "instructions");

	attr.disabled = 0;
	return open_cgroup(attr, CGROUP, cpu);
}

TEST(a_cgroup_counts_its_own_tasks)
{
	pid_t member = fork_held(work_on_both);
	int fds[2][2];
	char pid[16];

	must(mkdir(CGROUP, 0700));
	snprintf(pid, sizeof(pid), "%d", member);
	check_eq(try_write(CGROUP "/cgroup.procs", pid), 0);
	for (int cpu = 0; cpu < 2; cpu++)
		for (enum pmu pmu = OURS; pmu <= STOCK; pmu++)
			fds[cpu][pmu] = open_cgroup_event(pmu, cpu);

	release(member);
	work_on_both();
	reap(member);
	must(rmdir(CGROUP));
	for (int cpu = 0; cpu < 2; cpu++) {
		check_billions(fds[cpu][OURS], cpu + 1);
		check_eq(exact_count(fds[cpu][OURS]),
			 exact_count(fds[cpu][STOCK]));
	}
}

TEST(cpus_outside_lease_cpus_are_left_alone)
{
	struct reading before, after;
	uint32_t enabled;
	int fd;

	set_parameter("lease_cpus", "0");
	pin(1);
	enabled = emu_enabled_counters();
	fd = open_self(OURS, "instructions");
	event_enable(fd);
	spin(TURNS);
	before = event_read(fd);
	check_eq(before.count, 0);
	check_eq(before.running, 0);
	check_eq(leases_on(1).held, 0);
	check_eq(emu_enabled_counters(), enabled);

	work_on_both();
	after = event_read(fd);
	check_billions(fd, 1);
	check_range(after.running, 1, after.enabled - before.enabled);
}

/* It is not refused, so that "perf stat -a" still works. */
TEST(an_event_of_a_cpu_outside_lease_cpus_never_runs)
{
	int fds[2];

	set_parameter("lease_cpus", "1");
	for (int cpu = 0; cpu < 2; cpu++)
		fds[cpu] = event_open(event_attr(OURS, "instructions"), -1, cpu,
				      -1);
	enable_all();
	work_on_both();
	check_eq(event_read(fds[0]).running, 0);
	check_eq(event_read(fds[0]).count, 0);
	check_billions(fds[1], 2);
}

TEST(a_tasks_event_counts_on_when_a_cpu_leaves_and_returns)
{
	int fd = open_self(OURS, "instructions");

	event_enable(fd);
	for (int round = 1; round <= 2; round++) {
		pin(1);
		set_cpu_online(1, false);
		check_eq(leases_on(1).held, -1);
		set_cpu_online(1, true);
		wait_until(leases_on(1).held > 0);
		work_on_both();
		check_billions(fd, 3 * round);
	}
}

TEST(a_cpu_that_was_offline_at_the_open_counts_too)
{
	int fd;

	set_cpu_online(1, false);
	fd = open_self(OURS, "instructions");
	event_enable(fd);
	set_cpu_online(1, true);
	wait_until(leases_on(1).held > 0);
	work_on_both();
	check_billions(fd, 3);
}

TEST(a_cpus_event_keeps_its_count_when_the_cpu_leaves)
{
	int fd = event_open(event_attr(OURS, "instructions"), -1, 1, -1);

	event_enable(fd);
	work_on_both();
	set_cpu_online(1, false);
	check_billions(fd, 2);
	set_cpu_online(1, true);
	check_billions(fd, 2);
}

TEST(the_library_marks_a_cpu_that_has_returned)
{
	struct cpmu_set *set = cpmu_create("instructions", 0, NULL);

	check(set && !cpmu_attach(set, -1, 1, NULL) && !cpmu_start(set, NULL));
	work_on_both();
	set_cpu_online(1, false);
	check_eq(cpmu_read(set, NULL), 0);
	check_eq(cpmu_get(set, 0)->status, CPMU_EXACT);

	set_cpu_online(1, true);
	check_eq(cpmu_read(set, NULL), 0);
	check(cpmu_get(set, 0)->incomplete);
	cpmu_close(set);
}

static void spin_on_second_cpu(void)
{
	pin(1);
	for (;;)
		spin(1000);
}

/* Its lease takes the place of one that is not pinned, and later the reverse. */
TEST(a_pinned_event_that_comes_and_goes_leaves_other_tasks_exact)
{
	/* It need not count, but it must take a general counter. */
	struct perf_event_attr attr = raw_attr(OURS, 0x40);
	pid_t spinner;
	int fd;

	need_cpus(2);
	pin(0);
	spinner = fork_held(spin_on_second_cpu);
	attr.disabled = 0;
	fd = event_open(attr, spinner, -1, -1);
	release(spinner);
	wait_until(event_read(fd).enabled > 20000000);

	attr.pinned = 1;
	for (int i = 0; i < 5; i++) {
		close(event_open(attr, 0, -1, -1));
		sleep_ms(20);
	}
	kill(spinner, SIGKILL);
	must(waitpid(spinner, NULL, 0));
	check_eq(event_read(fd).running, event_read(fd).enabled);
}
