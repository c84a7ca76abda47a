/* SPDX-License-Identifier: GPL-2.0-only */
/* The target of `cpmu stat` in words. */
#ifndef CPMU_SUBJECT_H
#define CPMU_SUBJECT_H

#include "stat.h"

/* Before -a has filled in the CPUs. The caller frees the result. */
char *subject_of(const struct stat_options *options, bool on_cpus);

#endif /* CPMU_SUBJECT_H */
