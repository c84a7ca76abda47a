// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/syscall.h>

#include "stress.h"
#include "witness.h"

#define ROTATED 7 /* more than any CPU has counters */
#define PERIOD 500009
#define RING_SIZE 4096
#define STREAM 1

enum proof {
	PINNED_EXACT,
	ROTATED_EXACT,
	SAMPLED,
	NR_PROOFS,
};

static struct board {
	_Atomic long proofs[MAX_CPUS][NR_PROOFS];
	_Atomic long exact;
	_Atomic int wanted_cpu;
	_Atomic bool stop;
} * board;

struct stretch {
	uint64_t turns;
	unsigned long second_cpu_mask;
	struct reading before, after;
	long size_before, size_after;
};

struct sampler {
	int fd;
	struct perf_event_mmap_page *page;
	uint64_t samples;
	bool gaps;
};

static uint64_t overhead;
static pid_t witness;

/* Unlike libc's, it takes as many instructions when it fails. */
static inline long bare_syscall(long number, long a, long b, long c)
{
#ifdef __aarch64__
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2)
			 : "memory");
	return x0;
#else
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c)
			 : "rcx", "r11", "memory");
	return number;
#endif
}

static inline bool move_to(const unsigned long *mask)
{
	return !bare_syscall(SYS_sched_setaffinity, 0, sizeof(*mask),
			     (long)mask);
}

/* Returns false if the event was in the error state at either end. */
static __attribute__((noipa)) bool run_stretch(int fd, struct stretch *s)
{
	s->size_before = bare_syscall(SYS_read, fd, (long)&s->before,
				      sizeof(s->before));
	spin(s->turns);
	move_to(&s->second_cpu_mask);
	spin(s->turns);
	s->size_after = bare_syscall(SYS_read, fd, (long)&s->after,
				     sizeof(s->after));
	return s->size_before > 0 && s->size_after > 0;
}

/* The kernel's own PMU says what a stretch takes besides its turns. */
static void measure_overhead(void)
{
	struct stretch s = { .turns = 1, .second_cpu_mask = -1UL };
	int fd = open_self(STOCK, "instructions");

	event_enable(fd);
	check(run_stretch(fd, &s));
	check_eq(s.after.running, s.after.enabled);
	overhead = s.after.count - s.before.count - 2 * SPIN_INSTRUCTIONS;
	check_range(overhead, 1, 100);
	close(fd);
}

/* Returns whether the stretch was wholly on a counter. */
static bool check_stretch(int fd, int second_cpu)
{
	struct stretch s = {
		.turns = up_to_bits(18),
		.second_cpu_mask = 1UL << second_cpu,
	};
	int64_t length = 2 * s.turns * SPIN_INSTRUCTIONS + overhead;
	int64_t counted, running;

	if (!run_stretch(fd, &s)) {
		event_enable(fd);
		return false;
	}
	counted = s.after.count - s.before.count;
	running = s.after.running - s.before.running;
	check_range(counted, 0, length);
	/* A switch can fall between the core's fetches of the two times. */
	if (s.after.running > s.after.enabled) {
		struct reading again = event_read(fd);

		note("the witness had a torn reading");
		check_range(again.running, s.after.running, again.enabled);
		return false;
	}
	check(s.after.running >= s.before.running);
	if (running != (int64_t)(s.after.enabled - s.before.enabled))
		return false;
	check_eq(counted, length);
	board->exact++;
	return true;
}

static void drain(struct sampler *sampler)
{
	struct perf_event_mmap_page *page = sampler->page;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const char *ring = (char *)page + page->data_offset;

	for (uint64_t tail = page->data_tail; tail < head;) {
		const struct perf_event_header *header =
			(void *)(ring + tail % RING_SIZE);
		const uint32_t *cpu =
			(void *)(ring + (tail + sizeof(*header)) % RING_SIZE);

		if (header->type == PERF_RECORD_SAMPLE) {
			check_range(*cpu, 0, MAX_CPUS - 1);
			board->proofs[*cpu][SAMPLED]++;
			sampler->samples++;
		} else {
			sampler->gaps = true;
		}
		tail += header->size;
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static void check_samples(struct sampler *sampler)
{
	int64_t periods;

	event_disable(sampler->fd);
	drain(sampler);
	periods = event_read(sampler->fd).count / PERIOD;
	check_range(sampler->samples, sampler->gaps ? 0 : periods - 1, periods);
}

/* The parameters, or others' pairs, may leave us no counter for a while. */
static int open_patiently(struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 0;
	while ((fd = try_open(attr, 0, -1, -1)) == -EBUSY || fd == -EINVAL) {
		if (board->stop)
			_exit(EXIT_SUCCESS);
		sleep_ms(10);
	}
	if (fd < 0)
		fail("cannot open: %s", strerror(-fd));
	return fd;
}

static struct sampler open_sampler(struct perf_event_attr attr)
{
	struct sampler sampler = {};

	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_CPU;
	sampler.fd = open_patiently(attr);
	sampler.page = mmap(NULL, getpagesize() + RING_SIZE,
			    PROT_READ | PROT_WRITE, MAP_SHARED, sampler.fd, 0);
	check(sampler.page != MAP_FAILED);
	return sampler;
}

static void run_witness(void)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	struct sampler sampler = open_sampler(attr);
	int cpus = nr_cpus(), rotated[ROTATED], pinned;

	for (int i = 0; i < ROTATED; i++)
		rotated[i] = open_patiently(attr);
	attr.pinned = 1;
	pinned = open_patiently(attr);

	for (long round = 0; !board->stop; round++) {
		int wanted = board->wanted_cpu, first, second;
		unsigned long mask;
		bool stays;

		reseed(STREAM, round);
		at_round("witness's stretch", round);
		first = wanted < 0 ? (int)below(cpus) : wanted;
		second = wanted < 0 ? (int)below(cpus) : wanted;
		mask = 1UL << first;
		stays = move_to(&mask) && first == second;

		if (round % 4 == 0 && check_stretch(pinned, second))
			board->proofs[first][PINNED_EXACT] += stays;
		if (round % 4 != 0 && check_stretch(pick(rotated), second))
			board->proofs[first][ROTATED_EXACT] += stays;
		drain(&sampler);
		if (wanted < 0)
			usleep(up_to_bits(16));
	}
	check_samples(&sampler);
}

void start_witness(void)
{
	if (!board) {
		board = shared_memory(sizeof(*board));
		measure_overhead();
	}
	board->stop = false;
	board->wanted_cpu = -1;
	witness = must(fork());
	if (!witness) {
		run_witness();
		_exit(EXIT_SUCCESS);
	}
}

void stop_witness(void)
{
	board->stop = true;
	reap(witness);
}

void await_witness(int cpu)
{
	_Atomic long *proofs = board->proofs[cpu];

	for (int i = 0; i < NR_PROOFS; i++)
		proofs[i] = 0;
	board->wanted_cpu = cpu;
	await(proofs[PINNED_EXACT]);
	await(proofs[ROTATED_EXACT]);
	await(proofs[SAMPLED]);
	board->wanted_cpu = -1;
}

long exact_stretches(void)
{
	return board->exact;
}
