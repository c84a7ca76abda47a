// SPDX-License-Identifier: MIT
#include "cores.h"

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

void cpmu_cores_load(struct cpmu_cores *cores,
		     const struct cpmu_machine *machine)
{
	size_t count = machine->zen ? 0 : cpmu_kernel_pmus(cores->kinds);

	cores->by_midr.count = 0;
	if (machine->kinds.count > 1)
		cpmu_read_kinds(machine->provider, &cores->by_midr,
				cores->cpus_by_midr);
	cores->nr_kinds = count > 1 ? count : 0;
	for (size_t i = 0; i < cores->nr_kinds && !machine->generic; i++)
		cpmu_kind_read_events(&cores->kinds[i]);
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
	int place = cpmu_common_place(config);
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
