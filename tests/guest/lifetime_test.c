// SPDX-License-Identifier: GPL-2.0-only
// guest: icount
// guest-all: 6.12-rt icount
/* Members that come late or stay behind, and a cgroup's first and last events. */
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/guest.h"

#define TURNS 1000000
#define CGROUP "/sys/fs/cgroup/loser"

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

static void do_nothing(void)
{
}

TEST(so_does_one_whose_task_has_exited)
{
	if (linux_6_1())
		skip("its context does not point at our PMU");

	for (int exits_first = 0; exits_first <= 1; exits_first++) {
		pid_t child = fork_held(do_nothing);
		int leader = event_open(event_attr(OURS, "cycles"), child, -1,
					-1);
		int orphan = event_open(event_attr(SOFTWARE, "page-faults"),
					child, -1, leader);

		trying("exit %s the close", exits_first ? "before" : "after");
		if (!exits_first)
			close(leader);
		release(child);
		reap(child);
		if (exits_first)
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
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	struct reading before;
	int leader, sibling;

	attr.disabled = 0;
	attr.pinned = 1;
	leader = event_open(attr, 0, -1, -1);
	wait_until(leases_on(0).held == 1);

	/* Or the worker would run at once. */
	become_real_time();
	attr.pinned = 0;
	sibling = event_open(attr, 0, -1, leader);
	wait_until(leases_on(0).held == 2);

	before = event_read(sibling);
	spin(TURNS);
	check_near(event_read(sibling).count - before.count,
		   TURNS * SPIN_INSTRUCTIONS, 5000);
}

static int open_for_cgroup(void)
{
	return open_cgroup(event_attr(OURS, "instructions"), "/sys/fs/cgroup",
			   0);
}

static void check_time_after_a_pause(int fd)
{
	struct reading before = event_read(fd), after;
	uint64_t start, elapsed;

	sleep_ms(100);
	start = now_ns();
	event_enable(fd);
	spin(TURNS);
	event_disable(fd);
	elapsed = now_ns() - start;

	after = event_read(fd);
	check_range(after.enabled - before.enabled, elapsed / 2,
		    elapsed + elapsed / 10);
	check_eq(after.running, after.enabled);
}

TEST(a_cgroups_first_event_gains_no_time_from_before_it)
{
	int fd = open_for_cgroup();

	check_time_after_a_pause(fd);
	trying("enabled again");
	check_time_after_a_pause(fd);
	close(fd);
	trying("opened again");
	check_time_after_a_pause(open_for_cgroup());
}

/* The core then forgets to resume our PMU: see cpmu_end_forgotten_pause(). */
TEST(counting_goes_on_after_a_pinned_event_fails_in_a_cgroup_switch)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	struct reading unread;
	int hog, loser, fd;

	set_parameter("max_counters", "1");
	mkdir(CGROUP, 0755);
	attr.disabled = 0;
	attr.pinned = 1;
	hog = event_open(attr, -1, 0, -1);
	loser = open_cgroup(attr, CGROUP, 0);
	check_eq(try_write(CGROUP "/cgroup.procs", "0"), 0);
	check_eq(read(loser, &unread, sizeof(unread)), 0);
	close(hog);

	fd = open_self(OURS, "instructions");
	event_enable(fd);
	spin(TURNS);
	event_disable(fd);
	check_near(exact_count(fd), TURNS * SPIN_INSTRUCTIONS, 100);
}
