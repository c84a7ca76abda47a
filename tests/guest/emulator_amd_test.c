// SPDX-License-Identifier: GPL-2.0-only
// What AMD's registers do with values that the kernel's driver never writes.
// guest: amd64 icount
// guest-all: amd64 cpu=EPYC-Genoa icount
// module: none
#include "lib/guest.h"

#ifdef __x86_64__

#include <x86intrin.h>

#define EVEN 2
#define ODD 3

#define USR (1ULL << 16)
#define EN (1ULL << 22)
#define GUEST_ONLY (1ULL << 40)
#define HOST_ONLY (1ULL << 41)
#define FLOPS 0xff03
#define MERGE 0xf000000ffULL
#define WRAP (1ULL << 48)

/* An earlier test may have moved it, and it starts anew on counter 0. */
static void move_watchdog_aside(void)
{
	must(try_write(SYSCTL "nmi_watchdog", "0"));
	must(try_write(SYSCTL "nmi_watchdog", "1"));
	check_eq(emu_enabled_counters(), 1);
}

static void fused_multiply_add(uint64_t times)
{
	while (times--)
		__asm__ volatile("vfmadd231ps %ymm0, %ymm0, %ymm0");
}

/* Runs 100 instructions of 16 operations each, and returns the counter. */
static uint64_t count_from(uint64_t value, uint64_t selector)
{
	emu_set_counter_value(EVEN, value);
	emu_set_selector(EVEN, selector | USR | EN);
	fused_multiply_add(100);
	emu_set_selector(EVEN, 0);
	return emu_counter_value(EVEN);
}

TEST(host_or_guest_alone_counts_nothing_without_svm)
{
	uint64_t plain;

	move_watchdog_aside();
	plain = count_from(0, FLOPS);
	check(plain > 0);
	check_eq(count_from(0, FLOPS | HOST_ONLY), 0);
	check_eq(count_from(0, FLOPS | GUEST_ONLY), 0);
	check_eq(count_from(0, FLOPS | HOST_ONLY | GUEST_ONLY), plain);
}

TEST(a_lone_counter_adds_at_most_15)
{
	move_watchdog_aside();
	emu_set_selector(ODD, 0);
	check_eq(count_from(0, FLOPS), 1500);
}

TEST(a_pair_has_64_bits)
{
	uint64_t low, whole;

	move_watchdog_aside();
	tweak("/sys/bus/event_source/devices/cpu/rdpmc", "2");
	emu_set_counter_value(ODD, 5);
	emu_set_selector(ODD, MERGE | EN);
	low = count_from(WRAP - 1, FLOPS);
	whole = __rdpmc(EVEN);
	emu_set_selector(ODD, 0);

	check_eq(low, 1599);
	check_eq(whole, 6 * WRAP + 1599);
}

TEST(a_new_event_on_a_running_counter_is_noticed)
{
	uint64_t before = emu_live_rewrites();

	move_watchdog_aside();
	emu_wrmsr(EMU_AMD_CTL(EVEN), EVENT_CYCLES | EN);
	emu_wrmsr(EMU_AMD_CTL(EVEN), EVENT_CYCLES | USR | EN);
	emu_wrmsr(EMU_AMD_CTL(EVEN), EVENT_INSTRUCTIONS);
	emu_wrmsr(EMU_AMD_CTL(EVEN), FLOPS | EN);
	check_eq(emu_live_rewrites(), before);

	emu_wrmsr(EMU_AMD_CTL(EVEN), (FLOPS & 0xff) | EN);
	emu_wrmsr(EMU_AMD_CTL(EVEN), EVENT_CYCLES | EN);
	emu_wrmsr(EMU_AMD_CTL(EVEN), 0);
	check_eq(emu_live_rewrites(), before + 2);
}

TEST(a_distance_of_1_is_noticed)
{
	uint64_t before = emu_short_loads();

	move_watchdog_aside();
	emu_wrmsr(EMU_AMD_CTR(EVEN), -2);
	check_eq(emu_short_loads(), before);
	emu_wrmsr(EMU_AMD_CTR(EVEN), -1);
	emu_wrmsr(EMU_AMD_CTR(EVEN), WRAP - 1);
	emu_wrmsr(EMU_AMD_CTR(EVEN), 0);
	check_eq(emu_short_loads(), before + 2);
}

TEST(the_kernel_does_neither)
{
	uint64_t rewrites = emu_live_rewrites(), loads = emu_short_loads();
	struct perf_event_attr sampler = raw_attr(STOCK, FLOPS);
	uint64_t interrupts = emu_interrupts();
	int fd;

	sampler.sample_period = 1;
	fd = event_open(sampler, 0, -1, -1);
	measure(fused_multiply_add, 10);
	close(fd);
	check(emu_interrupts() > interrupts);

	for (int i = 0; i < 8; i++)
		fd = event_open(raw_attr(STOCK, EVENT_INSTRUCTIONS + i), 0, -1,
				-1);
	measure(straight, 1000000);
	check_range(event_read(fd).running, 1, event_read(fd).enabled - 1);

	check_eq(emu_live_rewrites(), rewrites);
	check_eq(emu_short_loads(), loads);
}

static long nmis(void)
{
	return strtol(strstr(read_text("/proc/interrupts"), "NMI:") + 4, NULL,
		      10);
}

/* Its period is ten seconds of a 1 GHz clock. */
TEST(the_watchdog_ticks)
{
	long before = nmis();

	check_eq(read_number(SYSCTL "nmi_watchdog"), 1);
	emu_stall(30000000000);
	check_range(nmis() - before, 2, 4);
}

static void suspend_for_a_moment(void)
{
	check_eq(try_write("/sys/class/rtc/rtc0/wakealarm", "+2"), 0);
	check_eq(try_write("/sys/power/state", "mem"), 0);
}

TEST(suspend_loses_the_registers)
{
	emu_set_selector(ODD, FLOPS);
	emu_set_counter_value(ODD, 1234);
	suspend_for_a_moment();
	check_eq(emu_selector(ODD), 0);
	check_eq(emu_counter_value(ODD), 0);
}

#endif
