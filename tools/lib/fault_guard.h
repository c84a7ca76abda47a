/* SPDX-License-Identifier: MIT */
/*
 * Root can forbid reads from user mode at any instruction, and the next one faults.
 * So while any are planned, a handler takes that fault, and passes on all others.
 */
#ifndef CPMU_FAULT_GUARD_H
#define CPMU_FAULT_GUARD_H

/* Callers take turns. */
void cpmu_guard_hold(void);
void cpmu_guard_release(void);

/* Why a fault of the calling thread would not reach the handler, or NULL. */
const char *cpmu_guard_why_not(void);

#endif /* CPMU_FAULT_GUARD_H */
