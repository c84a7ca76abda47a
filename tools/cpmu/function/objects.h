/* SPDX-License-Identifier: GPL-2.0-only */
/* The files of a command or a process. Every failure here is fatal. */
#ifndef CPMU_OBJECTS_H
#define CPMU_OBJECTS_H

#include <sys/types.h>

#include "image.h"

/* The program comes first. Libraries are added when they are first needed. */
struct objects {
	struct image **list;
	size_t count;
	pid_t process; /* or 0 for a command */
	bool has_libraries;
};

void objects_of_command(struct objects *objects, const char *command);
void objects_of_process(struct objects *objects, pid_t process);
void objects_free(struct objects *objects);

/* NULL after the last */
struct image *objects_get(struct objects *objects, size_t index);

/* By its path, as the target sees it, or by a name such as "libc". */
struct image *objects_find(struct objects *objects, const char *name);

/* Gives a stripped @image its separate symbols, if they are installed. */
void objects_find_debug(const struct objects *objects, struct image *image);

#endif /* CPMU_OBJECTS_H */
