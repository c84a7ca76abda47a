/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPMU_QUICK_H
#define CPMU_QUICK_H

#include <linux/perf_event.h>

int cpmu_quick_add(struct perf_event *event, int flags);
void cpmu_quick_del(struct perf_event *event, int flags);
void cpmu_quick_read(struct perf_event *event);

#endif /* CPMU_QUICK_H */
