/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing an event: each request is honoured or refused here. */
#ifndef CPMU_OPEN_H
#define CPMU_OPEN_H

#include <linux/perf_event.h>

int cpmu_event_init(struct perf_event *event);

int cpmu_event_cache_create(void);
void cpmu_event_cache_destroy(void);

#endif /* CPMU_OPEN_H */
