/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's names for basic types, for code that also builds outside it. */
#ifndef CPMU_EVENTS_TYPES_H
#define CPMU_EVENTS_TYPES_H

#ifdef __KERNEL__
#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/stddef.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/cdefs.h> /* __always_inline */

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

#define BIT_ULL(n) (1ULL << (n))
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif

#endif /* CPMU_EVENTS_TYPES_H */
