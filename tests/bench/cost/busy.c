// SPDX-License-Identifier: GPL-2.0-only
/*
 * busy samples|rotations MILLIONS: computes for so many instructions, and prints
 * the cost, with the number of samples or rotations that fell in it.
 */
#include "lib/cost.h"

#define TURNS 100

/* Nothing but a rotation writes a register while a counted thread computes. */
static uint64_t compute(uint64_t instructions)
{
	uint64_t steps = instructions / TURNS / STRAIGHT_INSTRUCTIONS;
	uint64_t last = emu_register_writes(), rotations = 0;

	while (steps--) {
		uint64_t writes = emu_register_writes();

		rotations += writes != last;
		last = writes;
		straight(TURNS);
	}
	return rotations;
}

int main(int argc, char **argv)
{
	uint64_t millions = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
	uint64_t interrupts, times;
	struct cost start;

	if (!millions)
		fail("usage: busy samples|rotations MILLIONS");
	become_real_time();
	settle();

	interrupts = emu_interrupts();
	start = cost_so_far();
	times = compute(millions * 1000000);
	if (!strcmp(argv[1], "samples"))
		times = emu_interrupts() - interrupts;
	print_cost_since(start, times);
	return 0;
}
