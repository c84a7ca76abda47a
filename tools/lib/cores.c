// SPDX-License-Identifier: MIT
#include "cores.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define DEVICES "/sys/bus/event_source/devices/"

#define LOW_BITS 0x3f
#define HIGH_RANGE 0x4000

/* The event's place among the common ones, or -1. */
static int place_of(uint64_t config)
{
	if (!cpmu_arm_is_common(config))
		return -1;
	return (int)(config & LOW_BITS) +
	       (config & HIGH_RANGE ? LOW_BITS + 1 : 0);
}

static void load_kind(struct cpmu_core_kind *kind, const char *directory)
{
	char path[PATH_MAX], text[32];
	glob_t events;

	*kind = (struct cpmu_core_kind){};
	snprintf(kind->pmu, sizeof(kind->pmu), "%s",
		 directory + strlen(DEVICES));
	snprintf(path, sizeof(path), "%s/cpus", directory);
	kind->cpus = cpmu_cpus_read(path);

	snprintf(path, sizeof(path), "%s/events/*", directory);
	if (glob(path, GLOB_NOSORT, NULL, &events))
		return;
	for (size_t i = 0; i < events.gl_pathc; i++) {
		const char *equals;
		int place;

		cpmu_read_file(events.gl_pathv[i], text, sizeof(text));
		equals = strchr(text, '=');
		place = equals ? place_of(strtoull(equals + 1, NULL, 0)) : -1;
		if (place >= 0)
			kind->has[place] = true;
	}
	globfree(&events);
}

void cpmu_cores_load(struct cpmu_cores *cores,
		     const struct cpmu_machine *machine)
{
	glob_t pmus;

	cores->nr_kinds = 0;
	cores->by_midr.count = 0;
	if (machine->kinds.count > 1)
		cpmu_read_kinds(&cores->by_midr, cores->cpus_by_midr);
	if (machine->zen || glob(DEVICES "armv[89]_*", 0, NULL, &pmus))
		return;
	while (pmus.gl_pathc > 1 && cores->nr_kinds < pmus.gl_pathc &&
	       cores->nr_kinds < CPMU_MAX_CORE_KINDS) {
		load_kind(&cores->kinds[cores->nr_kinds],
			  pmus.gl_pathv[cores->nr_kinds]);
		cores->nr_kinds++;
	}
	globfree(&pmus);
}

static cpu_set_t not_chosen(const struct cpmu_cores *cores, uint64_t config)
{
	cpu_set_t cpus = {};

	for (unsigned int i = 0; i < cores->by_midr.count; i++) {
		if (!(config & BIT_ULL(CPMU_ARM_KINDS_SHIFT + i)))
			CPU_OR(&cpus, &cpus, &cores->cpus_by_midr[i]);
	}
	return cpus;
}

cpu_set_t cpmu_cores_lacking(const struct cpmu_cores *cores, uint64_t config)
{
	int place = place_of(config);
	bool listed = false;
	cpu_set_t cpus;

	if (config & CUSTOM_PMU_ARM_KINDS)
		return not_chosen(cores, config);
	CPU_ZERO(&cpus);
	for (size_t i = 0; place >= 0 && i < cores->nr_kinds; i++) {
		if (cores->kinds[i].has[place])
			listed = true;
		else
			CPU_OR(&cpus, &cpus, &cores->kinds[i].cpus);
	}
	/* The kernel has no name for some events, and so lists them nowhere. */
	if (!listed)
		CPU_ZERO(&cpus);
	return cpus;
}

void cpmu_describe_lack(const cpu_set_t *cpus, uint64_t config, char *text,
			size_t size)
{
	cpmu_cpus_describe(cpus, text, size);
	/* No core says which events of its own it has, and tables have gaps. */
	if (config & CUSTOM_PMU_ARM_KINDS)
		cpmu_append(text, size, " may lack the event");
	else
		cpmu_append(text, size, " lack%s the event",
			    CPU_COUNT(cpus) == 1 ? "s" : "");
}
