// SPDX-License-Identifier: GPL-2.0-only
/* What the checks share: opening events, and comparing counts. */
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor.h"

double doctor_error(uint64_t count, uint64_t truth)
{
	return fabs((double)count - (double)truth) / (double)truth;
}

/* Naming the CPU gets us its own events and its own number of counters. */
struct cpmu_set *doctor_open(const struct doctor *doctor, const char *events,
			     unsigned int flags, struct cpmu_error *error)
{
	struct cpmu_set *set = cpmu_create(events, flags, error);

	if (set && cpmu_attach(set, 0, doctor->cpu, error) < 0) {
		cpmu_close(set);
		return NULL;
	}
	return set;
}

/* Any other failure is left to the check, which reports it. */
bool doctor_has(const struct doctor *doctor, const char *event)
{
	struct cpmu_set *set = doctor_open(doctor, event, 0, NULL);
	bool lacks = set && cpmu_get(set, 0)->status == CPMU_NOT_SUPPORTED;

	cpmu_close(set);
	return !lacks;
}

int doctor_open_event(struct perf_event_attr *attr, int cpu)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, 0, cpu, -1, 0);
}

/* Where cores differ, the CPU also chooses among the kernel's PMUs. */
int doctor_open_kernel_instructions(const struct doctor *doctor)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };

	return doctor_open_event(&attr, doctor->cpu);
}

struct cpmu_holders doctor_holders(const struct doctor *doctor)
{
	struct cpmu_census census;

	cpmu_census_take(&census, &doctor->pmu);
	return cpmu_holders_on(&census, doctor->cpu);
}
