/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FAULT_H
#define FAULT_H

/* Raises the signal that a forbidden read of a counter would. */
static inline void fault(void)
{
#ifdef __aarch64__
	__asm__ volatile("udf #0");
#else
	__asm__ volatile("hlt");
#endif
}

#endif /* FAULT_H */
