// SPDX-License-Identifier: GPL-2.0-only
/*
 * migrant TURNS...: runs the "branchy" loop for the first TURNS on CPU 0, for
 * the second on CPU 1, and so on, going round the CPUs ten times.
 */
#include "lib/guest.h"

#define ROUNDS 10

int main(int argc, char **argv)
{
	if (argc < 2)
		fail("usage: migrant TURNS...");
	for (int round = 0; round < ROUNDS; round++) {
		for (int cpu = 0; cpu < argc - 1; cpu++) {
			uint64_t turns = strtoull(argv[1 + cpu], NULL, 10);

			if (turns < ROUNDS)
				fail("TURNS must be at least %d", ROUNDS);
			pin(cpu);
			branchy(turns / ROUNDS);
		}
	}
	return 0;
}
