// SPDX-License-Identifier: GPL-2.0-only
#include "pmu.h"

#include <stdlib.h>
#include <string.h>

#include "../../include/uapi/custom_pmu.h"
#include "../lib/machine.h"
#include "util.h"

static unsigned int insisted;
static unsigned int by_option; /* what --pmu made it */

unsigned int cpmu_default_pmu_flag(void)
{
	return insisted;
}

/* As reports and sysfs call it */
static bool is_kernels(const char *name)
{
	struct cpmu_machine machine;

	return !strcasecmp(name, "kernel") || !strcasecmp(name, "cpu") ||
	       (!cpmu_machine_choose(&machine, CPMU_KERNEL_PMU, NULL) &&
		!strcasecmp(name, machine.pmu));
}

void pmu_insist(const char *name)
{
	char *copy = formatted("%s", name);

	name = trimmed(copy);
	if (!strcasecmp(name, CUSTOM_PMU_NAME))
		insisted = CPMU_MODULE_PMU;
	else if (is_kernels(name))
		insisted = CPMU_KERNEL_PMU;
	else
		die("--pmu takes custom_pmu, or kernel or that PMU's own name, not '%s'",
		    name);
	free(copy);
	by_option = insisted;
	pmu_name();
}

unsigned int pmu_leave_open(void)
{
	insisted = by_option;
	return insisted;
}

const char *pmu_name(void)
{
	struct cpmu_machine machine;
	struct cpmu_error error;

	if (cpmu_machine_load(&machine, &error))
		die("%s", error.text);
	if (machine.provider != CPMU_BY_SOFTWARE)
		insisted = machine.provider == CPMU_BY_MODULE ?
				   CPMU_MODULE_PMU :
				   CPMU_KERNEL_PMU;
	return interned(machine.pmu);
}
