// SPDX-License-Identifier: GPL-2.0-only
// The kernel's own driver sees the rates that the guest gives to events.
// guest: icount
// guest: arm64 cpu=neoverse-n1,bursts=on icount
// guest-all: cpus=2
// module: none
#include "lib/guest.h"

#define TURNS 100000L

/* Two events that the emulator does not model. On AMD, they differ in cmask. */
#define FIRST (ON_ARM ? 0x8158 : 0x1000001a0)
#define SECOND (ON_ARM ? 0x00c0 : 0x1060001a0)

static void run_branchy(uint64_t turns)
{
	branchy(turns);
}

static void run_straight(uint64_t turns)
{
	straight(turns);
}

static uint64_t count(uint64_t config, void (*work)(uint64_t), uint64_t turns)
{
	int fd = event_open(raw_attr(STOCK, config), 0, -1, -1);
	uint64_t events;

	measure(work, turns);
	events = exact_count(fd);
	close(fd);
	return events;
}

/* The events of TURNS turns. Each of the two counts may have lost a fraction. */
static int64_t events_of(uint64_t config, void (*work)(uint64_t))
{
	int64_t overhead;

	count(config, work, 1);
	overhead = (int64_t)count(config, work, 1);
	return (int64_t)count(config, work, 1 + TURNS) - overhead;
}

TEST(the_rate_follows_the_kind_of_code)
{
	emu_set_rate(FIRST, EMU_PER_INSTRUCTION, 0.125);
	emu_set_rate(FIRST, EMU_PER_BRANCH, 7);
	emu_set_rate(FIRST, EMU_PER_TAKEN_BRANCH, 0.001);
	check_near(events_of(FIRST, run_branchy), TURNS * 21502 / 1000, 1);
	check_near(events_of(FIRST, run_straight), TURNS * 11001 / 1000, 1);
	check_eq(events_of(SECOND, run_branchy), 0);
}

static void run_two_phases(uint64_t turns)
{
	emu_set_rate(FIRST, EMU_PER_INSTRUCTION, 3);
	spin(turns);
	emu_set_rate(FIRST, EMU_PER_INSTRUCTION, 0.25);
	spin(turns);
}

TEST(a_program_changes_the_rate_between_its_phases)
{
	check_near(events_of(FIRST, run_two_phases), TURNS * 13 / 2, 1);
}

TEST(a_rate_replaces_a_modelled_event_until_it_is_cleared)
{
	emu_set_rate(EVENT_INSTRUCTIONS, EMU_PER_BRANCH, 2);
	check_eq(events_of(EVENT_INSTRUCTIONS, run_straight), 2 * TURNS);
	emu_clear_rates();
	check_eq(events_of(EVENT_INSTRUCTIONS, run_straight), 32 * TURNS);
}

TEST(other_events_count_by_their_configs)
{
	emu_set_rate(FIRST, EMU_PER_BRANCH, 1);
	emu_rate_others();
	/* The rate is cut to a millionth. */
	check_near(events_of(SECOND, run_straight),
		   32 * TURNS * (1 + SECOND % 1021) / 4096, 5);
	check_eq(events_of(FIRST, run_straight), TURNS);
	check_eq(events_of(EVENT_INSTRUCTIONS, run_straight), 32 * TURNS);
}

static void run_loads(uint64_t turns)
{
	const volatile char *byte = "";

	while (turns--)
		(void)*byte;
}

TEST(a_rate_can_follow_the_loads)
{
	if (!strstr(getenv("CPU") ?: "", "bursts=on"))
		skip("needs bursts=on");
	emu_set_rate(FIRST, EMU_PER_LOAD, 1.5);
	check_near(events_of(FIRST, run_loads), TURNS * 3 / 2, 1);
	check_near(events_of(FIRST, run_straight), 0, 1);
}

TEST(each_period_interrupts)
{
	struct perf_event_attr attr = raw_attr(STOCK, FIRST);
	uint64_t before;
	int fd;

	pin(0);
	emu_set_rate(FIRST, EMU_PER_INSTRUCTION, 2.5);
	attr.sample_period = 200000;
	fd = event_open(attr, 0, -1, -1);
	before = emu_interrupts();
	measure(run_straight, TURNS);
	check_eq(emu_interrupts() - before, 40);
	check_eq(exact_count(fd) / attr.sample_period, 40);
}
