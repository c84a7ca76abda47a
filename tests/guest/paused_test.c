// SPDX-License-Identifier: GPL-2.0-only
// guest: arm64 icount append=alone
// guest: amd64 6.12 icount append=hpet=disable
/*
 * A fault of the kernel's stops a CPU's PMU until reboot (docs/limits.md). The
 * boot arguments keep other tests out of these guests. On x86, 7.3's own driver
 * goes on to index an array with -1, and so cannot pass.
 */
#include <cpmu.h>
#include <sys/stat.h>

#include "lib/guest.h"

#define TURNS 100000
#define PATROL_TURNS 15000000 /* long enough for the driver to look twice */
#define CGROUP "/sys/fs/cgroup/paused"

/* A pinned event of a cgroup finds no counter when the CPU enters that cgroup. */
static void provoke_the_fault(void)
{
	struct perf_event_attr attr = event_attr(STOCK, "instructions");
	int hogs[6];

	mkdir(CGROUP, 0755);
	attr.disabled = 0;
	attr.pinned = 1;
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		hogs[i] = event_open(attr, -1, 0, -1);
	open_cgroup(attr, CGROUP, 0);
	check_eq(try_write(CGROUP "/cgroup.procs", "0"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		close(hogs[i]);
}

static bool the_kernels_pmu_counts(void)
{
	int stock = open_self(STOCK, "instructions");
	uint64_t count;

	event_enable(stock);
	spin(TURNS);
	count = event_read(stock).count;
	close(stock);
	return count >= TURNS;
}

TEST(a_pmu_that_works_is_not_taken_for_paused)
{
	check(the_kernels_pmu_counts());
	close(open_self(OURS, "instructions"));
	wait_for_no_leases();
	check_eq(count_log_lines("left its PMU paused"), 0);
}

/* The module may have yet to notice the fault. */
TEST(a_suspend_with_the_pmu_paused_invents_no_events)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	int fds[2];

	if (ON_ARM)
		skip("suspend-to-idle does not clear the counters");
	attr.disabled = 0;
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = event_open(attr, -1, 0, -1);
	wait_until(leases_on(0).held == ARRAY_SIZE(fds));
	provoke_the_fault();
	suspend_guest();

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		struct reading reading = event_read(fds[i]);

		check_range(reading.count, 0, reading.enabled);
	}
}

TEST(events_that_were_open_do_not_pass_for_exact)
{
	struct cpmu_set *set;

	if (!ON_ARM)
		skip("the last case has paused the PMU");
	/* The second loses its counter to the hogs before the fault. */
	set = cpmu_create("instructions:D,instructions", CPMU_NO_FD, NULL);
	check(set && !cpmu_attach(set, -1, 0, NULL) && !cpmu_start(set, NULL));
	/* What no patrol has credited is dropped, and there would be no count to mark. */
	spin(PATROL_TURNS);
	provoke_the_fault();
	spin(PATROL_TURNS);
	check_eq(cpmu_read(set, NULL), 0);
	if (the_kernels_pmu_counts())
		skip("this kernel does not have the fault");

	check(cpmu_get(set, 0)->incomplete);
	check(strstr(cpmu_get(set, 0)->reason, "PMU paused"));
	check(cpmu_get(set, 1)->status != CPMU_EXACT);
	cpmu_close(set);
}

TEST(a_pmu_that_the_kernel_left_paused_gives_no_silent_zero)
{
	provoke_the_fault();
	if (the_kernels_pmu_counts())
		skip("this kernel does not have the fault");

	check_eq(try_open(event_attr(OURS, "instructions"), 0, -1, -1), -EBUSY);
	check_eq(count_log_lines("left its PMU paused"), 1);
}
