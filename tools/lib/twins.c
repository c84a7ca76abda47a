// SPDX-License-Identifier: MIT
/* Where the kernel has a PMU for each kind of core, a group is opened on each. */
#include <errno.h>
#include <stdlib.h>

#include "message.h"
#include "refusal.h"

static bool takes_counters(const struct cpmu_request *request)
{
	for (size_t i = 0; i < request->count; i++) {
		if (!request->events[i].software && !request->events[i].absent)
			return true;
	}
	return false;
}

/* For a thread, visits.c watches the kinds of core that are left out. */
static bool is_for_kind(const struct cpmu_request *request,
			const struct cpmu_core_kind *kind)
{
	if (request->cpu >= 0)
		return cpmu_cpus_have(&kind->cpus, request->cpu);
	for (size_t i = 0; i < request->count; i++) {
		cpu_set_t lacking = cpmu_event_lacking(request->cores,
						       &request->events[i]);

		if (cpmu_cpus_meet(&lacking, &kind->cpus))
			return false;
	}
	return true;
}

static int add_twin(struct cpmu_group *group,
		    const struct cpmu_request *request,
		    struct cpmu_error *error)
{
	struct cpmu_group *twin = malloc(sizeof(*twin));
	int ret;

	if (!twin)
		return cpmu_fail_memory(error);
	ret = cpmu_group_open_one(twin, request, error);
	if (ret) {
		group->fitted = twin->fitted;
		free(twin);
		return ret;
	}
	for (size_t i = 0; i < request->count; i++) {
		if (twin->slots[i] == CPMU_NO_SLOT)
			group->slots[i] = CPMU_NO_SLOT;
	}
	twin->twin = group->twin;
	group->twin = twin;
	return 0;
}

static int open_on_kinds(struct cpmu_group *group, struct cpmu_request request,
			 struct cpmu_error *error)
{
	bool on_all = request.trial && request.flags & CPMU_UNROTATED;
	const struct cpmu_cores *cores = request.cores;
	int ret = 0;

	*group = (struct cpmu_group){};
	for (size_t i = 0; i < cores->nr_kinds; i++) {
		request.kind = &cores->kinds[i];
		if (!on_all && !is_for_kind(&request, request.kind))
			continue;
		ret = group->fds ? add_twin(group, &request, error) :
				   cpmu_group_open_one(group, &request, error);
		if (ret && (ret != CPMU_ERROR_TOO_MANY || on_all)) {
			cpmu_group_close(group);
			return ret;
		}
	}
	if (group->fds)
		return 0;
	if (!ret && request.cpu >= 0)
		return cpmu_fail_open(&request, 0, ENODEV, error);
	return ret   ?:
		       cpmu_fail(
			       error, CPMU_ERROR_TOO_MANY,
			       "no kind of core has all the events of the group of '%.120s'",
			       request.events->name);
}

int cpmu_group_open(struct cpmu_group *group,
		    const struct cpmu_request *request,
		    struct cpmu_error *error)
{
	if (request->machine->provider == CPMU_BY_MODULE ||
	    !request->cores->nr_kinds || !takes_counters(request))
		return cpmu_group_open_one(group, request, error);
	return open_on_kinds(group, *request, error);
}

void cpmu_group_close(struct cpmu_group *group)
{
	while (group->twin) {
		struct cpmu_group *twin = group->twin;

		group->twin = twin->twin;
		cpmu_group_close_one(twin);
		free(twin);
	}
	cpmu_group_close_one(group);
}
