/* SPDX-License-Identifier: MIT */
/*
 * A disabled group of two software events, which the kernel breaks in two cases: when
 * its CPU goes offline, and when a child inherits it before it has its second event.
 */
#ifndef CPMU_TRIPWIRE_H
#define CPMU_TRIPWIRE_H

#include <stdbool.h>
#include <sys/types.h>

struct cpmu_tripwire {
	pid_t thread;
	int cpu;
	int leader, sibling; /* descriptors, or -1 */
};

#define CPMU_NO_TRIPWIRE ((struct cpmu_tripwire){ .leader = -1, .sibling = -1 })

/* A disabled software event that counts nothing. Returns its descriptor, or -1. */
int cpmu_open_dummy(pid_t thread, int cpu, int leader, bool inherit);

/* A failure of the first shows in the second, which then sets errno. */
struct cpmu_tripwire cpmu_tripwire_begin(pid_t thread, int cpu);
bool cpmu_tripwire_finish(struct cpmu_tripwire *wire);

/* A thread's is whole again when those children have ended. */
bool cpmu_tripwire_is_broken(const struct cpmu_tripwire *wire);

void cpmu_tripwire_close(struct cpmu_tripwire *wire);

#endif /* CPMU_TRIPWIRE_H */
