// SPDX-License-Identifier: GPL-2.0-only
/*
 * timed COMMAND...: prints the cost of a command. Run by a tool, it leaves out
 * the tool's own start and end.
 */
#include "lib/cost.h"

int main(int argc, char **argv)
{
	struct cost start;
	pid_t child;

	if (argc < 2)
		fail("usage: timed COMMAND...");
	settle();

	start = cost_so_far();
	child = (pid_t)must(fork());
	if (!child) {
		must(dup2((int)must(open("/dev/null", O_WRONLY)),
			  STDOUT_FILENO));
		must(execvp(argv[1], argv + 1));
	}
	reap(child);
	print_cost_since(start, 1);
	return 0;
}
