// SPDX-License-Identifier: GPL-2.0-only
// guest: amd64 icount
// guest-all: icount
// guest-all: amd64 cpu=EPYC-Genoa icount
/*
 * The kernel's handler looks at every counter, ours too, whichever overflowed.
 * On x86 it can do so at any instruction of ours. Arm's interrupt waits until
 * it is unmasked, and must do no harm there either.
 */
#include "lib/guest.h"

/* An event that the emulator never counts. */
#define BYSTANDER_EVENT (ON_ARM ? 0xc0 : 0x2b)

static int first, second;
static uint64_t last_count, injected;

/* Two events that differ in their selectors, on one counter. */
static void open_events(pid_t pid, int cpu, const char *second_name)
{
	struct perf_event_attr bystander = raw_attr(STOCK, BYSTANDER_EVENT);
	struct perf_event_attr attr = event_attr(OURS, second_name);

	set_parameter("max_counters", "1");
	bystander.pinned = 1;
	bystander.disabled = 0;
	event_open(bystander, -1, 0, -1);

	first = event_open(event_attr(OURS, "instructions"), pid, cpu, -1);
	attr.exclude_guest = 1;
	attr.exclude_hv = 0;
	second = event_open(attr, pid, cpu, -1);
}

/* Returns the length of @path, in instructions of all modes. */
static uint64_t run(void (*path)(void), uint64_t interrupt_at)
{
	int counter = emu_find_counter(BYSTANDER_EVENT);
	uint64_t start, length, interrupts;

	/* Leave some events in the kernel's total, and some in the counter. */
	last_count = event_read(first).count;
	emu_overflow_in(counter, 10);
	spin(20);

	interrupts = emu_interrupts();
	start = emu_instructions();
	emu_overflow_in(counter, interrupt_at);
	path();
	length = emu_instructions() - start;

	/* An interrupt at the very end comes here; a later one never. */
	spin(20);
	emu_overflow_in(counter, EMU_NEVER);
	injected += emu_interrupts() - interrupts;
	return length;
}

/* The shortest of a few runs, which no timer tick has lengthened. */
static uint64_t length_of(void (*path)(void))
{
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		uint64_t length = run(path, EMU_NEVER);

		if (length < shortest)
			shortest = length;
	}
	return shortest;
}

static uint64_t gains[2];

/* @path sets gains[], which must be the same wherever the interrupt comes. */
static void interrupt_each_instruction(void (*path)(void))
{
	uint64_t length = length_of(path);
	uint64_t expected[] = { gains[0], gains[1] };

	check(gains[0] > 0 && gains[1] > 0);
	for (uint64_t at = 1; at <= length; at++) {
		run(path, at);
		if (gains[0] != expected[0] || gains[1] != expected[1])
			fail("at %lu of %lu: counted %lu and %lu, not %lu and %lu",
			     at, length, gains[0], gains[1], expected[0],
			     expected[1]);
	}
	note("interrupted at each of %lu instructions", length);
	check(injected >= length);
}

static void read_path(void)
{
	gains[0] = event_read(first).count - last_count;
	gains[1] = event_read(first).count - last_count;
}

TEST(an_interrupt_at_each_instruction_of_a_read)
{
	open_events(0, -1, "instructions");
	event_enable(first);
	interrupt_each_instruction(read_path);
}

/* Each enable finds the other event's selector in the counter. */
static void reload_path(void)
{
	static uint64_t totals[2];
	const int fds[] = { first, second };

	for (int i = 0; i < 2; i++) {
		event_enable(fds[i]);
		spin(10);
		event_disable(fds[i]);
		gains[i] = event_read(fds[i]).count - totals[i];
		totals[i] += gains[i];
	}
}

TEST(an_interrupt_at_each_instruction_of_a_reload)
{
	/* On AMD the interrupt itself is a branch. */
	open_events(0, -1,
		    ON_ARM && has_event("branches") ? "branches" : "cycles");
	interrupt_each_instruction(reload_path);
}

/* The CPU is idle, so the next thing that it runs is the rotation's timer. */
static void rotation_path(void)
{
	spin(10);
	usleep(1000);
}

TEST(interrupts_all_along_a_rotation)
{
	int stock;

	open_events(-1, 0, "instructions");
	stock = event_open(event_attr(STOCK, "instructions"), -1, 0, -1);
	enable_all();
	for (uint64_t at = 1; at <= 12000; at += 13)
		run(rotation_path, at);
	disable_all();
	check(injected > 500);

	/* In user mode, one of the two was always on the counter. */
	check(event_read(first).count > 0 && event_read(second).count > 0);
	check_eq(event_read(first).count + event_read(second).count,
		 exact_count(stock));
}
