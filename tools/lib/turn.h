/* SPDX-License-Identifier: MIT */
/* One thread at a time changes what a process has: descriptors and handlers. */
#ifndef CPMU_TURN_H
#define CPMU_TURN_H

/* Returns what cpmu_turn_end() needs. Neither a fork() nor a cancel strands a turn. */
int cpmu_turn_begin(void);
void cpmu_turn_end(int turn);

#endif /* CPMU_TURN_H */
