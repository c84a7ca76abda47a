// SPDX-License-Identifier: GPL-2.0-only
// guest: 6.1|6.12 icount
// guest-all: icount
/* What an event may ask for: each request is honoured or refused at open. */
#include <linux/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/guest.h"

#define TURNS 1000000

static struct perf_event_attr instructions(void)
{
	return event_attr(OURS, "instructions");
}

static struct perf_event_attr sampled(void)
{
	struct perf_event_attr attr = instructions();

	attr.sample_period = 100000;
	return attr;
}

/* 0 if the event can be opened on this thread, else -errno. */
static int answer(struct perf_event_attr attr, int leader)
{
	int fd = try_open(attr, 0, -1, leader);

	return fd < 0 ? fd : close(fd);
}

TEST(precise_samples_are_refused)
{
	struct perf_event_attr attr = sampled();

	check_eq(answer(attr, -1), 0);
	for (int level = 1; level <= 3; level++) {
		attr.precise_ip = level;
		check_eq(answer(attr, -1), -EOPNOTSUPP);
	}
}

TEST(excluding_idle_is_refused)
{
	struct perf_event_attr attr = instructions();

	attr.exclude_idle = 1;
	check_eq(answer(attr, -1), -EOPNOTSUPP);
}

TEST(the_whole_pmu_cannot_be_had)
{
	struct perf_event_attr attr = instructions();

	attr.exclusive = 1;
	check_eq(answer(attr, -1), -EOPNOTSUPP);
}

TEST(branch_stacks_are_refused)
{
	struct perf_event_attr attr = sampled();

	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	check_eq(answer(attr, -1), -EOPNOTSUPP);
}

TEST(sigtrap_is_refused)
{
	struct perf_event_attr attr = sampled();

	attr.remove_on_exec = 1;
	check_eq(answer(attr, -1), 0);
	attr.sigtrap = 1;
	check_eq(answer(attr, -1), -EOPNOTSUPP);
}

TEST(reserved_bits_are_refused)
{
	uint64_t fields = ON_ARM ? 0xffff : 0xfff84ffff;

	for (int bit = 0; bit < 64; bit++) {
		struct perf_event_attr attr = instructions();

		trying("bit %d", bit);
		attr.config |= 1ULL << bit;
		check_eq(answer(attr, -1) == -EINVAL, !(fields >> bit & 1));
		attr = instructions();
		attr.config1 = 1ULL << bit;
		check_eq(answer(attr, -1), -EINVAL);
		attr = instructions();
		attr.config2 = 1ULL << bit;
		check_eq(answer(attr, -1), -EINVAL);
	}
}

TEST(chain_and_merge_are_refused)
{
	check_eq(answer(raw_attr(OURS, ON_ARM ? 0x1e : 0xf000000ff), -1),
		 -EINVAL);
}

/* Loads "return 1". */
static int load_overflow_program(void)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (uintptr_t) "GPL";
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));
}

TEST(a_bpf_program_on_the_overflow_is_refused)
{
	struct perf_event_attr stock = event_attr(STOCK, "instructions");
	int program = load_overflow_program();

	stock.sample_period = 100000;
	check_eq(ioctl(event_open(stock, 0, -1, -1), PERF_EVENT_IOC_SET_BPF,
		       program),
		 0);
	check_eq(ioctl(event_open(sampled(), 0, -1, -1), PERF_EVENT_IOC_SET_BPF,
		       program),
		 -1);
	check_eq(errno, EINVAL);
}

TEST(a_software_leader_has_no_companions)
{
	struct perf_event_attr companion = raw_attr(OURS, 0);
	int leader = open_self(SOFTWARE, "task-clock");

	companion.config1 = CUSTOM_PMU_COMPANION_SLICES;
	check(try_open(instructions(), 0, -1, leader) >= 0);
	check_eq(answer(companion, leader), -EINVAL);
}

TEST(an_inventory_counts_the_events_with_its_tag)
{
	struct perf_event_attr tagged = instructions(),
			       inventory = raw_attr(OURS, 0);
	int leader;

	inventory.config1 = CUSTOM_PMU_INVENTORY;
	inventory.sig_data = tagged.sig_data = 42;
	leader = event_open(tagged, 0, -1, -1);
	event_open(instructions(), 0, -1, leader);
	event_open(tagged, 0, -1, leader);
	check_eq(event_read(event_open(inventory, 0, -1, -1)).count, 2);

	check_eq(answer(inventory, leader), -EINVAL);
	check_eq(try_open(inventory, -1, 0, -1), -EINVAL);
	inventory.sig_data = 0;
	check_eq(answer(inventory, -1), -EINVAL);
	inventory.sig_data = 42;
	inventory.inherit = 1;
	check_eq(answer(inventory, -1), -EINVAL);
}

