// SPDX-License-Identifier: GPL-2.0-only
/*
 * rival COMMAND...: runs the command while a group on each CPU needs all the
 * counters, so that the command's own events rotate.
 */
#include "lib/guest.h"
#include "lib/sampler.h"

int main(int argc, char **argv)
{
	pid_t child;

	if (argc < 2)
		fail("usage: rival COMMAND...");
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		event_enable(open_rival(-1, cpu));

	child = must(fork());
	if (!child)
		must(execvp(argv[1], argv + 1));
	reap(child);
	return 0;
}
