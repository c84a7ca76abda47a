// SPDX-License-Identifier: GPL-2.0-only
// guest: amd64 6.1|6.12 icount
// guest: amd64 cpu=EPYC-Genoa icount
// guest-all: amd64 cpu=EPYC-Rome icount
// guest-all: amd64 icount
/* What only AMD has: Merge pairs, 12-bit event numbers and thresholds. */
#include "lib/guest.h"

#define TURNS 100000
#define ALL_FLOPS 0xff03
#define MERGE 0xfff

/* One more in a cycle than a lone counter can add. */
#define FLOPS_A_TURN 16

static void multiply_and_add(uint64_t turns)
{
	while (turns--)
		__asm__ volatile("vfmadd231ps %%ymm0, %%ymm0, %%ymm0"
				 :
				 :
				 : "xmm0");
}

static int open_flops(uint64_t config, int leader)
{
	int fd = event_open(raw_attr(OURS, config), 0, -1, leader);

	/* A sibling cannot wait for the worker that leases its pair. */
	if (leader >= 0)
		sleep_ms(20);
	return fd;
}

TEST(flops_have_an_even_counter_and_merge_beside_it)
{
	int fd = open_flops(ALL_FLOPS, -1), counter;

	event_enable(fd);
	multiply_and_add(TURNS);
	counter = emu_find_counter(0x003);
	check(counter >= 0 && counter % 2 == 0);
	check_eq(emu_counter_event(counter + 1), MERGE);
	check_eq(exact_count(fd), TURNS * FLOPS_A_TURN);
}

TEST(flops_count_in_a_group)
{
	int leader = open_self(OURS, "instructions");
	int flops = open_flops(ALL_FLOPS, leader);
	int stock = open_self(STOCK, "instructions");

	measure(multiply_and_add, TURNS);
	check_eq(exact_count(flops), TURNS * FLOPS_A_TURN);
	check_eq(exact_count(leader), exact_count(stock));
}

TEST(flops_count_beside_events_that_rotate)
{
	int others[6], flops;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = open_self(OURS, "instructions");
	flops = open_flops(ALL_FLOPS, -1);
	measure(multiply_and_add, 10 * TURNS);
	check_eq(exact_count(flops), 10 * TURNS * FLOPS_A_TURN);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		check(event_read(others[i]).count > 0);
}

TEST(flops_are_refused_if_a_group_would_starve)
{
	open_group(event_attr(OURS, "instructions"), 0, -1, 4);
	check_eq(try_open(raw_attr(OURS, ALL_FLOPS), 0, -1, -1), -EINVAL);
}

TEST(two_flops_events_keep_their_masks)
{
	int all = open_flops(ALL_FLOPS, -1);
	int divisions = open_flops(0x0403, all);

	measure(multiply_and_add, TURNS);
	check_eq(exact_count(all), TURNS * FLOPS_A_TURN);
	check_eq(exact_count(divisions), 0);
}

TEST(without_room_for_a_pair_flops_are_refused)
{
	set_parameter("max_counters", "1");
	check_eq(try_open(raw_attr(OURS, ALL_FLOPS), 0, -1, -1), -EINVAL);
}

TEST(merge_is_not_left_behind)
{
	int fd = open_flops(ALL_FLOPS, -1), group;

	measure(multiply_and_add, TURNS);
	close(fd);
	group = open_group(event_attr(OURS, "instructions"), 0, -1, 4);
	measure(spin, TURNS);
	for (int i = 0; i < 4; i++)
		check_near(group_read(group).count[i],
			   TURNS * SPIN_INSTRUCTIONS, 200);
	check_eq(emu_find_counter(MERGE), -1);
}

TEST(every_field_reaches_the_selector)
{
	/* event=0x1d0,umask=0x5a,cmask=2,edge,inv */
	const uint64_t config = 0x102845ad0, usr_int_en = 0x510000;

	event_enable(event_open(raw_attr(OURS, config), 0, -1, -1));
	check_eq(emu_selector(emu_find_counter(0x1d0)), config | usr_int_en);
}

TEST(a_threshold_counts_as_on_the_kernels_pmu)
{
	/* Cycles in which no branch retires: event=0xc2,cmask=1,inv */
	int ours = event_open(raw_attr(OURS, 0x18000c2), 0, -1, -1);
	int stock = event_open(raw_attr(STOCK, 0x18000c2), 0, -1, -1);

	measure(straight, TURNS);
	check(exact_count(ours) >= TURNS * (STRAIGHT_INSTRUCTIONS - 1));
	check_eq(exact_count(ours), exact_count(stock));
}
