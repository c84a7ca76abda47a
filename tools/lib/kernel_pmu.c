// SPDX-License-Identifier: MIT
#include "kernel_pmu.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"

/* @found is its directory, or a file in that. */
static void load_kind(struct cpmu_core_kind *kind, const char *found)
{
	const char *name = found + strlen(CPMU_DEVICES);
	char path[PATH_MAX];

	*kind = (struct cpmu_core_kind){};
	snprintf(kind->pmu, sizeof(kind->pmu), "%.*s", (int)strcspn(name, "/"),
		 name);
	snprintf(path, sizeof(path), CPMU_DEVICES "%s/type", kind->pmu);
	kind->type = cpmu_read_number(path, 0);
	snprintf(path, sizeof(path), CPMU_DEVICES "%s/cpus", kind->pmu);
	kind->cpus = cpmu_cpus_read(path);
}

/* x86 calls it "cpu"; the others, and hybrid x86, list their CPUs. */
size_t cpmu_kernel_pmus(struct cpmu_core_kind *kinds)
{
	size_t count = 0;
	glob_t found;

	if (glob(CPMU_DEVICES "cpu", 0, NULL, &found) &&
	    glob(CPMU_DEVICES "*/cpus", 0, NULL, &found))
		return 0;
	for (; count < found.gl_pathc && count < CPMU_MAX_CORE_KINDS; count++)
		load_kind(&kinds[count], found.gl_pathv[count]);
	globfree(&found);
	return count;
}

void cpmu_kind_read_events(struct cpmu_core_kind *kind)
{
	char path[PATH_MAX], text[32];
	glob_t events;

	snprintf(path, sizeof(path), CPMU_DEVICES "%s/events/*", kind->pmu);
	if (glob(path, GLOB_NOSORT, NULL, &events))
		return;
	for (size_t i = 0; i < events.gl_pathc; i++) {
		const char *equals;
		int place = -1;

		cpmu_read_file(events.gl_pathv[i], text, sizeof(text));
		equals = strchr(text, '=');
		if (equals)
			place = cpmu_common_place(strtoull(equals + 1, NULL,
							   0));
		if (place >= 0)
			kind->has[place] = true;
	}
	globfree(&events);
}
