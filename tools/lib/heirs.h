/* SPDX-License-Identifier: MIT */
/* Opening inherited events on threads that start other threads meanwhile. */
#ifndef CPMU_HEIRS_H
#define CPMU_HEIRS_H

#include "cpmu.h"

/*
 * If a child inherits all of a thread's events, the kernel may swap the two threads'
 * copies, and then refuses a new member for a group. An event that is not inherited
 * prevents that. Linux 6.1 keeps hardware and software events apart, so there are two.
 */
struct cpmu_anchor {
	int hardware, software; /* descriptors, or -1 */
};

struct cpmu_anchor cpmu_anchor_open(const struct cpmu_set *set, pid_t thread);
void cpmu_anchor_close(const struct cpmu_anchor *anchor);

/* How many of a set's events a thread has */
enum cpmu_heritage {
	CPMU_HAS_NONE,
	CPMU_HAS_SOME, /* or there is no telling */
	CPMU_HAS_ALL,
	CPMU_HAS_ENDED,
};

/* Only the module can tell. */
bool cpmu_set_knows_heirs(const struct cpmu_set *set);

/* @set can tell, and has a thread as its first target. */
enum cpmu_heritage cpmu_set_heritage(const struct cpmu_set *set, pid_t thread);

#endif /* CPMU_HEIRS_H */
