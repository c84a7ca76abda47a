/* SPDX-License-Identifier: GPL-2.0-only */
/* `cpmu stat --for-each-cgroup`: all the events, once for each cgroup. */
#ifndef CPMU_EACH_CGROUP_H
#define CPMU_EACH_CGROUP_H

#include "stat.h"

#define MAX_CGROUPS 1024

/*
 * Gives @options the cgroups that @list names or matches, and their source. Dies
 * if there are none.
 */
void each_cgroup_select(struct stat_options *options, const char *list);

#endif /* CPMU_EACH_CGROUP_H */
