// SPDX-License-Identifier: GPL-2.0-only
/*
 * reads stock|ours: prints the cost of read() on a running event. No tool can
 * show it: on one CPU, the task that a tool reads is never running.
 */
#include "lib/cost.h"

#define READS 10000

int main(int argc, char **argv)
{
	enum pmu pmu = argc == 2 && !strcmp(argv[1], "stock") ? STOCK : OURS;
	int fd = event_open(raw_attr(pmu, EVENT_INSTRUCTIONS), 0, -1, -1);
	struct cost start;

	become_real_time();
	event_enable(fd);
	settle();
	start = cost_so_far();
	for (int i = 0; i < READS; i++)
		event_read(fd);
	print_cost_since(start, READS);
	if (!exact_count(fd))
		fail("the event counted nothing");
	return 0;
}
