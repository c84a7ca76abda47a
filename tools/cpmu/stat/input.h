/* SPDX-License-Identifier: GPL-2.0-only */
/* The standard input of a command that is executed more than once. */
#ifndef CPMU_INPUT_H
#define CPMU_INPUT_H

#include <stdbool.h>
#include <sys/types.h>

struct input {
	int fd;
	off_t start; /* -1 if it cannot be rewound */
	bool had_more; /* before some execution */
	bool exhausted; /* a later one found a pipe that had run dry */
};

/* Call it before opening any file, which could take a closed @fd's place. */
void input_init(struct input *input, int fd);

/* Before each execution: rewinds a file, and watches a pipe. */
void input_restore(struct input *input);

#endif /* CPMU_INPUT_H */
