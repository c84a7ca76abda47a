/* SPDX-License-Identifier: GPL-2.0-only */
/* Asking the kernel for probes. Every failure here is fatal. */
#ifndef CPMU_ATTACH_H
#define CPMU_ATTACH_H

#include "../bpf/program.h"
#include "sites.h"

/* Before and after @program is loaded */
void attach_prepare(struct program *program, const struct probes *probes);
void attach_probes(struct program *program, const struct probes *probes);

/* Whether a process keeps its probes when its first thread ends. */
bool attach_outlasts_first_thread(void);

#endif /* CPMU_ATTACH_H */
