// SPDX-License-Identifier: GPL-2.0-only
// The kernel's own AMD driver meets the emulator's model of KVM.
// guest: amd64 icount
// guest-all: amd64 cpu=EPYC-Genoa icount
// guest-all: amd64 cpus=2
// module: none
#include "lib/guest.h"

#ifdef __x86_64__

#include <x86intrin.h>

#define TURNS 10000
#define WORK (TURNS * STRAIGHT_INSTRUCTIONS)
#define TRAP_NS 100000L
#define EVENT_NS 3000000L

static int fd;

/* The watchdog would come and go on the counters that the cases watch. */
static void start(void)
{
	pin(0);
	become_real_time();
	tweak(SYSCTL "nmi_watchdog", "0");
	fd = open_self(STOCK, "instructions");
}

static uint64_t accesses(void)
{
	return emu_register_reads() + emu_register_writes();
}

/* Without icount, the host may add any delay. */
static void check_time(uint64_t ns, uint64_t charged)
{
	bool icount = !strcmp(getenv("ICOUNT") ?: "", "1");

	check_range(ns, charged, icount ? charged + TRAP_NS - 1 : INT64_MAX);
}

/* Returns the host events that @work causes, having checked its time. */
static uint64_t check_charges(void (*work)(void))
{
	uint64_t traps = accesses(), events = emu_host_events(), ns;

	emu_host_costs(TRAP_NS, EVENT_NS);
	ns = now_ns();
	work();
	ns = now_ns() - ns;
	emu_host_costs(0, 0);
	traps = accesses() - traps;
	events = emu_host_events() - events;
	check(traps > 0);
	check_time(ns, traps * TRAP_NS + events * EVENT_NS);
	return events;
}

static void toggle(void)
{
	event_enable(fd);
	event_disable(fd);
}

static void read_from_user_mode(void)
{
	__rdpmc(0);
}

TEST(each_access_traps)
{
	start();
	toggle();
	check_eq(check_charges(toggle), 0);
	tweak("/sys/bus/event_source/devices/cpu/rdpmc", "2");
	check_eq(check_charges(read_from_user_mode), 0);
}

TEST(another_event_or_filter_bit_takes_a_new_host_event)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_BRANCHES);

	start();
	toggle();
	fd = event_open(attr, 0, -1, -1);
	check_eq(check_charges(toggle), 1);
	attr.exclude_kernel = 0;
	fd = event_open(attr, 0, -1, -1);
	check_eq(check_charges(toggle), 1);
	check_eq(check_charges(toggle), 0);
}

TEST(the_hosts_time_is_no_cycles)
{
	struct perf_event_attr attr = event_attr(STOCK, "cycles");
	struct reading before, after;

	start();
	attr.exclude_kernel = 0;
	fd = event_open(attr, 0, -1, -1);
	event_enable(fd);
	emu_host_costs(EVENT_NS, 0);
	before = event_read(fd);
	event_read(fd);
	after = event_read(fd);
	emu_host_costs(0, 0);
	check(after.running - before.running >= EVENT_NS);
	check_range(after.count - before.count, 1, EVENT_NS / 2);
}

/* What a running event gains in a loop. */
static uint64_t gain(int event)
{
	uint64_t before = exact_count(event);

	straight(TURNS);
	return exact_count(event) - before;
}

TEST(a_filtered_event_reads_back_and_stands_still)
{
	int branches;

	start();
	branches = open_self(STOCK, "branches");
	emu_host_filter(EVENT_BRANCHES, true);
	enable_all();
	check(emu_find_counter(EVENT_BRANCHES) >= 0);
	check_eq(gain(branches), 0);
	check(gain(fd) >= WORK);

	emu_host_filter(EVENT_BRANCHES, false);
	check(gain(branches) >= TURNS);
}

TEST(a_starved_counter_stands_still_until_it_is_restarted)
{
	int branches;

	start();
	branches = open_self(STOCK, "branches");
	enable_all();
	emu_host_starve(1U << emu_find_counter(EVENT_INSTRUCTIONS));
	check_eq(gain(fd), 0);
	check(gain(branches) >= TURNS);
	disable_all();
	enable_all();
	check_eq(gain(fd), 0);

	emu_host_starve(0);
	check_eq(gain(fd), 0);
	disable_all();
	enable_all();
	check(gain(fd) >= WORK);
}

TEST(one_call_reaches_every_cpu_and_is_undone)
{
	start();
	emu_host_starve(~0U);
	pin(nr_cpus() - 1);
	event_enable(fd);
	check_eq(gain(fd), 0);
	emu_host_restore();
	check(gain(fd) >= WORK);
}

#endif
