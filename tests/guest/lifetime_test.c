// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
/* Members that come late or stay behind, and the first event of a cgroup. */
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "lib/guest.h"

#define TURNS 1000000

static long module_users(void)
{
	return read_number("/sys/module/custom_pmu/refcnt");
}

static bool linux_6_1(void)
{
	return !strncmp(read_text(SYSCTL "osrelease"), "6.1.", 4);
}

TEST(a_software_member_that_outlives_its_leader_holds_the_module)
{
	if (linux_6_1())
		skip("its context does not point at our PMU");

	for (int cpu = -1; cpu <= 0; cpu++) {
		pid_t pid = cpu < 0 ? 0 : -1;
		int leader = event_open(event_attr(OURS, "cycles"), pid, cpu,
					-1);
		int orphan = event_open(event_attr(SOFTWARE, "page-faults"),
					pid, cpu, leader);

		trying("CPU %d", cpu);
		event_enable(leader);
		close(leader);
		sleep_ms(1200);
		check_eq(module_users(), 1);
		close(orphan);
		wait_until(module_users() == 0);
	}
}

TEST(a_group_that_is_closed_whole_holds_nothing)
{
	for (int cpu = -1; cpu <= 0; cpu++) {
		pid_t pid = cpu < 0 ? 0 : -1;
		int leader = event_open(event_attr(OURS, "cycles"), pid, cpu,
					-1);

		close(event_open(event_attr(SOFTWARE, "page-faults"), pid, cpu,
				 leader));
		close(leader);
		check_eq(module_users(), 0);
	}
}

TEST(a_pinned_group_survives_a_sibling_that_comes_before_its_lease)
{
	const struct sched_param above_the_worker = { .sched_priority = 1 };
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	struct reading before;
	int leader, sibling;

	attr.disabled = 0;
	attr.pinned = 1;
	leader = event_open(attr, 0, -1, -1);
	wait_until(leases_on(0).held == 1);

	must(sched_setscheduler(0, SCHED_FIFO, &above_the_worker));
	attr.pinned = 0;
	sibling = event_open(attr, 0, -1, leader);
	wait_until(leases_on(0).held == 2);

	before = event_read(sibling);
	spin(TURNS);
	check_near(event_read(sibling).count - before.count,
		   TURNS * SPIN_INSTRUCTIONS, 5000);
}

TEST(a_cgroups_first_event_gains_no_time_from_before_it)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	int cgroup = must(open("/sys/fs/cgroup", O_RDONLY)), fd;
	struct reading reading;
	uint64_t start, elapsed;

	fd = must(syscall(SYS_perf_event_open, &attr, cgroup, 0, -1,
			  PERF_FLAG_PID_CGROUP));
	sleep_ms(100);
	start = now_ns();
	event_enable(fd);
	spin(TURNS);
	event_disable(fd);
	elapsed = now_ns() - start;

	reading = event_read(fd);
	check_range(reading.enabled, elapsed / 2, elapsed + elapsed / 10);
	check_eq(reading.running, reading.enabled);
}
