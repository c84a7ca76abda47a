// SPDX-License-Identifier: MIT
#include "cpus.h"

#include <ctype.h>
#include <stdlib.h>

#include "files.h"
#include "message.h"

cpu_set_t cpmu_cpus_parse(const char *text)
{
	char *at = (char *)text;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	while (isdigit((unsigned char)*at)) {
		unsigned long cpu = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) :
						  cpu;

		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, &cpus);
		at += *at == ',';
	}
	return cpus;
}

cpu_set_t cpmu_cpus_read(const char *path)
{
	char text[CPMU_SYSFS_SIZE];

	cpmu_read_file(path, text, sizeof(text));
	return cpmu_cpus_parse(text);
}

cpu_set_t cpmu_cpus_online(void)
{
	return cpmu_cpus_read("/sys/devices/system/cpu/online");
}

bool cpmu_cpus_have(const cpu_set_t *cpus, int cpu)
{
	return cpu >= 0 && cpu < CPU_SETSIZE && CPU_ISSET(cpu, cpus);
}

bool cpmu_cpus_meet(const cpu_set_t *a, const cpu_set_t *b)
{
	cpu_set_t both;

	CPU_AND(&both, a, b);
	return CPU_COUNT(&both);
}

int cpmu_cpus_first(const cpu_set_t *cpus)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, cpus))
			return cpu;
	}
	return -1;
}

void cpmu_cpus_describe(const cpu_set_t *cpus, char *text, size_t size)
{
	const char *before = CPU_COUNT(cpus) == 1 ? "CPU " : "CPUs ";

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		if (!cpmu_cpus_have(cpus, cpu - 1))
			cpmu_append(text, size, "%s%d", before, cpu);
		else if (!cpmu_cpus_have(cpus, cpu + 1))
			cpmu_append(text, size, "-%d", cpu);
		before = ",";
	}
}
