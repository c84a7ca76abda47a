// SPDX-License-Identifier: MIT
#include "remarks.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

#define TEXT_SIZE 512

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* The lasting copy of @text, or without memory @otherwise. */
static const char *keep(struct cpmu_remarks *remarks, const char *text,
			const char *otherwise)
{
	char **known = tfind(text, &remarks->texts, compare), *copy;

	if (known)
		return *known;
	copy = strdup(text);
	if (copy && tsearch(copy, &remarks->texts, compare))
		return copy;
	free(copy);
	return otherwise;
}

void cpmu_remarks_free(struct cpmu_remarks *remarks)
{
	tdestroy(remarks->texts, free);
	free(remarks->census);
}

const char *cpmu_remark_holders(struct cpmu_remarks *remarks,
				const struct cpmu_machine *machine, int cpu,
				const char *reason)
{
	char text[TEXT_SIZE];

	if (machine->provider != CPMU_BY_MODULE) {
		snprintf(text, sizeof(text),
			 "%s: other events%s had the counters of the kernel's PMU; try --passes, or the custom_pmu module",
			 reason,
			 cpmu_watchdog_has_counter(machine) ?
				 " and the NMI watchdog" :
				 "");
		return keep(remarks, text, reason);
	}
	if (!remarks->census)
		remarks->census = malloc(sizeof(*remarks->census));
	if (!remarks->census)
		return reason;
	if (!remarks->census_is_fresh)
		cpmu_census_take(remarks->census, machine);
	remarks->census_is_fresh = true;

	snprintf(text, sizeof(text), "%s", reason);
	cpmu_holders_describe(remarks->census, cpu, text, sizeof(text));
	return keep(remarks, text, reason);
}

const char *cpmu_remark_lack(struct cpmu_remarks *remarks,
			     const cpu_set_t *cpus, uint64_t config)
{
	char text[TEXT_SIZE] = "";

	cpmu_describe_lack(cpus, config, text, sizeof(text));
	return keep(remarks, text, "some of the CPUs lack the event");
}

const char *cpmu_remark_visit(struct cpmu_remarks *remarks,
			      const cpu_set_t *seen, const cpu_set_t *lacking,
			      uint64_t config, const struct cpmu_unfit *unfit)
{
	const struct {
		const cpu_set_t *cpus;
		const char *what;
	} causes[] = {
		{ lacking, NULL },
		{ &unfit->lacking, "another event of its group" },
		{ &unfit->small, "the counters for its group" },
	};
	char text[TEXT_SIZE] = "";

	for (size_t i = 0; i < sizeof(causes) / sizeof(*causes); i++) {
		if (!cpmu_cpus_meet(seen, causes[i].cpus))
			continue;
		if (causes[i].what) {
			cpmu_cpus_describe(causes[i].cpus, text, sizeof(text));
			cpmu_append(text, sizeof(text), " lack%s %s",
				    CPU_COUNT(causes[i].cpus) == 1 ? "s" : "",
				    causes[i].what);
		} else {
			cpmu_describe_lack(lacking, config, text, sizeof(text));
		}
		cpmu_append(
			text, sizeof(text),
			", and the target ran there: taskset can keep it away");
		return keep(remarks, text,
			    "the target ran on a CPU that cannot count it");
	}
	return NULL;
}

const char *cpmu_remark_zero(struct cpmu_remarks *remarks,
			     const struct cpmu_machine *machine,
			     const struct cpmu_event *event,
			     const struct cpmu_value *value)
{
	char text[TEXT_SIZE];

	if (!machine->is_virtual || event->software || !value->has_count ||
	    value->raw)
		return event->note;
	if (!event->note)
		return CPMU_FILTER_NOTE;
	snprintf(text, sizeof(text), "%s; " CPMU_FILTER_NOTE, event->note);
	return keep(remarks, text, CPMU_FILTER_NOTE);
}