TEST(a_leader_on_the_kernels_pmu_is_refused)
{
	int leader = open_self(STOCK, "instructions");

	check_eq(answer(instructions(), leader), -EINVAL);
}

TEST(a_member_on_the_kernels_pmu_never_counts)
{
	int leader = open_self(OURS, "instructions");
	int member = try_open(event_attr(STOCK, "instructions"), 0, -1, leader);

	if (member < 0) {
		check_eq(member, -EINVAL);
		return;
	}
	/* On 6.1 x86 it joins unseen. */
	measure(spin, TURNS);
	check_eq(event_read(leader).running, 0);
	check_eq(event_read(leader).count, 0);
	check_eq(event_read(member).count, 0);
}

TEST(software_members_are_honoured)
{
	int leader = open_self(OURS, "instructions");
	int clock = event_open(event_attr(SOFTWARE, "task-clock"), 0, -1,
			       leader);
	int stock = open_self(STOCK, "instructions");

	measure(spin, TURNS);
	check_eq(exact_count(leader), exact_count(stock));
	check_near(exact_count(clock), event_read(leader).running, TURNS / 20);
}

TEST(a_group_that_can_never_fit_is_refused)
{
	int leader = open_group(instructions(), 0, -1, 1), size = 1, member;

	while ((member = try_open(instructions(), 0, -1, leader)) >= 0)
		check(++size < MAX_GROUP_SIZE);
	check_eq(member, -EINVAL);
	check_eq(size, leases_on(0).capacity);

	/* The refusal has done the others no harm. */
	measure(spin, TURNS);
	check_eq(group_read(leader).running, group_read(leader).enabled);
	check(group_read(leader).count[size - 1] >= TURNS * SPIN_INSTRUCTIONS);
}

TEST(a_pinned_event_without_a_counter_is_in_error)
{
	struct perf_event_attr attr = instructions();
	struct reading reading;
	int first, second;

	set_parameter("max_counters", "1");
	attr.pinned = 1;
	first = event_open(attr, 0, -1, -1);
	second = event_open(attr, 0, -1, -1);
	measure(spin, TURNS);
	check(exact_count(first) >= TURNS * SPIN_INSTRUCTIONS);
	check_eq(read(second, &reading, sizeof(reading)), 0);
}

static void spin_then_exec(void)
{
	emu_retire(1000000000);
	execlp("loop", "loop", "spin", "1000000", NULL);
	fail("cannot run loop: %m");
}

TEST(enable_on_exec_starts_at_the_exec)
{
	pid_t child = fork_held(spin_then_exec);
	int fds[2];

	for (enum pmu pmu = OURS; pmu <= STOCK; pmu++) {
		struct perf_event_attr attr = event_attr(pmu, "instructions");

		attr.enable_on_exec = 1;
		fds[pmu] = event_open(attr, child, -1, -1);
	}
	release(child);
	reap(child);
	check_range(exact_count(fds[OURS]), 2 * TURNS, 4 * TURNS);
	check_eq(exact_count(fds[OURS]), exact_count(fds[STOCK]));
}

static void fork_a_worker(uint64_t instructions)
{
	pid_t child = must(fork());

	if (!child) {
		emu_retire(instructions);
		_exit(EXIT_SUCCESS);
	}
	reap(child);
}

TEST(children_are_counted_only_with_inherit)
{
	struct perf_event_attr attr = instructions();
	int alone = event_open(attr, 0, -1, -1), family;

	attr.inherit = 1;
	family = event_open(attr, 0, -1, -1);
	measure(fork_a_worker, 1000000000);
	check_range(exact_count(alone), 1, 100000);
	check_range(exact_count(family) - exact_count(alone), 1000000000,
		    1000100000);
}

TEST(the_mapped_page_offers_no_user_mode_read)
{
	int fd = open_self(OURS, "instructions");
	volatile struct perf_event_mmap_page *page;

	if (ON_ARM)
		tweak(SYSCTL "perf_user_access", "1");
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	check(page != MAP_FAILED);
	event_enable(fd);
	spin(TURNS);
	sleep_ms(1);
	check_eq(page->cap_user_rdpmc, 0);
	check_eq(page->index, 0);
	check(exact_count(fd) >= TURNS * SPIN_INSTRUCTIONS);
}

/* perf's core offers an event that its PMU turned down to all the others. */
TEST(events_of_other_pmus_never_come_to_us)
{
	struct perf_event_attr attr = instructions();

	attr.type = 12345;
	check_eq(answer(attr, -1), -ENOENT);
	attr = event_attr(STOCK, "instructions");
	attr.type = PERF_TYPE_HW_CACHE;
	attr.config = PERF_COUNT_HW_CACHE_NODE;
	check(answer(attr, -1) < 0);
	event_open(raw_attr(STOCK, EVENT_INSTRUCTIONS), 0, -1, -1);
	check_eq(leases_on(0).held, 0);
}
