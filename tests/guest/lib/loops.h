/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loops of exactly known length, the same on both architectures. They are
 * inlined, so samples land in the caller. @turns is at least 1, and in the last
 * turn the branch that closes the loop is not taken.
 */
#ifndef TESTS_GUEST_LOOPS_H
#define TESTS_GUEST_LOOPS_H

#include <stdint.h>

#define LOOP static inline __attribute__((always_inline)) void

/* A turn: two instructions, of which one is a taken branch. */
#define SPIN_INSTRUCTIONS 2

LOOP spin(uint64_t turns)
{
#ifdef __aarch64__
	__asm__ volatile("1:	subs %0, %0, #1\n"
			 "	b.ne 1b"
			 : "+r"(turns)
			 :
			 : "cc");
#else
	__asm__ volatile("1:	dec %0\n"
			 "	jnz 1b"
			 : "+r"(turns)
			 :
			 : "cc");
#endif
}

/* A turn: four instructions, of which three are branches, two of them taken. */
#define BRANCHY_INSTRUCTIONS 4
#define BRANCHY_BRANCHES 3
#define BRANCHY_TAKEN 2

LOOP branchy(uint64_t turns)
{
#ifdef __aarch64__
	__asm__ volatile("1:	subs %0, %0, #1\n"
			 "	b.mi 3f\n"
			 "	b 2f\n"
			 "	nop\n"
			 "2:	b.ne 1b\n"
			 "3:"
			 : "+r"(turns)
			 :
			 : "cc");
#else
	__asm__ volatile("1:	dec %0\n"
			 "	js 3f\n"
			 "	jmp 2f\n"
			 "	nop\n"
			 "2:	jnz 1b\n"
			 "3:"
			 : "+r"(turns)
			 :
			 : "cc");
#endif
}

/* A turn: 32 instructions, of which one is a branch. It emulates fastest. */
#define STRAIGHT_INSTRUCTIONS 32

LOOP straight(uint64_t turns)
{
#ifdef __aarch64__
	__asm__ volatile("1:	.rept 30; nop; .endr\n"
			 "	subs %0, %0, #1\n"
			 "	b.ne 1b"
			 : "+r"(turns)
			 :
			 : "cc");
#else
	__asm__ volatile("1:	.rept 30; nop; .endr\n"
			 "	dec %0\n"
			 "	jnz 1b"
			 : "+r"(turns)
			 :
			 : "cc");
#endif
}

#endif
