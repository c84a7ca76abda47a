// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12|7.3 icount
// guest: arm64 cpu=cortex-a53|cortex-a72|max icount
// guest: amd64 cpu=EPYC-Rome|EPYC-Genoa|EPYC,perfctr-core=off icount
// guest: arm64 kvm icount
// guest-all: 6.12-rt icount
// guest-all: 6.12 no-el2 icount
// guest-all: arm64 cpu=cortex-a57 icount
// guest-all: amd64 cpu=EPYC-Milan|Dhyana icount
/* One thread's counts, against loops of known length and the kernel's PMU. */
#include "lib/guest.h"

#define TURNS 100000
#define BILLION 1000000000

/* What @fd gains when @work is given TURNS more. */
static uint64_t gain(int fd, void (*work)(uint64_t))
{
	uint64_t base;

	event_reset(fd);
	measure(work, TURNS);
	base = exact_count(fd);
	event_reset(fd);
	measure(work, 2 * TURNS);
	return exact_count(fd) - base;
}

TEST(a_known_loop_counts_exactly)
{
	int fd = open_self(OURS, "instructions");

	check_eq(gain(fd, spin), TURNS * SPIN_INSTRUCTIONS);
	check_eq(gain(fd, branchy), TURNS * BRANCHY_INSTRUCTIONS);
	check_eq(gain(fd, straight), TURNS * STRAIGHT_INSTRUCTIONS);
}

static void compare_with_stock(const char *name, bool stock_first)
{
	int first = open_self(stock_first ? STOCK : OURS, name);
	int second = open_self(stock_first ? OURS : STOCK, name);

	trying("%s, %s first", name, stock_first ? "stock" : "ours");
	measure(spin, 10 * TURNS);
	check(exact_count(first) >= 10 * TURNS);
	check_eq(exact_count(second), exact_count(first));
	close(first);
	close(second);
}

TEST(counts_equal_those_of_the_kernels_pmu)
{
	for (int stock_first = 0; stock_first < 2; stock_first++) {
		compare_with_stock("instructions", stock_first);
		compare_with_stock("cycles", stock_first);
	}
}

TEST(branches_mean_what_the_core_can_count)
{
	const char *meaning = read_text(CUSTOM_PMU_SYSFS "/caps/branches");

	if (cpu_is("cortex-a57") || cpu_is("cortex-a72")) {
		check_str(meaning, "none");
		check(!has_event("branches"));
		check_eq(try_open(raw_attr(OURS, 0x21), 0, -1, -1),
			 -EOPNOTSUPP);
	} else if (cpu_is("cortex-a53")) {
		check_str(meaning, "taken");
		check_eq(gain(open_self(OURS, "branches"), branchy),
			 TURNS * BRANCHY_TAKEN);
	} else {
		check_str(meaning, "all");
		/* On AMD, each interrupt and fault is a branch too. */
		check_near(gain(open_self(OURS, "branches"), branchy),
			   TURNS * BRANCHY_BRANCHES, ON_ARM ? 0 : 20);
	}
}

static void call_the_kernel(uint64_t times)
{
	while (times--)
		getppid();
}

TEST(kernel_mode_is_counted_as_by_the_kernels_pmu)
{
	struct perf_event_attr attrs[] = { event_attr(OURS, "instructions"),
					   event_attr(STOCK, "instructions") };
	int fds[2];

	for (int i = 0; i < 2; i++) {
		attrs[i].exclude_kernel = 0;
		attrs[i].exclude_user = 1;
		fds[i] = event_open(attrs[i], 0, -1, -1);
	}
	enable_all();
	emu_retire(BILLION);
	call_the_kernel(10000);
	disable_all();

	/* The two start and stop at different places in the kernel. */
	check_range(exact_count(fds[1]), 10000 * 20, BILLION / 10);
	check_near(exact_count(fds[0]), exact_count(fds[1]), 20000);
}

