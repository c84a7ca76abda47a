// SPDX-License-Identifier: GPL-2.0-only
// guest: amd64 icount
// guest-all: amd64 6.12 cpu=EPYC-Genoa icount
// module: seed=1
/* Counters that a host makes dear, or starves: the emulator's model of KVM. */
#include "lib/guest.h"
#include "lib/sampler.h"

/* An instruction takes a nanosecond. */
#define MS 1000000ULL
#define DISTINCT 10
#define NEVER 0x40 /* an event that the emulator does not have */

/* The longest that a starved counter may pass as running: docs/limits.md */
#define UNNOTICED (25 * MS)

/* Instructions come first, and the unit mask makes the others differ. */
static int open_distinct(void)
{
	int first = open_self(OURS, "instructions");

	for (int i = 1; i < DISTINCT; i++)
		event_open(raw_attr(OURS, NEVER | i << 8), 0, -1, -1);
	return first;
}

static int starved_leases(void)
{
	return (int)strtol(strrchr(read_text(CUSTOM_PMU_SYSFS "/holders"), ' '),
			   NULL, 10);
}

/* The percentage by which rotating slows a loop. */
static uint64_t slowdown(uint64_t length)
{
	uint64_t start = now_ns();

	measure(run_for, length);
	return 100 * (now_ns() - start - length) / length;
}

TEST(rotating_keeps_to_its_budget)
{
	int instructions = open_distinct();
	uint64_t percent;

	emu_host_costs(EMU_HOST_TRAP_NS, EMU_HOST_EVENT_NS);
	measure(run_for, 20 * MS);
	percent = slowdown(200 * MS);
	note("%lu%% slower; CPU and cost: %s", percent,
	     read_text(CUSTOM_PMU_SYSFS "/tick_cost"));
	check_range(percent, 2, 4);
	check_near(scaled_count(event_read(instructions)), 220 * MS, 11 * MS);

	tweak(PARAMETERS "tick_budget", "0");
	measure(run_for, 20 * MS);
	check_range(slowdown(20 * MS), 30, 300);
}

TEST(parking_a_users_counter_makes_no_new_event_on_the_host)
{
	uint64_t before;
	int fd;

	if (!strncmp(read_text(SYSCTL "osrelease"), "6.1.", 4))
		skip("Linux 6.1 rewrites every selector at each switch");
	tweak(SYSCTL "perf_event_paranoid", "2");
	become_user();
	fd = open_self(OURS, "instructions");
	event_enable(fd);
	sleep_ms(1);
	before = emu_host_events();
	for (int i = 0; i < 20; i++) {
		run_for(MS / 10);
		usleep(10);
	}
	check_eq(emu_host_events() - before, 0);
	check_near(exact_count(fd), 2 * MS, 5000);
}

TEST(a_counter_that_is_starved_when_leased_is_passed_over)
{
	int fd;

	wait_for_no_leases();
	emu_host_starve(0x7);
	fd = open_self(OURS, "instructions");
	measure(run_for, MS);
	check_near(exact_count(fd), MS, 200);
	check_range(starved_leases(), 2, 3);
}

TEST(time_on_a_starved_counter_is_not_time_running)
{
	int fd = open_self(OURS, "instructions");
	struct reading reading;

	event_enable(fd);
	run_for(20 * MS);
	emu_host_starve(~0U);
	run_for(150 * MS);
	check(starved_leases() > 0);
	emu_host_starve(0);
	run_for(150 * MS);
	event_disable(fd);

	reading = event_read(fd);
	note("%lu counted in %lu of %lu ns", reading.count, reading.running,
	     reading.enabled);
	check_range(reading.count, 70 * MS, 170 * MS);
	check_range(reading.running, reading.count, reading.count + UNNOTICED);
}

TEST(trying_the_counter_of_a_rare_event_leaves_it_exact)
{
	int fd = event_open(raw_attr(OURS, NEVER), 0, -1, -1);
	uint64_t before = emu_host_events();

	measure(run_for, 60 * MS);
	check_range(emu_host_events() - before, 3, 12);
	check_eq(exact_count(fd), 0);
}

TEST(a_counter_is_off_while_its_event_changes)
{
	uint64_t before = emu_live_rewrites();
	int instructions = open_distinct();

	measure(run_for, 10 * MS);
	check(event_read(instructions).running < 8 * MS);
	check_eq(emu_live_rewrites() - before, 0);
}

/* An NMI that finds the driver busy asks for the next as soon as can be. */
TEST(a_counter_is_never_loaded_for_one_event)
{
	struct perf_event_attr attr = sampler_attr(20011);
	uint64_t before = emu_short_loads();
	struct sampler sampler;

	attr.exclude_kernel = 0;
	attr.disabled = 0;
	sampler = sampler_open(attr, 0, -1, -1);
	for (int i = 0; i < 3000; i++)
		sampler_read(&sampler);
	check(take_samples(&sampler, gettid()) > 100);
	check_eq(emu_short_loads() - before, 0);
}
