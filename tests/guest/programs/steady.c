// SPDX-License-Identifier: GPL-2.0-only
/*
 * steady: counts one loop again and again, on three counters of the kernel's
 * PMU. Each round prints "exact", or the counts if they differ from the first's.
 */
#include "lib/guest.h"

#define TURNS 100000
#define INSTRUCTIONS (TURNS * STRAIGHT_INSTRUCTIONS)
/* What measure() adds to the loop */
#define MOST_OVERHEAD 200

static const struct {
	uint64_t config; /* raw, as Linux 6.1 has no generic branches on Arm */
	uint64_t least;
} events[] = {
	{ EVENT_INSTRUCTIONS, INSTRUCTIONS },
	{ EVENT_BRANCHES, TURNS },
	{ EVENT_INSTRUCTIONS, INSTRUCTIONS },
};

/* With new events, so that a counter that was lost spoils only its own round. */
static void count_round(uint64_t *counts)
{
	int fds[ARRAY_SIZE(events)];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		fds[i] = event_open(raw_attr(STOCK, events[i].config), 0, -1,
				    -1);
	measure(straight, TURNS);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		counts[i] = event_read(fds[i]).count;
		close(fds[i]);
	}
}

int main(void)
{
	uint64_t first[ARRAY_SIZE(events)], counts[ARRAY_SIZE(events)];

	setlinebuf(stdout);
	/* This one also binds the C library's symbols. */
	count_round(first);
	count_round(first);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (first[i] - events[i].least > MOST_OVERHEAD)
			fail("event %zu: %lu at first", i, first[i]);

	for (;;) {
		count_round(counts);
		if (memcmp(counts, first, sizeof(first)) != 0)
			printf("%lu %lu %lu\n", counts[0], counts[1],
			       counts[2]);
		else
			puts("exact");
	}
}
