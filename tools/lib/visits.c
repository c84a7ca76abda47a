// SPDX-License-Identifier: MIT
#include "visits.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "message.h"
#include "refusal.h"

/* The driver admits a thread's group if any CPU has room, so ask about one. */
static bool is_too_small(const struct cpmu_request *request,
			 const struct cpmu_core_kind *kind)
{
	struct cpmu_request trial = *request;
	cpu_set_t online = cpmu_cpus_online();
	struct cpmu_group group;
	int ret;

	CPU_AND(&online, &online, &kind->cpus);
	trial.cpu = cpmu_cpus_first(&online);
	trial.thread = 0;
	trial.flags = 0;
	trial.trial = true;
	ret = cpmu_group_open(&group, &trial, NULL);
	cpmu_group_close(&group);
	return ret == CPMU_ERROR_TOO_MANY;
}

struct cpmu_unfit cpmu_find_unfit(const struct cpmu_request *request)
{
	const struct cpmu_cores *cores = request->cores;
	struct cpmu_unfit unfit = {};
	size_t counted = 0;

	for (size_t i = 0; i < request->count; i++) {
		cpu_set_t cpus = cpmu_event_lacking(cores, &request->events[i]);

		CPU_OR(&unfit.lacking, &unfit.lacking, &cpus);
		counted += !request->events[i].software;
	}
	for (size_t i = 0; counted > 1 && i < cores->nr_kinds; i++) {
		if (is_too_small(request, &cores->kinds[i]))
			CPU_OR(&unfit.small, &unfit.small,
			       &cores->kinds[i].cpus);
	}
	return unfit;
}

int cpmu_visits_open(struct cpmu_visits *visits, const cpu_set_t *cpus,
		     const struct cpmu_request *request,
		     struct cpmu_error *error)
{
	bool on_exec = request->flags & CPMU_START_ON_EXEC;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.inherit = !!(request->flags & CPMU_INHERIT),
		.disabled = on_exec,
		.enable_on_exec = on_exec,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (!CPU_COUNT(cpus))
		return 0;
	visits->lookouts = calloc(CPU_COUNT(cpus), sizeof(*visits->lookouts));
	if (!visits->lookouts)
		return cpmu_fail_memory(error);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int fd;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		fd = cpmu_perf_open(&attr, request->thread, cpu, -1, 0);
		if (fd < 0)
			return cpmu_fail_open(request, 0, errno, error);
		visits->lookouts[visits->count++] =
			(struct cpmu_lookout){ .cpu = cpu, .fd = fd };
	}
	return 0;
}

void cpmu_visits_close(struct cpmu_visits *visits)
{
	for (size_t i = 0; i < visits->count; i++)
		close(visits->lookouts[i].fd);
	free(visits->lookouts);
}

void cpmu_visits_read(struct cpmu_visits *visits)
{
	for (size_t i = 0; i < visits->count; i++) {
		struct cpmu_lookout *lookout = &visits->lookouts[i];
		struct {
			uint64_t count, time;
		} got = { .time = lookout->time };

		/* In doubt, it was there. */
		if (read(lookout->fd, &got, sizeof(got)) != sizeof(got) ||
		    got.time != lookout->time)
			CPU_SET(lookout->cpu, &visits->seen);
		lookout->time = got.time;
	}
}
