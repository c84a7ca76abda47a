// SPDX-License-Identifier: GPL-2.0-only
// With bursts=on, the kernel's own driver sees the misses that a program earns.
// guest: arm64 cpu=neoverse-n1,bursts=on icount
// guest-all: amd64 cpu=EPYC,bursts=on icount
// module: none
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/guest.h"

#define TURNS 20000
#define PERIOD 2000UL
#define LINE 64
#define PAGE 4096
#define KIB 1024L

/* On AMD, the unit mask is the second byte. */
#define MISPREDICTS (ON_ARM ? 0x10 : 0x00c3)
#define ACCESSES (ON_ARM ? 0x04 : 0x0040)
#define L1D_MISSES (ON_ARM ? 0x03 : 0xc860)
#define L1I_MISSES (ON_ARM ? 0x01 : 0x1060)
#define L2_MISSES (ON_ARM ? 0x17 : 0x0964)
#define DTLB_MISSES (ON_ARM ? 0x05 : 0xff45)
#define DTLB_WALKS (ON_ARM ? 0x34 : 0xf045)
#define ITLB_WALKS (ON_ARM ? 0x35 : 0x0785)
#define FRONTEND_STALLS (ON_ARM ? 0x23 : 0x0287)
#define BACKEND_STALLS (ON_ARM ? 0x24 : 0x0187)
#define ARM_EXCEPTIONS 0x09

/* The misses that ticks and the start of counting may add. */
#define FEW (TURNS / 50)

/* The events in user mode of a second round, after the first has warmed up. */
static uint64_t count(uint64_t event, void (*work)(uint64_t), uint64_t amount)
{
	int fd = event_open(raw_attr(STOCK, event), 0, -1, -1);
	uint64_t events;

	measure(work, amount);
	event_reset(fd);
	measure(work, amount);
	events = exact_count(fd);
	close(fd);
	return events;
}

/* Bit 0 of these numbers alternates, and bit 63 is as a coin. */
static bool next_bit(uint64_t bit)
{
	static uint64_t state;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> bit & 1;
}

static void branch_on(uint64_t bit)
{
	for (int i = 0; i < TURNS; i++)
		if (next_bit(bit))
			__asm__ volatile("nop");
}

TEST(only_a_random_branch_is_mispredicted)
{
	check_near(count(MISPREDICTS, branch_on, 63), TURNS / 2, FEW);
	check_range(count(MISPREDICTS, branch_on, 0), 0, FEW);
}

static __attribute__((noipa)) void left(void)
{
}

static __attribute__((noipa)) void right(void)
{
}

static void call_on(uint64_t bit)
{
	static void (*volatile functions[])(void) = { left, right };

	for (int i = 0; i < TURNS; i++)
		functions[next_bit(bit)]();
}

TEST(only_a_random_call_is_mispredicted)
{
	check_near(count(MISPREDICTS, call_on, 63), TURNS / 2, FEW);
	check_range(count(MISPREDICTS, call_on, 0), 0, FEW);
}

static const volatile char *array;
static size_t stride;

/* With @flags MAP_PRIVATE, all of it is one page of zeroes to the caches. */
static void make_array(size_t size, int flags, size_t step)
{
	void *memory = mmap(NULL, size, PROT_READ, flags | MAP_ANONYMOUS, -1,
			    0);

	check(memory != MAP_FAILED);
	must(madvise(memory, size, MADV_NOHUGEPAGE));
	array = memory;
	stride = step;
}

/* Loads TURNS times from the first @size bytes, which is a power of two. */
static void walk(uint64_t size)
{
	static size_t next;
	const volatile char *bytes = array;
	size_t at = next, step = stride;

	for (int i = 0; i < TURNS; i++, at += step)
		(void)bytes[at & (size - 1)];
	next = at;
}

static void load(uint64_t times)
{
	const volatile char *byte = "";

	while (times--)
		(void)*byte;
}

TEST(each_load_is_an_access)
{
	check_eq(count(ACCESSES, load, 3000) - count(ACCESSES, load, 1000),
		 2000);
}

TEST(an_array_misses_the_caches_that_are_too_small)
{
	make_array(2048 * KIB, MAP_SHARED | MAP_POPULATE, LINE);
	check_range(count(L1D_MISSES, walk, 8 * KIB), 0, FEW);
	check_near(count(L1D_MISSES, walk, 128 * KIB), TURNS, FEW);
	/* Some of its pages may happen to share the sets of the L2. */
	check_range(count(L2_MISSES, walk, 128 * KIB), 0, TURNS / 2);
	check_near(count(L2_MISSES, walk, 2048 * KIB), TURNS, FEW);
}

