// SPDX-License-Identifier: GPL-2.0-only
// A small cloud machine, as the CPU's properties make one from boot.
// guest-all: arm64 cpu=neoverse-n1,counters=2 icount
// guest-all: amd64 cpu=EPYC-Genoa,counters=2,vpmu=on,vpmu-filter=0xc4:0xc6,vpmu-starved=2 icount
// module: none
#include "lib/guest.h"

#define TURNS 10000

static void free_the_counters(void)
{
	if (!ON_ARM)
		tweak(SYSCTL "nmi_watchdog", "0");
}

TEST(the_kernel_finds_two_counters)
{
	struct perf_event_attr attr = event_attr(STOCK, "instructions");
	int leader;

	free_the_counters();
	attr.enable_on_exec = 1; /* or Arm's leader needs no room */
	leader = event_open(attr, 0, -1, -1);
	event_open(attr, 0, -1, leader);
	check_eq(try_open(attr, 0, -1, leader), -EINVAL);
	measure(spin, TURNS);
	check(exact_count(leader) >= TURNS * SPIN_INSTRUCTIONS);
	check_eq(emu_counter_value(2), UINT64_MAX);
}

#ifdef __x86_64__

#include <cpuid.h>

#define HYPERVISOR (1U << 31)
#define HOST_ONLY (1ULL << 41)

/* Alone, and so on counter 0. */
static uint64_t count_alone(uint64_t event)
{
	int fd = event_open(raw_attr(STOCK, event), 0, -1, -1);
	uint64_t count;

	measure(spin, TURNS);
	count = exact_count(fd);
	close(fd);
	return count;
}

TEST(the_listed_events_are_filtered)
{
	free_the_counters();
	check(count_alone(0xc2) >= TURNS);
	check_eq(count_alone(0xc4), 0);
	check_eq(count_alone(0xc6), 0);
}

TEST(the_second_counter_is_starved)
{
	int first, second;

	free_the_counters();
	first = open_self(STOCK, "instructions");
	second = event_open(event_attr(STOCK, "instructions"), 0, -1, first);
	measure(spin, TURNS);
	check(exact_count(first) > 0);
	check_eq(exact_count(second), 0);
}

static uint64_t time_of_selecting(uint64_t selector)
{
	uint64_t start = now_ns();

	emu_wrmsr(EMU_AMD_CTL(0), selector);
	return now_ns() - start;
}

TEST(it_is_a_guest_at_the_default_costs)
{
	const uint64_t enable = 1 << 22, unused_event = 0x55;
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	check(ecx & HYPERVISOR);

	free_the_counters();
	emu_wrmsr(0xc0000301, 1); /* the global enable */
	time_of_selecting(0);
	sleep_ms(1); /* to begin between two ticks */
	check_near(time_of_selecting(unused_event | enable),
		   EMU_HOST_TRAP_NS + EMU_HOST_EVENT_NS, 1000);
	check_near(time_of_selecting(unused_event | HOST_ONLY),
		   EMU_HOST_TRAP_NS, 1000);
	check_eq(emu_selector(0), unused_event);
}

#endif
