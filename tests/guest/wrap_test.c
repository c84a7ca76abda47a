// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12 icount
// guest: arm64 cpu=max icount
// guest: amd64 cpu=EPYC-Genoa icount
// guest-all: icount
/* Counts that pass a counter's width, with the kernel's PMU as the witness. */
#include "lib/guest.h"

/* A 64-bit counter is tried at 2^32, where a narrow lease would wrap. */
#define RANGE (1ULL << (ON_ARM ? 32 : 48))

static int ours, stock;

static void open_both(bool kernel_too)
{
	struct perf_event_attr attrs[] = { event_attr(OURS, "instructions"),
					   event_attr(STOCK, "instructions") };

	for (int i = 0; i < 2; i++) {
		attrs[i].exclude_kernel = !kernel_too;
		attrs[i].inherit = 1;
	}
	ours = event_open(attrs[0], 0, -1, -1);
	stock = event_open(attrs[1], 0, -1, -1);
}

/* One of the counters with this event is ours; the callers try each. */
static int instruction_counter(int which)
{
	uint32_t enabled = emu_enabled_counters();

	for (int counter = 0; counter < EMU_MAX_COUNTERS; counter++)
		if (enabled >> counter & 1 &&
		    emu_counter_event(counter) == EVENT_INSTRUCTIONS &&
		    !which--)
			return counter;
	fail("too few counters count instructions");
}

/* Runs until the counter is about @gap short of its wrap. Returns how far. */
static uint64_t approach_wrap(int which, uint64_t gap)
{
	int counter = instruction_counter(which);
	uint64_t left = RANGE - emu_counter_value(counter) % RANGE;
	uint64_t distance = left > gap ? left - gap : 0;

	emu_retire(distance);
	return distance;
}

TEST(three_wraps_without_a_switch)
{
	uint64_t base;

	open_both(false);
	measure(emu_retire, 0);
	base = exact_count(ours);
	event_reset(ours);
	measure(emu_retire, 3 * RANGE + 12345);
	check_eq(exact_count(ours), base + 3 * RANGE + 12345);
}

TEST(cycles_pass_32_bits)
{
	ours = open_self(OURS, "cycles");
	stock = open_self(STOCK, "cycles");
	measure(emu_stall, 3ULL << 32);
	check(exact_count(ours) > 3ULL << 32);
	check_eq(exact_count(ours), exact_count(stock));
}

static void wrap_then_sleep(int which)
{
	approach_wrap(which, 100);
	spin(50);
	usleep(1);
}

static void wrap_then_exit(int which)
{
	pid_t child = must(fork());

	if (!child) {
		approach_wrap(which, 100);
		spin(50);
		_exit(EXIT_SUCCESS);
	}
	reap(child);
}

/* A late interrupt finds the task in the kernel, switched out, or gone. */
static void try_every_skid(void (*wrap)(int which))
{
	open_both(false);
	for (uint64_t skid = 0; skid < 100000; skid += skid / 4 + 50) {
		for (int which = 0; which < 2; which++) {
			trying("skid %lu, counter %d", skid, which);
			emu_set_skid(skid);
			enable_all();
			wrap(which);
			disable_all();
			spin(skid + 1);
			check_eq(exact_count(ours), exact_count(stock));
		}
	}
	check(exact_count(ours) > 4 * RANGE);
}

TEST(a_wrap_just_before_switch_out)
{
	try_every_skid(wrap_then_sleep);
}

TEST(a_wrap_just_before_exit)
{
	try_every_skid(wrap_then_exit);
}

/* With kernel mode counted, the wrap itself falls inside the system call. */
static void wrap_all_along(void (*call)(void), uint64_t step)
{
	uint64_t length, before, retired, extra;

	open_both(true);
	enable_all();
	length = instructions_in(call, 8);

	for (uint64_t gap = 0; gap < length; gap += step) {
		for (int which = 0; which < 2; which++) {
			before = event_read(ours).count;
			retired = approach_wrap(which, gap);
			call();
			spin(length);
			extra = event_read(ours).count - before - retired;
			if (extra > 5000000)
				fail("a jump of %#lx with the wrap %lu ahead",
				     extra, gap);
		}
	}
	check(exact_count(ours) > 4 * RANGE);
}

static void read_twice(void)
{
	uint64_t first = event_read(ours).count;

	check_range(event_read(ours).count - first, 1, 5000000);
}

TEST(a_wrap_at_each_instruction_of_a_read)
{
	wrap_all_along(read_twice, 1);
}

static void sleep_briefly(void)
{
	usleep(20);
}

TEST(a_wrap_inside_the_switch)
{
	wrap_all_along(sleep_briefly, 29);
}

/* Zen's erratum 1023. The witness could lose its interrupt too, so has no part. */
static void lose_an_interrupt(void (*notice)(void))
{
	uint64_t retired;

	ours = open_self(OURS, "instructions");
	event_enable(ours);
	retired = approach_wrap(0, 1000);
	emu_drop_interrupts(1);
	emu_retire(RANGE / 4);
	if (emu_drop_interrupts(0))
		skip("the counter has 64 bits, and did not overflow");
	notice();
	emu_retire(3 * RANGE);
	event_disable(ours);
	check_range(exact_count(ours) - retired - RANGE / 4 - 3 * RANGE, 0,
		    5000);
}

TEST(a_read_makes_up_for_a_lost_interrupt)
{
	lose_an_interrupt(read_twice);
}

TEST(a_switch_makes_up_for_a_lost_interrupt)
{
	lose_an_interrupt(sleep_briefly);
}

static void wrap_often(void)
{
	emu_retire(3 * RANGE);
}

/* Root's counter keeps running while its task sleeps. */
TEST(wraps_during_other_tasks_are_not_counted)
{
	pid_t other = fork_held(wrap_often);

	open_both(false);
	enable_all();
	release(other);
	reap(other);
	emu_retire(RANGE);
	disable_all();
	check_range(exact_count(ours), RANGE, RANGE + 5000);
	check_eq(exact_count(ours), exact_count(stock));
}
