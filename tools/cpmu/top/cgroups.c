// SPDX-License-Identifier: GPL-2.0-only
#include "cgroups.h"

#include <fts.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../util.h"

struct cgroup_path {
	uint64_t id; /* the inode number of its directory */
	char *path;
};

static int compare_ids(const void *left, const void *right)
{
	const struct cgroup_path *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static void scan_tree(struct cgroups *cgroups, char *root)
{
	char *roots[] = { root, NULL };
	FTS *tree = checked(fts_open(roots,
				     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
				     NULL));
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		const char *path = entry->fts_path + strlen(root);

		if (entry->fts_info != FTS_D)
			continue;
		cgroups->paths = resized(cgroups->paths, cgroups->count + 1,
					 sizeof(*cgroups->paths));
		cgroups->paths[cgroups->count++] = (struct cgroup_path){
			.id = entry->fts_statp->st_ino,
			.path = formatted("%s", *path ? path : "/"),
		};
	}
	fts_close(tree);
	if (cgroups->count)
		qsort(cgroups->paths, cgroups->count, sizeof(*cgroups->paths),
		      compare_ids);
}

void cgroups_scan(struct cgroups *cgroups)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	cgroups_free(cgroups);
	if (!mounts)
		return;
	while (!cgroups->count && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, "cgroup2"))
			scan_tree(cgroups, mount->mnt_dir);
	}
	endmntent(mounts);
}

char *cgroups_name(uint64_t id, void *context)
{
	const struct cgroup_path key = { .id = id }, *found = NULL;
	const struct cgroups *cgroups = context;

	if (cgroups->count)
		found = bsearch(&key, cgroups->paths, cgroups->count,
				sizeof(key), compare_ids);
	if (!found)
		return formatted("[cgroup %" PRIu64 "]", id);
	return formatted("%s", found->path);
}

void cgroups_free(struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++)
		free(cgroups->paths[i].path);
	free(cgroups->paths);
	*cgroups = (struct cgroups){};
}
