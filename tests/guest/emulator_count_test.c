// SPDX-License-Identifier: GPL-2.0-only
// The kernel's own driver counts exactly on the emulated PMU.
// guest: icount
// guest: cpus=2
// guest-all: arm64 cpu=cortex-a53|cortex-a57|cortex-a72|max icount
// guest-all: amd64 cpu=EPYC-Rome|EPYC-Milan|EPYC-Genoa|Dhyana icount
// guest-all: amd64 cpu=EPYC,perfctr-core=off icount
// module: none
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/guest.h"

#define TURNS 100000
#define PAGE 4096
#define EVENT_TAKEN (ON_ARM ? 0x0c : 0xc4)
#define EVENT_FAR 0xc6

/* What @amount more of @work adds to a count; the overhead cancels out. */
static uint64_t added_by(struct perf_event_attr attr, void (*work)(uint64_t),
			 uint64_t amount)
{
	int fd = event_open(attr, 0, -1, -1);
	uint64_t count[3];

	/* The first round binds library calls. */
	for (int i = 0; i < 3; i++) {
		event_reset(fd);
		measure(work, i < 2 ? amount : 2 * amount);
		count[i] = exact_count(fd);
	}
	close(fd);
	return count[2] - count[1];
}

static uint64_t user_events(uint64_t event, void (*work)(uint64_t),
			    uint64_t amount)
{
	return added_by(raw_attr(STOCK, event), work, amount);
}

/* The same without AMD's far transfers, since interrupts come when they will. */
static uint64_t near_branches(uint64_t event, void (*work)(uint64_t),
			      uint64_t amount)
{
	uint64_t far, all;
	int fds[2];

	if (ON_ARM)
		return user_events(event, work, amount);
	fds[0] = event_open(raw_attr(STOCK, event), 0, -1, -1);
	fds[1] = event_open(raw_attr(STOCK, EVENT_FAR), 0, -1, -1);
	measure(work, amount);
	event_reset(fds[0]);
	event_reset(fds[1]);
	measure(work, amount);
	all = exact_count(fds[0]);
	far = exact_count(fds[1]);
	measure(work, 2 * amount);
	all = exact_count(fds[0]) - 2 * all;
	far = exact_count(fds[1]) - 2 * far;
	close(fds[0]);
	close(fds[1]);
	return all - far;
}

static void run_branchy(uint64_t turns)
{
	branchy(turns);
}

TEST(instructions_and_cycles)
{
	check_eq(user_events(EVENT_INSTRUCTIONS, run_branchy, TURNS),
		 TURNS * BRANCHY_INSTRUCTIONS);
	check_eq(user_events(EVENT_CYCLES, run_branchy, TURNS),
		 TURNS * BRANCHY_INSTRUCTIONS);
}

static void check_branch_event(uint64_t event, const char *arm_name,
			       bool present, int per_turn)
{
	char pattern[128];
	glob_t found;

	check_eq(near_branches(event, run_branchy, TURNS),
		 present ? TURNS * per_turn : 0);
	if (!ON_ARM)
		return;
	snprintf(pattern, sizeof(pattern),
		 "/sys/bus/event_source/devices/armv8*/events/%s", arm_name);
	check_eq(glob(pattern, 0, NULL, &found), present ? 0 : GLOB_NOMATCH);
}

TEST(branch_events_are_those_of_the_real_core)
{
	bool both = !ON_ARM || cpu_is("max");

	check_branch_event(EVENT_BRANCHES, "br_retired",
			   both || cpu_is("neoverse-n1"), BRANCHY_BRANCHES);
	check_branch_event(EVENT_TAKEN, "pc_write_retired",
			   both || cpu_is("cortex-a53"), BRANCHY_TAKEN);
}

/* A turn: two instructions, one of which enters the kernel, and the loop's. */
static void call_kernel(uint64_t turns)
{
#ifdef __aarch64__
	__asm__ volatile("1: mov x8, %1; svc #0; subs %0, %0, #1; b.ne 1b"
			 : "+r"(turns)
			 : "i"(SYS_getpid)
			 : "x0", "x8", "cc");
#else
	__asm__ volatile("1: mov %1, %%eax; syscall; dec %0; jnz 1b"
			 : "+r"(turns)
			 : "i"(SYS_getpid)
			 : "rax", "rcx", "r11", "cc");
#endif
}

TEST(a_system_call_is_one_user_instruction)
{
	check_eq(user_events(EVENT_INSTRUCTIONS, call_kernel, 1000), 4000);
}

