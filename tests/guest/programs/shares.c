// SPDX-License-Identifier: GPL-2.0-only
// with: -fno-omit-frame-pointer -fno-optimize-sibling-calls
/*
 * shares MILLIONS [PAUSE]: runs so many million instructions, three quarters of
 * them in heavy() and one in light(), which alternate() calls. With PAUSE, it
 * sleeps for so many milliseconds and starts again, for ever.
 */
#include "lib/guest.h"

#define FUNCTION static __attribute__((noipa)) void

/* The length of a round changes, so that no period can fall in step with it. */
#define SHORTEST_QUARTER 100
#define QUARTER_RANGE 997

/* A leaf has no frame, and a walk of frame pointers would miss its caller. */
FUNCTION nothing(void)
{
}

FUNCTION heavy(uint64_t quarter)
{
	straight(3 * quarter);
	nothing();
}

FUNCTION light(uint64_t quarter)
{
	straight(quarter);
	nothing();
}

FUNCTION alternate(uint64_t quarters)
{
	for (uint64_t done = 0; done < quarters;) {
		uint64_t quarter = SHORTEST_QUARTER + random() % QUARTER_RANGE;

		heavy(quarter);
		light(quarter);
		done += quarter;
	}
}

int main(int argc, char **argv)
{
	if (argc != 2 && argc != 3)
		fail("usage: shares MILLIONS [PAUSE]");
	for (;;) {
		alternate(strtoull(argv[1], NULL, 10) * 1000000 / 4 /
			  STRAIGHT_INSTRUCTIONS);
		if (argc == 2)
			return 0;
		sleep_ms(strtoul(argv[2], NULL, 10));
	}
}
