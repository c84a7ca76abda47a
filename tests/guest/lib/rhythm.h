/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Two phases, whose rates of branches differ 16 to 1. They are measured in
 * instructions, which under icount are nanoseconds, and emulate very quickly.
 */
#ifndef TESTS_GUEST_RHYTHM_H
#define TESTS_GUEST_RHYTHM_H

#include <stdint.h>

#define US 1000ULL
#define MS 1000000ULL

/* Instructions for each branch */
#define BUSY_STRIDE 128
#define QUIET_STRIDE 2048

#ifdef __aarch64__
#define COUNT_DOWN "subs %0, %0, #1; b.ne 1b"
#else
#define COUNT_DOWN "dec %0; jnz 1b"
#endif

#define RUN_STRIDES(stride, length)                                      \
	do {                                                             \
		uint64_t turns = (length) / (stride) + 1;                \
                                                                         \
		__asm__ volatile("1: .rept %c1; nop; .endr; " COUNT_DOWN \
				 : "+r"(turns)                           \
				 : "i"((stride)-2)                       \
				 : "cc");                                \
	} while (0)

static inline void busy_phase(uint64_t length)
{
	RUN_STRIDES(BUSY_STRIDE, length);
}

static inline void quiet_phase(uint64_t length)
{
	RUN_STRIDES(QUIET_STRIDE, length);
}

static inline void alternate(uint64_t period, uint64_t length)
{
	for (uint64_t done = 0; done < length; done += period) {
		busy_phase(period / 2);
		quiet_phase(period / 2);
	}
}

#endif
