/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's switch for reads from user mode. */
#ifndef TESTS_GUEST_READS_H
#define TESTS_GUEST_READS_H

#include "guest.h"

#ifdef __aarch64__
#define USER_READS SYSCTL "perf_user_access"
#else
#define USER_READS "/sys/bus/event_source/devices/cpu/rdpmc"
#endif

static inline void allow_user_reads(bool allowed)
{
	tweak(USER_READS, "%d", allowed);
}

#endif
