// SPDX-License-Identifier: GPL-2.0-only
/* Takes the checks of the counts to one CPU of each kind. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../lib/cores.h"
#include "../../lib/holders.h"
#include "doctor.h"

static bool move_to(struct doctor *doctor, int cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		return false;
	doctor->cpu = cpu;
	return true;
}

/* Stays on one of @cpus that the driver may use. False if there is none. */
static bool settle(struct doctor *doctor, cpu_set_t cpus)
{
	cpu_set_t allowed = cpmu_cpus_read(CPMU_PARAMETERS "lease_cpus");
	int here = sched_getcpu();

	if (doctor->machine)
		CPU_AND(&cpus, &cpus, &allowed);
	if (cpmu_cpus_have(&cpus, here) && move_to(doctor, here))
		return true;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &cpus) && move_to(doctor, cpu))
			return true;
	}
	return false;
}

/* MIDR_EL1.PartNum */
static unsigned int part_of(int cpu)
{
	char *text = read_text(
		"/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
		cpu);
	unsigned long midr = text ? strtoul(text, NULL, 16) : 0;

	free(text);
	return midr >> 4 & 0xfff;
}

static bool examine_kind(struct doctor *doctor,
			 const struct cpmu_core_kind *kind)
{
	char cpus[256] = "", part[16] = "";

	cpmu_cpus_describe(&kind->cpus, cpus, sizeof(cpus));
	if (!settle(doctor, kind->cpus)) {
		doctor_find(
			doctor, "cores", VERDICT_SKIPPED,
			"%s (%s): offline, or outside lease_cpus or our cpuset",
			kind->pmu, cpus);
		return false;
	}
	if (!doctor->pmu.generic)
		snprintf(part, sizeof(part), ", part 0x%03x",
			 part_of(doctor->cpu));
	doctor_find(doctor, "cores", VERDICT_OK,
		    "%s%s (%s): the next checks are on CPU %d", kind->pmu, part,
		    cpus, doctor->cpu);
	doctor_examine_counts(doctor);
	return true;
}

void doctor_examine_cores(struct doctor *doctor)
{
	struct cpmu_cores cores = {};
	struct cpmu_error error;
	bool examined = false;

	if (cpmu_capacity(error.text, sizeof(error.text), &error) < 0) {
		doctor_find_failure(doctor, "counters", &error);
		/* The driver has tried them on instructions, before we could. */
		if (strstr(error.text, CPMU_STARVES)) {
			doctor_find(
				doctor, "instructions", VERDICT_PROBLEM,
				"the counters stand still: a hypervisor may advertise counters that never count");
			doctor_fix(doctor, DOCTOR_PASS_THROUGH);
		}
		return;
	}
	doctor_find(doctor, "counters", VERDICT_OK, "%s", error.text);

	cpmu_cores_load(&cores, &doctor->pmu);
	for (size_t i = 0; i < cores.nr_kinds; i++)
		examined |= examine_kind(doctor, &cores.kinds[i]);
	if (examined)
		return;
	doctor->cpu = sched_getcpu();
	if (!settle(doctor, cpmu_cpus_online()))
		move_to(doctor, doctor->cpu);
	doctor_examine_counts(doctor);
}
