// SPDX-License-Identifier: GPL-2.0-only
/*
 * pingpong [fifo|mean|least] TRIPS: passes a byte to a child and back through
 * pipes. Under "stat -i" the child is not measured, so a trip switches the
 * events out once and in once.
 *
 * "fifo" runs under SCHED_FIFO, as the fair scheduler's own work differs by some
 * percent between runs. So do "mean", which prints the machine's cost of the
 * trips, and "least", which prints the instructions of the cheapest.
 */
#include "lib/cost.h"

#define WARM_UP 10

static int there[2], back[2];

static __noreturn void echo(void)
{
	char byte;

	close(there[1]);
	while (must(read(there[0], &byte, 1)))
		must(write(back[1], &byte, 1));
	_exit(EXIT_SUCCESS);
}

static void trip(void)
{
	char byte = 0;

	must(write(there[1], &byte, 1));
	must(read(back[0], &byte, 1));
}

static void repeat(int trips)
{
	while (trips--)
		trip();
}

static void print_mean(int trips)
{
	struct cost start;

	settle();
	repeat(WARM_UP);
	start = cost_so_far();
	repeat(trips);
	print_cost_since(start, trips);
}

static void print_least(int trips)
{
	settle();
	printf("%lu\n", instructions_in(trip, trips));
}

int main(int argc, char **argv)
{
	int trips = argc > 1 ? (int)strtol(argv[argc - 1], NULL, 10) : 0;
	void (*run)(int) = argc == 2 ? repeat : NULL;
	pid_t partner;

	if (argc == 3 && !strcmp(argv[1], "fifo"))
		run = repeat;
	if (argc == 3 && !strcmp(argv[1], "mean"))
		run = print_mean;
	if (argc == 3 && !strcmp(argv[1], "least"))
		run = print_least;
	if (!run || trips <= 0)
		fail("usage: pingpong [fifo|mean|least] TRIPS");

	if (argc == 3)
		become_real_time();
	must(pipe(there));
	must(pipe(back));
	partner = (pid_t)must(fork());
	if (!partner)
		echo();

	run(trips);
	close(there[1]);
	reap(partner);
	return 0;
}
