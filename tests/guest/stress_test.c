// SPDX-License-Identifier: GPL-2.0-only
// guest: cpus=2
// guest-all: 6.12-rt cpus=2
// timeout: 900
// with: tests/stress/exerciser.c tests/stress/memory.c tests/stress/request.c
// with: tests/stress/scenarios.c tests/stress/stress.c tests/stress/witness.c
/* The stress scenarios: a short cut, or at full length for tests/stress/run. */
#include "tests/stress/stress.h"

static long size(long cut, long full)
{
	const char *length = getenv("STRESS_LENGTH");

	return length && !strcmp(length, "full") ? full : cut;
}

TEST(calls)
{
	const char *calls = getenv("STRESS_CALLS");

	stress_calls(size(40000, calls ? strtol(calls, NULL, 10) : 1000000));
}

TEST(reload)
{
	stress_reload(size(8, 200));
}

TEST(hotplug)
{
	stress_hotplug(size(8, 200));
}

TEST(suspend)
{
	stress_suspend(size(1, 4));
}

TEST(watchdog)
{
	stress_watchdog(size(8, 40));
}

TEST(theft)
{
	stress_theft(size(8, 40));
}

TEST(neighbours)
{
	stress_neighbours(size(8, 200));
}

TEST(allocations)
{
	stress_allocations();
}

TEST(leaks)
{
	check_no_leaks();
}
