/* SPDX-License-Identifier: GPL-2.0-only */
/* From "[FILE:]NAME" to a place in a file. Every failure here is fatal. */
#ifndef CPMU_LOCATE_H
#define CPMU_LOCATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct location {
	char *path; /* the caller frees it */
	uint64_t offset;
	bool in_library;
};

/* For a program that will be run as @command. */
void locate_for_command(struct location *location, const char *function,
			const char *command);

void locate_for_process(struct location *location, const char *function,
			pid_t process);

/* Whether both are one instruction of one file, by whatever names. */
bool locate_same(const struct location *a, const struct location *b);

#endif /* CPMU_LOCATE_H */
