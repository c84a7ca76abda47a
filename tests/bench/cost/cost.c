// SPDX-License-Identifier: GPL-2.0-only
// Instructions and register accesses, ours beside the kernel's PMU.
// with: tests/bench/cost/workloads.c
#include <sys/syscall.h>

#include "workloads.h"

/* Our instructions over the kernel's, at most; 0 for a row with no target. */
#define TARGET(arm64, amd64) (ON_ARM ? (arm64) : (amd64))

static const char *verdict(bool met)
{
	return met ? "met" : "MISSED";
}

static struct cost compare(const char *name,
			   struct cost (*cost_of)(enum pmu, int), int events,
			   double target)
{
	struct cost stock = cost_of(STOCK, events);
	struct cost ours = cost_of(OURS, events);
	double ratio = ours.instructions / stock.instructions;

	printf("%-20s %6d %8.0f %8.0f %6.2f %6.1f %6.1f %6.1f %6.1f", name,
	       events, stock.instructions, ours.instructions, ratio,
	       stock.reads, ours.reads, stock.writes, ours.writes);
	if (target)
		printf("  %.2f %s", target, verdict(ratio <= target));
	putchar('\n');
	return ours;
}

/* Returns what a round trip costs more once the module has been used. */
static long load_module(void)
{
	uint64_t before = bare_round_trip();
	const char *path = getenv("MODULE");
	int fd;

	if (!path)
		fail("MODULE is not set");
	fd = (int)must(open(path, O_RDONLY));
	must(syscall(SYS_finit_module, fd, "max_counters=5 seed=1", 0));
	close(fd);
	read_cost(OURS, 1);
	wait_for_no_leases();
	return (long)(bare_round_trip() - before);
}

int main(void)
{
	struct cost four, forty, four_hundred;
	long idle;

	setlinebuf(stdout);

	/* The fair scheduler's own cost depends on what ran before. */
	become_real_time();
	bare_round_trip(); /* the first after boot takes a shorter path */
	idle = load_module();

	printf("%27s %24s %13s %13s\n", "", "instructions added", "reads",
	       "writes");
	printf("%-20s %6s %8s %8s %6s %6s %6s %6s %6s  %s\n", "", "events",
	       "stock", "ours", "ratio", "stock", "ours", "stock", "ours",
	       "target");
	compare("round trip", round_trip_cost, 1, 0);
	four = compare("round trip", round_trip_cost, 4, TARGET(0.66, 0.45));
	compare("round trip", round_trip_cost, 20, TARGET(1.35, 1.0));
	forty = compare("round trip", round_trip_cost, 40, 0);
	four_hundred = compare("round trip", round_trip_cost, 400, 0);
	compare("read", read_cost, 1, 1.0);
	compare("sample", sample_cost, 1, 1.1);
	compare("rotation", rotation_cost, 20, 0);
	compare("rotation", rotation_cost, 40, 0);
	compare("rotation", rotation_cost, 400, 0);

	check_eq(try_write(SYSCTL "perf_event_paranoid", "2"), 0);
	become_user();
	compare("round trip, not root", round_trip_cost, 4, 0);

	printf("\nThe idle module adds %ld instructions to a round trip: %s\n",
	       idle, verdict(idle <= 0));
	printf("Root's 4 events write %.2f registers in a round trip: %s\n",
	       four.writes, verdict(four.writes < 0.005));
	printf("From 4 to 40 to 400 events, its cost grows %.1f and %.1f times: %s\n",
	       forty.instructions / four.instructions,
	       four_hundred.instructions / forty.instructions,
	       verdict(forty.instructions <= 10 * four.instructions &&
		       four_hundred.instructions <= 10 * forty.instructions));
	return 0;
}
