// SPDX-License-Identifier: MIT
#include "tracepoint.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "message.h"

#define TRACEFS "/sys/kernel/tracing"
#define UNDER_DEBUGFS "/sys/kernel/debug/tracing"

struct search {
	const char *root;
	char system[NAME_MAX + 1], event[NAME_MAX + 1];
	cpmu_tracepoint_fn found;
	void *data;
	size_t matches;
	bool forbidden;
};

static bool matches(const char *pattern, const struct dirent *entry)
{
	return *entry->d_name != '.' &&
	       !fnmatch(pattern, entry->d_name, FNM_CASEFOLD);
}

static int offer(struct search *search, const char *system, const char *event)
{
	char path[PATH_MAX];
	long id;

	snprintf(path, sizeof(path), "%s/%s/%s/id", search->root, system,
		 event);
	id = cpmu_read_number(path, -1);
	if (id < 0) {
		search->forbidden |= access(path, R_OK) && errno == EACCES;
		return 0;
	}
	search->matches++;
	snprintf(path, sizeof(path), "%s:%s", system, event);
	return search->found(search->data, path, id);
}

/* Searches the events of @system or, for NULL, the systems. */
// NOLINTNEXTLINE(misc-no-recursion): one level deep
static int search_in(struct search *search, const char *system)
{
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	int count, ret = 0;

	snprintf(path, sizeof(path), "%s/%s", search->root, system ?: "");
	count = scandir(path, &entries, NULL, alphasort);
	search->forbidden |= count < 0 && errno == EACCES;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!ret && matches(system ? search->event : search->system,
				    entries[i]))
			ret = system ? offer(search, system, name) :
				       search_in(search, name);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

/* Only root may look into debugfs, so a refusal there tells nothing. */
static const char *find_root(void)
{
	if (!access(TRACEFS "/events", F_OK) || errno == EACCES)
		return TRACEFS "/events";
	return access(UNDER_DEBUGFS "/events", F_OK) ? NULL :
						       UNDER_DEBUGFS "/events";
}

int cpmu_find_tracepoints(struct cpmu_word system, struct cpmu_word event,
			  cpmu_tracepoint_fn found, void *data,
			  struct cpmu_error *error)
{
	struct search search = { .root = find_root(),
				 .found = found,
				 .data = data };
	int ret;

	snprintf(search.system, sizeof(search.system), "%.*s",
		 CPMU_SHOW(system));
	snprintf(search.event, sizeof(search.event), "%.*s", CPMU_SHOW(event));
	if (!search.root)
		return cpmu_fail(
			error, CPMU_ERROR_UNKNOWN_EVENT,
			"'%s:%s' would be a tracepoint, and tracefs is not mounted: run 'sudo mount -t tracefs nodev " TRACEFS
			"'",
			search.system, search.event);
	ret = search_in(&search, NULL);
	if (ret || search.matches)
		return ret;
	if (search.forbidden)
		return cpmu_fail(
			error, CPMU_ERROR_PERMISSION,
			"no permission to look up the tracepoint '%s:%s' in %s: run as root",
			search.system, search.event, search.root);
	return cpmu_fail(
		error, CPMU_ERROR_UNKNOWN_EVENT,
		"unknown tracepoint '%s:%s': see 'cpmu list tracepoint'",
		search.system, search.event);
}
