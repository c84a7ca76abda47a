// SPDX-License-Identifier: GPL-2.0-only
// guest: cpus=2
// guest-all: 6.12-rt cpus=2
// module: max_counters=4 seed=1
/* Rotated events of a thread that moves, read from another CPU. */
#include "lib/rotation.h"

#define COPIES 7
#define MOVES 40

static volatile bool *done;

static void wander(void)
{
	for (int move = 0; move < MOVES; move++) {
		pin(move % 4 ? 1 : 0);
		busy_phase(10 * MS);
	}
	*done = true;
}

TEST(reads_from_another_cpu_never_fall)
{
	const uint64_t branches = MOVES * 10 * MS / BUSY_STRIDE;
	struct reading last[COPIES] = {};
	uint64_t sum = 0;
	int fds[COPIES];
	pid_t child;

	pin(0);
	done = shared_memory(sizeof(*done));
	child = fork_held(wander);
	open_copies(fds, COPIES, branches_attr(OURS), child, -1);
	enable_all();
	release(child);
	while (!*done)
		for (int i = 0; i < COPIES; i++)
			check_rise(fds[i], &last[i], branches);
	reap(child);

	/* No counter was ever idle, and no branch went to two owners. */
	for (int i = 0; i < COPIES; i++) {
		check_rise(fds[i], &last[i], branches);
		check_range(permille(last[i]), 1, 999);
		sum += last[i].count;
	}
	check_near(sum, COUNTERS * branches, branches / 100);
}
