// SPDX-License-Identifier: MIT
#include "machine.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define CAPS CUSTOM_PMU_SYSFS "/caps/"

void cpmu_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
}

static void read_line(const char *path, char *line, size_t size)
{
	cpmu_read_file(path, line, size);
	line[strcspn(line, "\n")] = '\0';
}

long cpmu_read_number(const char *path, long otherwise)
{
	char line[32], *end;
	long number;

	read_line(path, line, sizeof(line));
	number = strtol(line, &end, 10);
	return end == line ? otherwise : number;
}

void cpmu_read_kinds(struct cpmu_arm_kinds *kinds, cpu_set_t *cpus)
{
	char text[CPMU_SYSFS_SIZE], *rest = text;

	cpmu_read_file(CUSTOM_PMU_SYSFS "/kinds", text, sizeof(text));
	for (kinds->count = 0;
	     rest && *rest && kinds->count < CPMU_ARM_MAX_KINDS;
	     kinds->count++) {
		char *line = strsep(&rest, "\n");

		kinds->midr[kinds->count] = strtoul(line, &line, 16);
		if (cpus)
			cpus[kinds->count] =
				cpmu_cpus_parse(line + strspn(line, " "));
	}
}

static bool sysfs_lists(const char *name)
{
	char path[sizeof(CUSTOM_PMU_SYSFS "/events/") + NAME_MAX];

	snprintf(path, sizeof(path), CUSTOM_PMU_SYSFS "/events/%s", name);
	return !access(path, F_OK);
}

/* x86 calls it "cpu"; the others, and hybrid x86, list their CPUs. */
static bool kernel_has_pmu(void)
{
	glob_t found;
	bool has = !glob("/sys/bus/event_source/devices/{cpu,*/cpus}",
			 GLOB_BRACE, NULL, &found);

	globfree(&found);
	return has;
}

static int fail_absent(struct cpmu_error *error)
{
	if (kernel_has_pmu())
		return cpmu_fail(
			error, CPMU_ERROR_NO_MODULE,
			"the custom_pmu module is not loaded: run 'sudo modprobe custom_pmu', or 'cpmu doctor' if that fails");
	return cpmu_fail(
		error, CPMU_ERROR_NO_MODULE,
		"the custom_pmu module is not loaded, and the kernel sees no hardware counters (a virtual machine without a PMU?): see 'cpmu doctor'");
}

int cpmu_machine_load(struct cpmu_machine *machine, struct cpmu_error *error)
{
	long type = cpmu_read_number(CUSTOM_PMU_SYSFS "/type", -1);
	char branches[8];

	if (access(CUSTOM_PMU_SYSFS, F_OK))
		return fail_absent(error);
	if (type < 0)
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot read " CUSTOM_PMU_SYSFS "/type: %m");
	if (access(CAPS "carries", F_OK))
		return cpmu_fail(
			error, CPMU_ERROR_NO_MODULE,
			"the custom_pmu module that is loaded is older than this program: run 'sudo rmmod custom_pmu && sudo modprobe custom_pmu'");

	*machine = (struct cpmu_machine){
		.type = type,
		.counters = cpmu_read_number(CAPS "num_counters", 0),
		.counter_width = cpmu_read_number(CAPS "counter_width", 0),
		.is_virtual = cpmu_read_number(CAPS "virtual", 0),
		.lists = sysfs_lists,
	};

	read_line(CAPS "model", machine->model, sizeof(machine->model));
	for (int zen = CPMU_AMD_ZEN1; zen <= CPMU_AMD_ZEN6; zen++) {
		if (!strcmp(machine->model, cpmu_amd_generation_name(zen)))
			machine->zen = zen;
	}
	/* A later family is "zen6" too, but gets no vendor names. */
	if (machine->zen == CPMU_AMD_ZEN6 && !sysfs_lists("amd_ex_ret_instr"))
		machine->zen = CPMU_AMD_LATER;
	if (!machine->zen)
		cpmu_read_kinds(&machine->kinds, NULL);

	read_line(CAPS "branches", branches, sizeof(branches));
	if (!strcmp(branches, "all"))
		machine->branches = CPMU_BRANCHES_ALL;
	else if (!strcmp(branches, "taken"))
		machine->branches = CPMU_BRANCHES_TAKEN;
	return 0;
}
