// SPDX-License-Identifier: GPL-2.0-only
// The kernel's own driver samples exactly on the emulated PMU, and the faults
// that other tests inject do happen.
// guest: icount
// guest: cpus=2
// guest-all: arm64 cpu=cortex-a53|max icount
// guest-all: amd64 cpu=EPYC-Rome|EPYC-Genoa|EPYC,perfctr-core=off icount
// module: none
#include <sys/mman.h>

#include "lib/guest.h"

#define PAGE 4096
#define RING_PAGES 16
#define PERIOD (100ULL * STRAIGHT_INSTRUCTIONS)
#define SAMPLES 200

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	struct reading reading;
};

static struct perf_event_mmap_page *ring;
static const struct sample *samples;

static int open_sampler(uint64_t event, uint64_t period)
{
	struct perf_event_attr attr = raw_attr(STOCK, event);
	int fd;

	pin(0);
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ;
	fd = event_open(attr, 0, -1, -1);
	ring = mmap(NULL, (size_t)(1 + RING_PAGES) * PAGE,
		    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	check(ring != MAP_FAILED);
	samples = (void *)((char *)ring + PAGE);
	return fd;
}

static uint64_t nr_samples(void)
{
	uint64_t n = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) /
		     sizeof(*samples);

	for (uint64_t i = 0; i < n; i++)
		check_eq(samples[i].header.type, PERF_RECORD_SAMPLE);
	return n;
}

static void run_straight(uint64_t instructions)
{
	straight(instructions / STRAIGHT_INSTRUCTIONS);
}

/* The period is a whole number of turns, so the address never varies. */
TEST(an_overflow_interrupts_at_its_instruction)
{
	open_sampler(EVENT_INSTRUCTIONS, PERIOD);
	measure(run_straight, SAMPLES * PERIOD + PERIOD / 2);
	check_eq(nr_samples(), SAMPLES);
	for (int i = 0; i < SAMPLES; i++) {
		check_eq(samples[i].ip, samples[0].ip);
		check_eq(samples[i].reading.count, (i + 1) * PERIOD);
	}
}

#ifdef __x86_64__

TEST(an_interrupt_is_a_branch_of_the_code_that_it_stops)
{
	uint64_t turns = SAMPLES * PERIOD / STRAIGHT_INSTRUCTIONS;
	int branches = open_self(STOCK, "branches");

	open_sampler(EVENT_INSTRUCTIONS, PERIOD);
	measure(run_straight, SAMPLES * PERIOD);
	check_range(exact_count(branches) - turns, SAMPLES, SAMPLES * 3 / 2);
}

#endif

static void call_kernel(uint64_t times)
{
	while (times--)
		getppid();
}

TEST(a_filtered_counter_overflows_on_time)
{
	int fd = open_sampler(EVENT_INSTRUCTIONS, 997);

	measure(call_kernel, 20000);
	check(nr_samples() > 100);
	check_near(nr_samples(), exact_count(fd) / 997, 1);
	for (int i = 0; i < 100; i++)
		check_eq(samples[i].reading.count, (i + 1) * 997L);
}

TEST(skipped_instructions_interrupt_too)
{
	open_sampler(EVENT_INSTRUCTIONS, 1000000000);
	measure(emu_retire, SAMPLES * 1000000000ULL);
	check_eq(nr_samples(), SAMPLES);
}

/* Where the sample falls in a row of no-ops, counted from the row's start. */
static int64_t sampled_nop(int counter, uint64_t delay)
{
	uint64_t before = nr_samples(), start;

	emu_overflow_in(counter, delay);
#ifdef __aarch64__
	__asm__ volatile("adr %0, 1f; 1: .rept 100; nop; .endr" : "=r"(start));
#else
	__asm__ volatile("lea 1f(%%rip), %0; 1: .rept 100; nop; .endr"
			 : "=r"(start));
#endif
	check_eq(nr_samples(), before + 1);
	return (int64_t)(samples[before].ip - start) / (ON_ARM ? 4 : 1);
}

/* The timer's instructions, or another task's, may use up the delay. */
static int64_t latest_nop(int counter, uint64_t delay)
{
	int64_t latest = -1;

	for (int i = 0; i < 5; i++) {
		int64_t nop = sampled_nop(counter, delay);

		if (nop > latest && nop < 100)
			latest = nop;
	}
	return latest;
}

/* Branch misses never happen. */
static int open_silent_counter(void)
{
	unsigned int event = ON_ARM ? 0x22 : 0xc3;

	event_enable(open_sampler(event, 1000));
	check(emu_find_counter(event) >= 0);
	return emu_find_counter(event);
}

TEST(an_injected_overflow_and_its_skid_are_exact)
{
	int counter = open_silent_counter();
	int64_t first = latest_nop(counter, 20);

	check_range(first, 10, 19);
	check_eq(latest_nop(counter, 21), first + 1);
	emu_set_skid(30);
	check_eq(latest_nop(counter, 20), first + 30);
}

TEST(an_interrupt_can_be_dropped)
{
	int counter = open_silent_counter();
	uint64_t interrupts = emu_interrupts();

	emu_drop_interrupts(3);
	emu_overflow_in(counter, 0);
	check_eq(emu_drop_interrupts(0), 2);
	check_eq(emu_interrupts(), interrupts);
	check_eq(nr_samples(), 0);

	emu_overflow_in(counter, 0);
	check_eq(emu_interrupts(), interrupts + 1);
	check_eq(nr_samples(), 1);
}

TEST(frozen_counters_count_nothing)
{
	int fd = open_self(STOCK, "instructions");

	emu_freeze_counters(true);
	measure(run_straight, PERIOD);
	check_eq(exact_count(fd), 0);
	emu_freeze_counters(false);
	measure(run_straight, PERIOD);
	check_range(exact_count(fd), PERIOD, 2 * PERIOD);
}

TEST(register_accesses_are_counted)
{
	int fd = open_self(STOCK, "instructions");
	uint64_t reads, writes;

	pin(0);
	writes = emu_register_writes();
	event_enable(fd);
	check(emu_register_writes() > writes);

	reads = emu_register_reads();
	writes = emu_register_writes();
	for (int i = 0; i < 1000; i++)
		event_read(fd);
	/* A context switch may add a few. */
	check_range(emu_register_reads() - reads, 1000, 1200);
	check_range(emu_register_writes() - writes, 0, 200);
}
