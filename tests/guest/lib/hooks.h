/* SPDX-License-Identifier: GPL-2.0-only */
/* The test build's hooks (driver/pmu/debugfs.c). Each is done when it returns. */
#ifndef TESTS_GUEST_HOOKS_H
#define TESTS_GUEST_HOOKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define HOOKS "/sys/kernel/debug/custom_pmu/"

struct residual {
	bool live; /* on a counter */
	char state[8]; /* "unset", "valid" or "pending" */
	uint64_t left;
};

/* @how is "on", "off", or "none" to let the group rotate again. */
void hold_group(int leader, const char *how);

struct residual get_residual(int fd, pid_t tid);
void set_residual(int fd, pid_t tid, const char *state, uint64_t left);
long count_residuals(void);

#endif
