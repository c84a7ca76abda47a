// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "workloads.h"

#define MAX_EVENTS 400
#define ROUND_TRIPS 2000
#define READS 10000
#define SAMPLES 1000
#define SAMPLE_PERIOD 20000
#define SAMPLE_SIZE 40
#define PAGE 4096
#define BUSY_TURNS 100
#define BUSY_INSTRUCTIONS 200000000

static int fds[MAX_EVENTS], nr_fds;

static struct cost so_far(void)
{
	return (struct cost){ (double)emu_instructions(),
			      (double)emu_register_reads(),
			      (double)emu_register_writes() };
}

/* (@a - @b) / @n */
static struct cost excess(struct cost a, struct cost b, double n)
{
	return (struct cost){ (a.instructions - b.instructions) / n,
			      (a.reads - b.reads) / n,
			      (a.writes - b.writes) / n };
}

/* perf keeps its scheduler hooks on for a second after the last close. */
void settle(void)
{
	sleep_ms(2000);
}

/* No two are alike, so that no driver can skip a write by luck. */
static uint64_t nth_event(int n)
{
	if (ON_ARM)
		return n ? 0x40 + n : EVENT_INSTRUCTIONS;
	return (EVENT_INSTRUCTIONS + n / 256 * 2) | n % 256 << 8;
}

static void open_events(enum pmu pmu, int events)
{
	for (nr_fds = 0; nr_fds < events; nr_fds++) {
		struct perf_event_attr attr = raw_attr(pmu, nth_event(nr_fds));

		attr.disabled = 0;
		fds[nr_fds] = event_open(attr, 0, -1, -1);
	}
	settle();
}

/* A driver that did not count would look cheap. */
static void close_events(void)
{
	if (nr_fds && !event_read(fds[0]).count)
		fail("the first of %d events counted nothing", nr_fds);
	while (nr_fds)
		close(fds[--nr_fds]);
	settle();
}

static void echo(int in, int out)
{
	char byte;

	while (must(read(in, &byte, 1)))
		must(write(out, &byte, 1));
	_exit(0);
}

/* Returns the instructions of the cheapest round trip. */
static uint64_t bounce(int out, int in, int times)
{
	uint64_t fewest = UINT64_MAX;
	char byte = 0;

	while (times--) {
		uint64_t start = emu_instructions(), used;

		must(write(out, &byte, 1));
		must(read(in, &byte, 1));
		used = emu_instructions() - start;
		fewest = used < fewest ? used : fewest;
	}
	return fewest;
}

static struct cost round_trip(enum pmu pmu, int events, uint64_t *fewest)
{
	struct cost start, cost;
	int there[2], back[2];
	pid_t partner;

	must(pipe(there));
	must(pipe(back));
	partner = (pid_t)must(fork());
	if (!partner) {
		close(there[1]);
		echo(there[0], back[1]);
	}

	open_events(pmu, events);
	bounce(there[1], back[0], 10);
	start = so_far();
	*fewest = bounce(there[1], back[0], ROUND_TRIPS);
	cost = excess(so_far(), start, ROUND_TRIPS);
	close_events();

	for (int end = 0; end < 2; end++) {
		close(there[end]);
		close(back[end]);
	}
	reap(partner);
	return cost;
}

uint64_t bare_round_trip(void)
{
	uint64_t fewest;

	round_trip(STOCK, 0, &fewest);
	return fewest;
}

struct cost round_trip_cost(enum pmu pmu, int events)
{
	uint64_t fewest;
	struct cost bare = round_trip(pmu, 0, &fewest);

	return excess(round_trip(pmu, events, &fewest), bare, 1);
}

struct cost read_cost(enum pmu pmu, int events)
{
	struct cost start, cost;

	open_events(pmu, events);
	start = so_far();
	for (int i = 0; i < READS; i++)
		event_read(fds[0]);
	cost = excess(so_far(), start, READS);
	close_events();
	return cost;
}

/* Nothing but a rotation writes a register while this thread computes. */
static struct cost compute(int *rotations)
{
	int steps = BUSY_INSTRUCTIONS / (BUSY_TURNS * STRAIGHT_INSTRUCTIONS);
	uint64_t last = emu_register_writes();
	struct cost start = so_far();

	*rotations = 0;
	while (steps--) {
		uint64_t writes = emu_register_writes();

		*rotations += writes != last;
		last = writes;
		straight(BUSY_TURNS);
	}
	return excess(so_far(), start, 1);
}

struct cost rotation_cost(enum pmu pmu, int events)
{
	static struct cost bare;
	struct cost cost;
	int rotations;

	if (!bare.instructions)
		bare = compute(&rotations);
	open_events(pmu, events);
	cost = compute(&rotations);
	close_events();
	if (!rotations)
		fail("%d events did not rotate", events);
	return excess(cost, bare, rotations);
}

static struct cost run_periods(void)
{
	struct cost start = so_far();

	straight((uint64_t)SAMPLES * SAMPLE_PERIOD / STRAIGHT_INSTRUCTIONS);
	return excess(so_far(), start, 1);
}

struct cost sample_cost(enum pmu pmu, int events)
{
	struct perf_event_attr attr = raw_attr(pmu, EVENT_INSTRUCTIONS);
	struct cost bare = run_periods(), cost;
	size_t size = (1 + 16UL) * PAGE;
	struct perf_event_mmap_page *ring;

	attr.sample_period = SAMPLE_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			   PERF_SAMPLE_PERIOD;
	fds[nr_fds++] = event_open(attr, 0, -1, -1);
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
	if (ring == MAP_FAILED)
		fail("cannot map the samples: %s", strerror(errno));
	settle();

	event_enable(fds[0]);
	cost = run_periods();
	event_disable(fds[0]);
	if (ring->data_head != (uint64_t)SAMPLES * SAMPLE_SIZE)
		fail("%llu samples arrived, not %d",
		     ring->data_head / SAMPLE_SIZE, SAMPLES);
	munmap(ring, size);
	close_events();
	return excess(cost, bare, SAMPLES);
}
