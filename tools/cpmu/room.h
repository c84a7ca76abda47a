/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The size of the groups that cpmu makes up itself. They must run beside the
 * pinned events of another cpmu, and on every kind of core.
 */
#ifndef CPMU_ROOM_H
#define CPMU_ROOM_H

#include <stdbool.h>
#include <stddef.h>

/* cpmu_room_taken(), once the events of a cpmu that has just ended have gone. */
unsigned int room_taken_for_long(void);

/* How many of @events, from the first on, fit beside @taken counters. */
size_t room_fit(const char *events, unsigned int taken);

#endif /* CPMU_ROOM_H */