TEST(pages_miss_the_tlbs_that_are_too_small)
{
	make_array(2048L * PAGE, MAP_PRIVATE, PAGE);
	check_range(count(DTLB_MISSES, walk, 16L * PAGE), 0, FEW);
	check_near(count(DTLB_MISSES, walk, 256L * PAGE), TURNS, FEW);
	check_range(count(DTLB_WALKS, walk, 256L * PAGE), 0, FEW);
	check_near(count(DTLB_WALKS, walk, 2048L * PAGE), TURNS, FEW);
}

#define LONG_CODE_LINES 2048

static void long_code(uint64_t turns)
{
	while (turns--)
		__asm__ volatile(".rept %c0; nop; .endr"
				 :
				 : "i"(LONG_CODE_LINES * LINE /
				       (ON_ARM ? 4 : 1)));
}

TEST(long_code_misses_the_instruction_cache)
{
	check_near(count(L1I_MISSES, long_code, 10), 10 * LONG_CODE_LINES, FEW);
	check_range(count(L1I_MISSES, straight, TURNS), 0, FEW);
}

static void run_children(uint64_t children)
{
	while (children--) {
		pid_t child = (pid_t)must(fork());

		if (!child)
			_exit(0);
		reap(child);
	}
}

TEST(another_process_empties_the_tlbs)
{
	check(count(ITLB_WALKS, run_children, 10) >= 10);
	check_eq(count(ITLB_WALKS, spin, 10), 0);
}

static void miss_and_mispredict(uint64_t size)
{
	walk(size);
	branch_on(63);
}

TEST(cycles_are_instructions_and_stalls_and_take_time)
{
	const uint64_t events[] = { EVENT_CYCLES, EVENT_INSTRUCTIONS,
				    FRONTEND_STALLS, BACKEND_STALLS };
	uint64_t counts[4], time;
	int fds[4];

	make_array(128 * KIB, MAP_SHARED, LINE);
	walk(128 * KIB);
	for (int i = 0; i < 4; i++)
		fds[i] = event_open(raw_attr(STOCK, events[i]), 0, -1, -1);
	sleep_ms(1); /* to begin between two ticks */
	enable_all();
	time = now_ns();
	miss_and_mispredict(128 * KIB);
	time = now_ns() - time;
	disable_all();
	for (int i = 0; i < 4; i++)
		counts[i] = exact_count(fds[i]);

	check_eq(counts[0], counts[1] + counts[2] + counts[3]);
	check(counts[2] > TURNS && counts[3] > TURNS);
	check_near(time, counts[0], counts[0] / 10);
}

TEST(every_period_of_misses_interrupts)
{
	const uint64_t events[] = { MISPREDICTS, L1D_MISSES, BACKEND_STALLS };

	make_array(128 * KIB, MAP_SHARED, LINE);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct perf_event_attr attr = raw_attr(STOCK, events[i]);
		uint64_t before = emu_interrupts();
		int fd;

		attr.sample_period = PERIOD;
		fd = event_open(attr, 0, -1, -1);
		measure(miss_and_mispredict, 128 * KIB);
		check(exact_count(fd) > 4 * PERIOD);
		check_near(emu_interrupts() - before, exact_count(fd) / PERIOD,
			   1);
		close(fd);
	}
}

/* Only Arm starts a group's counters at one instant in the kernel. */
#ifdef __aarch64__

static void call_the_kernel(uint64_t calls)
{
	while (calls--)
		syscall(SYS_getppid);
}

TEST(a_system_call_is_an_exception_from_user_mode)
{
	check_near(count(ARM_EXCEPTIONS, call_the_kernel, 1000), 1000, 5);
}

TEST(user_and_kernel_add_up_on_any_counter)
{
	const uint64_t events[] = { MISPREDICTS, L1D_MISSES, L1I_MISSES,
				    DTLB_WALKS, EVENT_CYCLES };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct perf_event_attr attr = raw_attr(STOCK, events[i]);
		int user, kernel, both;

		user = event_open(attr, 0, -1, -1);
		attr.exclude_kernel = 0;
		both = event_open(attr, 0, -1, user);
		attr.exclude_user = 1;
		kernel = event_open(attr, 0, -1, user);
		event_enable(user);
		run_children(2);
		event_disable(user);

		check(exact_count(user) > 0 && exact_count(kernel) > 0);
		check_eq(exact_count(user) + exact_count(kernel),
			 exact_count(both));
		close(kernel);
		close(both);
		close(user);
	}
}

#endif
