// SPDX-License-Identifier: MIT
#include "machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "../../driver/events/arm/table.h"
#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define MODULE CUSTOM_PMU_SYSFS
#define CAPS MODULE "/caps/"
#define MIDR "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1"

#define PMU_FLAGS (CPMU_MODULE_PMU | CPMU_KERNEL_PMU)

__attribute__((weak)) unsigned int cpmu_default_pmu_flag(void)
{
	return 0;
}

static void read_modules_kinds(struct cpmu_arm_kinds *kinds, cpu_set_t *cpus)
{
	char text[CPMU_SYSFS_SIZE], *rest = text;

	cpmu_read_file(MODULE "/kinds", text, sizeof(text));
	for (; rest && *rest && kinds->count < CPMU_ARM_MAX_KINDS;
	     kinds->count++) {
		char *line = strsep(&rest, "\n");

		kinds->midr[kinds->count] = strtoul(line, &line, 16);
		cpus[kinds->count] = cpmu_cpus_parse(line + strspn(line, " "));
	}
}

static void add_to_its_kind(struct cpmu_arm_kinds *kinds, cpu_set_t *cpus,
			    int cpu)
{
	char path[PATH_MAX], text[32];
	unsigned int kind = 0;
	uint32_t midr;

	snprintf(path, sizeof(path), MIDR, cpu);
	cpmu_read_file(path, text, sizeof(text));
	midr = strtoul(text, NULL, 16);
	while (kind < kinds->count && kinds->midr[kind] != midr)
		kind++;
	if (!midr || kind == CPMU_ARM_MAX_KINDS)
		return;
	if (kind == kinds->count)
		kinds->midr[kinds->count++] = midr;
	CPU_SET(cpu, &cpus[kind]);
}

void cpmu_read_kinds(enum cpmu_provider provider, struct cpmu_arm_kinds *kinds,
		     cpu_set_t *cpus)
{
	cpu_set_t found[CPMU_ARM_MAX_KINDS] = {};

	kinds->count = 0;
	if (provider == CPMU_BY_MODULE) {
		read_modules_kinds(kinds, found);
	} else {
		cpu_set_t online = cpmu_cpus_online();

		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
			if (CPU_ISSET(cpu, &online))
				add_to_its_kind(kinds, found, cpu);
		}
	}
	if (cpus)
		memcpy(cpus, found, sizeof(found));
}

static bool module_lists(const char *name)
{
	char path[sizeof(MODULE "/events/") + NAME_MAX];

	snprintf(path, sizeof(path), MODULE "/events/%s", name);
	return !access(path, F_OK);
}

int cpmu_fail_no_module(struct cpmu_error *error)
{
	struct cpmu_core_kind kinds[CPMU_MAX_CORE_KINDS];

	if (!access(MODULE, F_OK))
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"custom_pmu/.../ is for the module alone, and the kernel's PMU was asked for: write cpu/.../");
	if (cpmu_kernel_pmus(kinds))
		return cpmu_fail(
			error, CPMU_ERROR_NO_MODULE,
			"the custom_pmu module is not loaded: run 'sudo modprobe custom_pmu', or 'cpmu doctor' if that fails");
	return cpmu_fail(
		error, CPMU_ERROR_NO_MODULE,
		"the custom_pmu module is not loaded, and " CPMU_NO_COUNTERS
		": see 'cpmu doctor'");
}

static int load_module(struct cpmu_machine *machine, struct cpmu_error *error)
{
	long type = cpmu_read_number(MODULE "/type", -1);
	char branches[8];

	if (type < 0)
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot read " MODULE "/type: %m");
	if (access(CAPS "carries", F_OK))
		return cpmu_fail(
			error, CPMU_ERROR_NO_MODULE,
			"the custom_pmu module that is loaded is older than this program: run 'sudo rmmod custom_pmu && sudo modprobe custom_pmu'");

	*machine = (struct cpmu_machine){
		.provider = CPMU_BY_MODULE,
		.pmu = CUSTOM_PMU_NAME,
		.type = type,
		.counters = cpmu_read_number(CAPS "num_counters", 0),
		.counter_width = cpmu_read_number(CAPS "counter_width", 0),
		.is_virtual = cpmu_read_number(CAPS "virtual", 0),
		.lists = module_lists,
	};

	cpmu_read_line(CAPS "model", machine->model, sizeof(machine->model));
	for (int zen = CPMU_AMD_ZEN1; zen <= CPMU_AMD_ZEN6; zen++) {
		if (!strcmp(machine->model, cpmu_amd_generation_name(zen)))
			machine->zen = zen;
	}
	/* A later family is "zen6" too, but gets no vendor names. */
	if (machine->zen == CPMU_AMD_ZEN6 && !module_lists("amd_ex_ret_instr"))
		machine->zen = CPMU_AMD_LATER;
	if (!machine->zen)
		cpmu_read_kinds(CPMU_BY_MODULE, &machine->kinds, NULL);

	cpmu_read_line(CAPS "branches", branches, sizeof(branches));
	if (!strcmp(branches, "all"))
		machine->branches = CPMU_BRANCHES_ALL;
	else if (!strcmp(branches, "taken"))
		machine->branches = CPMU_BRANCHES_TAKEN;
	return 0;
}

