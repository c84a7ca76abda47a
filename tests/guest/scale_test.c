// SPDX-License-Identifier: GPL-2.0-only
// guest: arm64 icount
// guest-all: amd64 icount
// timeout: 900
/* A thread with inherited events costs the same among 1,000 as among 10,000. */
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

#include "lib/guest.h"

#define FEW 1000
#define MANY 10000
#define EVENTS 4
#define COUNTERS 2 /* so they rotate */
#define STACK_SIZE 512
#define TOLERANCE_PERCENT 10
#define MAX_EVENT_BYTES 511

#define THREAD_FLAGS \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

enum cost {
	CREATE,
	SWITCH,
	READ,
	EXIT,
	MEMORY,
	NR_COSTS
};

static const char *const cost_names[] = {
	[CREATE] = "instructions to create", [SWITCH] = "instructions to run",
	[READ] = "instructions to read",     [EXIT] = "instructions to exit",
	[MEMORY] = "bytes of slab",
};

static char stacks[MANY][STACK_SIZE] __attribute__((aligned(16)));
static _Atomic int lap, arrived;

static void wake_one(void)
{
	syscall(SYS_futex, &lap, FUTEX_WAKE_PRIVATE, 1);
}

/* Each wakes the next: a long run queue would make the scheduler dearer. */
static int run_thread(void *unused)
{
	(void)unused;
	for (int done = 0; done < 2; done++) {
		arrived++;
		while (lap == done)
			syscall(SYS_futex, &lap, FUTEX_WAIT_PRIVATE, done,
				NULL);
		wake_one();
	}
	return 0;
}

static long field(const char *path, const char *name)
{
	const char *line = strstr(read_text(path), name);

	if (!line)
		fail("%s has no %s", path, name);
	return strtol(line + strlen(name), NULL, 10);
}

static long slab_bytes(void)
{
	return field("/proc/meminfo", "\nSlab:") * 1024;
}

static long instructions_since_last_call(void)
{
	static uint64_t last;
	uint64_t before = last;

	last = emu_instructions();
	return last - before;
}

static void measure_costs(int threads, const int *fds, long *costs)
{
	long slab = slab_bytes();

	lap = arrived = 0;
	instructions_since_last_call();
	for (int i = 0; i < threads; i++) {
		must(clone(run_thread, stacks[i] + STACK_SIZE, THREAD_FLAGS,
			   NULL));
		while (arrived == i)
			sched_yield();
	}
	costs[CREATE] = instructions_since_last_call();

	lap++;
	wake_one();
	wait_until(arrived == 2 * threads);
	costs[SWITCH] = instructions_since_last_call();

	for (int i = 0; i < EVENTS; i++)
		check(event_read(fds[i]).count > 0);
	costs[READ] = instructions_since_last_call();
	costs[MEMORY] = slab_bytes() - slab;

	lap++;
	wake_one();
	wait_until(field("/proc/self/status", "Threads:") == 1);
	/* Much is freed after a grace period. */
	sleep_ms(200);
	costs[EXIT] = instructions_since_last_call();

	for (int i = 0; i < NR_COSTS; i++)
		costs[i] /= threads;
}

TEST(threads_cost_the_same_however_many)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");
	long few[NR_COSTS], many[NR_COSTS];
	int fds[EVENTS];

	set_parameter("max_counters", "%d", COUNTERS);
	tweak(SYSCTL "threads-max", "%d", 2 * MANY);
	attr.disabled = 0;
	attr.inherit = 1;
	for (int i = 0; i < EVENTS; i++)
		fds[i] = event_open(attr, 0, -1, -1);
	/* Binds the symbol here, and not on a thread's tiny stack. */
	wake_one();

	measure_costs(FEW, fds, few);
	measure_costs(MANY, fds, many);
	for (int i = 0; i < NR_COSTS; i++)
		note("%s, per thread: %ld of %d, %ld of %d", cost_names[i],
		     few[i], FEW, many[i], MANY);
	for (int i = 0; i < NR_COSTS; i++) {
		trying("%s", cost_names[i]);
		check_range(many[i], 1,
			    few[i] + few[i] * TOLERANCE_PERCENT / 100);
	}
}

TEST(an_event_is_small)
{
	check_range(read_number("/sys/kernel/slab/custom_pmu_event/object_size"),
		    1, MAX_EVENT_BYTES);
}