enum {
	USER = 1,
	KERNEL = 2,
	HV = 4,
	HOST = 8,
	GUEST = 16
};

static int open_excluding(unsigned int modes)
{
	struct perf_event_attr attr = event_attr(OURS, "instructions");

	attr.exclude_user = !!(modes & USER);
	attr.exclude_kernel = !!(modes & KERNEL);
	attr.exclude_hv = !!(modes & HV);
	attr.exclude_host = !!(modes & HOST);
	attr.exclude_guest = !!(modes & GUEST);
	return event_open(attr, 0, -1, -1);
}

/* No guest runs, and SVM is off: there HostOnly alone would count nothing. */
TEST(every_combination_of_filters_is_honoured)
{
	/* It keeps the leases, so each event follows another on its counter. */
	int keeper = open_self(OURS, "instructions");

	for (unsigned int excluded = 0; excluded < 32; excluded++) {
		int fd = open_excluding(excluded);
		uint64_t count;

		trying("exclude bits %#x", excluded);
		event_enable(fd);
		emu_retire(BILLION);
		call_the_kernel(500);
		event_disable(fd);
		count = exact_count(fd);
		close(fd);

		check_eq(count / BILLION, !(excluded & (USER | HOST)));
		if (excluded & HOST || (excluded & USER && excluded & KERNEL))
			check_eq(count, 0);
		else
			check_eq(count % BILLION > 500 * 40,
				 !(excluded & KERNEL));
	}
	close(keeper);
}

TEST(host_and_guest_events_count_side_by_side)
{
	int guest = open_excluding(KERNEL | HOST);
	int host = open_excluding(KERNEL | GUEST);

	check_eq(gain(host, spin), TURNS * SPIN_INSTRUCTIONS);
	check_eq(exact_count(guest), 0);
}

TEST(nothing_is_counted_while_disabled)
{
	int fd = open_self(OURS, "instructions");
	struct reading before, after;

	emu_retire(BILLION);
	before = event_read(fd);
	check_eq(before.count, 0);
	check_eq(before.running, 0);

	measure(spin, TURNS);
	before = event_read(fd);
	emu_retire(BILLION);
	after = event_read(fd);
	check_eq(after.count, before.count);
	check_eq(after.running, before.running);

	measure(spin, TURNS);
	check_eq(exact_count(fd), 2 * before.count);
}

TEST(a_running_event_can_be_read_and_reset)
{
	int fd = open_self(OURS, "instructions");

	event_enable(fd);
	emu_retire(BILLION);
	check_range(exact_count(fd), BILLION, BILLION + 5000);
	emu_retire(BILLION);
	event_reset(fd);
	emu_retire(TURNS);
	check_range(exact_count(fd), TURNS, TURNS + 5000);
}

TEST(a_group_is_read_at_once)
{
	int stock = open_self(STOCK, "instructions");
	int leader = open_group(event_attr(OURS, "instructions"), 0, -1, 2);
	struct group_reading group;

	measure(spin, TURNS);
	group = group_read(leader);
	check_eq(group.size, 2);
	check_eq(group.running, group.enabled);
	check_eq(group.count[0], exact_count(stock));
	check_eq(group.count[1], exact_count(stock));
}

static void sleep_often(uint64_t times)
{
	while (times--) {
		spin(100);
		usleep(10);
	}
}

static void be_busy(void)
{
	for (;;) {
		emu_retire(1000000);
		spin(1000);
	}
}

TEST(other_tasks_are_not_counted)
{
	int ours, stock, switches;
	struct perf_event_attr attr = event_attr(SOFTWARE, "context-switches");

	release(fork_held(be_busy));
	attr.exclude_kernel = 0;
	switches = event_open(attr, 0, -1, -1);
	ours = open_self(OURS, "instructions");
	stock = open_self(STOCK, "instructions");
	measure(sleep_often, 100);
	check(exact_count(switches) >= 50);
	check_eq(exact_count(ours), exact_count(stock));
}