#ifdef __x86_64__
#define HYGON_EBX 0x6f677948
#define HYPERVISOR_ECX (1U << 31)

static void identify_x86(struct cpmu_machine *machine)
{
	unsigned int eax, ebx, ecx, edx, vendor;

	__cpuid(0, eax, vendor, ecx, edx);
	__cpuid(1, eax, ebx, ecx, edx);
	machine->is_virtual = ecx & HYPERVISOR_ECX;
	if (vendor == signature_AMD_ebx || vendor == HYGON_EBX)
		machine->zen = cpmu_amd_generation((eax >> 8 & 0xf) +
							   (eax >> 20 & 0xff),
						   (eax >> 4 & 0xf) |
							   (eax >> 12 & 0xf0));
	if (!machine->zen)
		return;
	machine->generic = false;
	snprintf(machine->model, sizeof(machine->model), "%s",
		 cpmu_amd_generation_name(machine->zen));
}
#else
static void identify_x86(struct cpmu_machine *machine)
{
	(void)machine;
}
#endif

static enum cpmu_branches branches_of(const bool *has)
{
	if (has[CPMU_ARM_BR_RETIRED])
		return CPMU_BRANCHES_ALL;
	return has[CPMU_ARM_PC_WRITE_RETIRED] ? CPMU_BRANCHES_TAKEN :
						CPMU_BRANCHES_NONE;
}

/* As in the module, "branches" prefers an event that every core has. */
static void identify_arm(struct cpmu_machine *machine,
			 struct cpmu_core_kind *kinds, size_t count)
{
	bool all_have[CPMU_COMMON_EVENTS];

	for (size_t kind = 0; kind < count; kind++) {
		cpmu_kind_read_events(&kinds[kind]);
		for (int i = 0; i < CPMU_COMMON_EVENTS; i++) {
			machine->has[i] |= kinds[kind].has[i];
			all_have[i] = (!kind || all_have[i]) &&
				      kinds[kind].has[i];
		}
	}
	machine->has[CPMU_ARM_SW_INCR] = true; /* the kernel hides it */
	machine->generic = false;
	machine->branches = branches_of(all_have) ?: branches_of(machine->has);
	snprintf(machine->model, sizeof(machine->model), "pmuv3");
	cpmu_read_kinds(CPMU_BY_KERNEL, &machine->kinds, NULL);
}

static bool load_kernel_pmu(struct cpmu_machine *machine)
{
	struct cpmu_core_kind kinds[CPMU_MAX_CORE_KINDS];
	size_t count = cpmu_kernel_pmus(kinds);

	if (!count)
		return false;
	*machine = (struct cpmu_machine){ .provider = CPMU_BY_KERNEL,
					  .type = kinds->type,
					  .generic = true,
					  .branches = CPMU_BRANCHES_ALL };
	for (size_t i = 0; i < count; i++)
		cpmu_append(machine->pmu, sizeof(machine->pmu), "%s%s",
			    i ? "+" : "", kinds[i].pmu);
	if (!strncmp(kinds->pmu, "armv8", 5) ||
	    !strncmp(kinds->pmu, "armv9", 5))
		identify_arm(machine, kinds, count);
	else if (count == 1)
		identify_x86(machine);
	return true;
}

int cpmu_machine_choose(struct cpmu_machine *machine, unsigned int flags,
			struct cpmu_error *error)
{
	unsigned int wanted = flags & PMU_FLAGS ?: cpmu_default_pmu_flag();

	if (wanted == PMU_FLAGS)
		return cpmu_fail(
			error, CPMU_ERROR_INVALID,
			"choose one of CPMU_MODULE_PMU and CPMU_KERNEL_PMU");
	if (wanted != CPMU_KERNEL_PMU && !access(MODULE, F_OK))
		return load_module(machine, error);
	if (wanted == CPMU_MODULE_PMU)
		return cpmu_fail_no_module(error);
	if (load_kernel_pmu(machine))
		return 0;
	if (wanted)
		return cpmu_fail(error, CPMU_ERROR_NO_COUNTER,
				 CPMU_NO_COUNTERS ": see 'cpmu doctor'");
	*machine = (struct cpmu_machine){ .provider = CPMU_BY_SOFTWARE,
					  .pmu = "software",
					  .generic = true };
	return 0;
}
