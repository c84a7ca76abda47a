/* SPDX-License-Identifier: GPL-2.0-only */
/* A loop of known length. Each turn ends in its only branch. */
#ifndef CPMU_DOCTOR_LOOP_H
#define CPMU_DOCTOR_LOOP_H

#include <stdint.h>

#define TURN_INSTRUCTIONS 50

#ifdef __aarch64__
#define NEXT_TURN "subs %0, %0, #1; b.ne 1b"
#else
#define NEXT_TURN "dec %0; jnz 1b"
#endif

static inline void known_loop(uint64_t turns)
{
	__asm__ volatile("1: .rept 48; nop; .endr; " NEXT_TURN
			 : "+r"(turns)
			 :
			 : "cc");
}

#endif /* CPMU_DOCTOR_LOOP_H */