/* A turn: a store that faults, an addition, and the loop's two. */
static void touch_new_pages(uint64_t pages)
{
	char *next = mmap(NULL, pages * PAGE, PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

#ifdef __aarch64__
	__asm__ volatile("1: str xzr, [%1]; add %1, %1, #4096\n"
			 "subs %0, %0, #1; b.ne 1b"
			 : "+r"(pages), "+r"(next)
			 :
			 : "cc", "memory");
#else
	__asm__ volatile("1: movb $0, (%1); add $4096, %1; dec %0; jnz 1b"
			 : "+r"(pages), "+r"(next)
			 :
			 : "cc", "memory");
#endif
}

TEST(an_instruction_that_faults_counts_once)
{
	check_eq(user_events(EVENT_INSTRUCTIONS, touch_new_pages, 100), 400);
}

TEST(user_and_kernel_add_up)
{
	struct perf_event_attr attr = event_attr(STOCK, "instructions");
	int user = event_open(attr, 0, -1, -1), kernel, both;

	attr.exclude_kernel = 0;
	both = event_open(attr, 0, -1, user);
	attr.exclude_user = 1;
	kernel = event_open(attr, 0, -1, user);
	event_enable(user);
	call_kernel(10000);
	event_disable(user);

	check_range(exact_count(user), 40000, 41000);
	check(exact_count(kernel) > 500000);
	/* Before PerfMonV2, AMD's counters start and stop one by one. */
	check_near(exact_count(user) + exact_count(kernel), exact_count(both),
		   ON_ARM ? 0 : exact_count(both) / 100);
}

static void spin_on_cpu_1(void)
{
	pin(1);
	for (;;)
		straight(TURNS);
}

TEST(a_busy_neighbour_adds_nothing)
{
	pid_t neighbour;

	need_cpus(2);
	pin(0);
	neighbour = fork_held(spin_on_cpu_1);
	release(neighbour);
	check_eq(user_events(EVENT_INSTRUCTIONS, run_branchy, 100 * TURNS),
		 100 * TURNS * BRANCHY_INSTRUCTIONS);
	kill(neighbour, SIGKILL);
	waitpid(neighbour, NULL, 0);
}

TEST(counts_pass_the_width_of_a_counter)
{
	uint64_t many = 3ULL << (ON_ARM ? 32 : 48);

	check_eq(user_events(EVENT_INSTRUCTIONS, emu_retire, many), many);
	check_eq(user_events(EVENT_CYCLES, emu_retire, many), 0);
	check_eq(user_events(EVENT_CYCLES, emu_stall, 1ULL << 32), 1ULL << 32);
	check_eq(user_events(EVENT_INSTRUCTIONS, emu_stall, TURNS), 0);
}

#ifdef __aarch64__

/* Two chained counters, or one of 64 bits from PMUv3p5 on. */
TEST(a_long_event_does_not_interrupt_at_32_bits)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_INSTRUCTIONS);
	uint64_t interrupts;

	pin(0);
	interrupts = emu_interrupts();
	attr.config1 = 1;
	check_eq(added_by(attr, emu_retire, 5ULL << 32), 5ULL << 32);
	check_eq(emu_interrupts(), interrupts);
}

#else

static void fill(uint64_t bytes)
{
	static char buffer[2 * TURNS];
	char *next = buffer;

	__asm__ volatile("rep stosb"
			 : "+c"(bytes), "+D"(next)
			 : "a"(0)
			 : "memory");
}

TEST(a_repeated_instruction_retires_once)
{
	check_eq(user_events(EVENT_INSTRUCTIONS, fill, TURNS), 0);
	check_eq(user_events(EVENT_CYCLES, fill, TURNS), TURNS);
}

/* The margins are for the timer's interrupts. */
TEST(system_calls_and_faults_are_taken_branches)
{
	struct perf_event_attr returns = raw_attr(STOCK, EVENT_FAR);

	check_near(user_events(EVENT_FAR, call_kernel, 1000), 1000, 50);
	check_eq(near_branches(EVENT_BRANCHES, call_kernel, 1000), 1000);
	check_eq(near_branches(EVENT_TAKEN, call_kernel, 1000), 1000);

	must(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	check_near(user_events(EVENT_FAR, touch_new_pages, 200), 200, 50);
	check_eq(near_branches(EVENT_BRANCHES, touch_new_pages, 200), 200);

	returns.exclude_user = 1;
	returns.exclude_kernel = 0;
	check_near(added_by(returns, call_kernel, 1000), 1000, 100);
}

TEST(a_threshold_counts_cycles)
{
	uint64_t cmask_1 = 1 << 24, inv = 1 << 23;

	check_eq(near_branches(EVENT_BRANCHES | cmask_1, run_branchy, TURNS),
		 TURNS * BRANCHY_BRANCHES);
	check_eq(user_events(EVENT_BRANCHES | 2 * cmask_1, run_branchy, TURNS),
		 0);
	check_eq(user_events(EVENT_BRANCHES | cmask_1 | inv, run_branchy,
			     TURNS),
		 TURNS * (BRANCHY_INSTRUCTIONS - BRANCHY_BRANCHES));
}

/* A turn: 16 single-precision fused operations and one double addition. */
static void calculate(uint64_t turns)
{
	__asm__ volatile("1: vfmadd231ps %%ymm0, %%ymm0, %%ymm0\n"
			 "vaddsd %%xmm1, %%xmm1, %%xmm1; dec %0; jnz 1b"
			 : "+r"(turns)
			 :
			 : "xmm0", "xmm1", "cc");
}

TEST(flops_need_a_pair)
{
	bool paired = !cpu_is("EPYC,perfctr-core=off");
	bool zen1 = !paired || cpu_is("EPYC") || cpu_is("Dhyana");

	check_eq(user_events(0xff03, calculate, 1000), paired ? 17000 : 16000);
	check_eq(user_events(0x0103, calculate, 1000), zen1 ? 0 : 1000);
	check_eq(user_events(0x1003, calculate, 1000), zen1 ? 1000 : 0);
}

#endif
