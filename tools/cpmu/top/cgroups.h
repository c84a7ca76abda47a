/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths of cgroups, which BPF knows only by their ids. */
#ifndef CPMU_TOP_CGROUPS_H
#define CPMU_TOP_CGROUPS_H

#include <stddef.h>
#include <stdint.h>

/* It starts zeroed. */
struct cgroups {
	struct cgroup_path *paths; /* by rising id */
	size_t count;
};

/* Takes a new look at the unified hierarchy. */
void cgroups_scan(struct cgroups *cgroups);

/* For struct sheet. A cgroup that is gone is named by its id. */
char *cgroups_name(uint64_t id, void *context);

void cgroups_free(struct cgroups *cgroups);

#endif /* CPMU_TOP_CGROUPS_H */
