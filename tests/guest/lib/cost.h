/* SPDX-License-Identifier: GPL-2.0-only */
/* What a stretch of a program costs the whole machine, which has one CPU. */
#ifndef TESTS_GUEST_COST_H
#define TESTS_GUEST_COST_H

#include "guest.h"

struct cost {
	uint64_t instructions, reads, writes;
};

static inline struct cost cost_so_far(void)
{
	return (struct cost){ emu_instructions(), emu_register_reads(),
			      emu_register_writes() };
}

/* Prints "INSTRUCTIONS READS WRITES TIMES", for cost.sh. */
static inline void print_cost_since(struct cost start, uint64_t times)
{
	struct cost now = cost_so_far();

	printf("%lu %lu %lu %lu\n", now.instructions - start.instructions,
	       now.reads - start.reads, now.writes - start.writes, times);
}

/*
 * Waits out the last open or close: perf keeps its scheduler hooks on for a
 * second after one, and spare leases go back in the background.
 */
static inline void settle(void)
{
	sleep_ms(2000);
}

#endif
