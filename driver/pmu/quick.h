/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPMU_QUICK_H
#define CPMU_QUICK_H

#include <linux/perf_event.h>

int cpmu_quick_add(struct perf_event *event, int flags);
void cpmu_quick_del(struct perf_event *event, int flags);
void cpmu_quick_read(struct perf_event *event);

void cpmu_quick_start_txn(struct pmu *pmu, unsigned int flags);
int cpmu_quick_commit_txn(struct pmu *pmu);
void cpmu_quick_cancel_txn(struct pmu *pmu);

#endif /* CPMU_QUICK_H */
