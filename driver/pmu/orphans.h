/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPMU_ORPHANS_H
#define CPMU_ORPHANS_H

#include <linux/perf_event.h>

/* For each event that is opened, and not for those that inherit from it. */
void cpmu_orphans_opened(void);
void cpmu_orphans_closed(struct perf_event *event);

void cpmu_orphans_exit(void);

#endif /* CPMU_ORPHANS_H */
