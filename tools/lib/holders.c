// SPDX-License-Identifier: MIT
#include "holders.h"

#include <stdlib.h>
#include <sys/param.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

/* Where Arm has one, it takes the cycle counter. */
bool cpmu_watchdog_has_counter(const struct cpmu_machine *machine)
{
	return (machine->zen || machine->generic) &&
	       cpmu_read_number("/proc/sys/kernel/nmi_watchdog", 0);
}

void cpmu_census_take(struct cpmu_census *census,
		      const struct cpmu_machine *machine)
{
	cpmu_read_file(CUSTOM_PMU_SYSFS "/leases", census->leases,
		       sizeof(census->leases));
	cpmu_read_file(CUSTOM_PMU_SYSFS "/holders", census->holders,
		       sizeof(census->holders));
	census->allowed = cpmu_cpus_read(CPMU_PARAMETERS "lease_cpus");
	census->online = cpmu_cpus_online();
	census->watchdog = cpmu_watchdog_has_counter(machine);
}

struct range {
	unsigned int least, most; /* @least leaves out zeros */
};

/* Of a @column in lines of numbers. Column 0 is the CPU. */
static struct range range_of(const char *text, int cpu, int column)
{
	struct range range = {};

	while (*text) {
		char *end;
		long its_cpu = strtol(text, &end, 10);
		unsigned int number = 0;

		for (int i = 1; i <= column; i++)
			number = *end == ' ' ? strtoul(end, &end, 10) : 0;
		if (number && (cpu < 0 || its_cpu == cpu)) {
			range.most = MAX(range.most, number);
			range.least = MIN(range.least ?: number, number);
		}
		for (text = end; *text && *text++ != '\n';)
			continue;
	}
	return range;
}

struct cpmu_holders cpmu_holders_on(const struct cpmu_census *census, int cpu)
{
	struct range capacity = range_of(census->leases, cpu, 2);
	unsigned int others = range_of(census->holders, cpu, 1).most;
	unsigned int watchdog = others && census->watchdog;

	return (struct cpmu_holders){
		.held = range_of(census->leases, cpu, 1).most,
		.capacity = capacity.most,
		.least_capacity = capacity.least,
		.watchdog = watchdog,
		.others = others - watchdog,
		.pinned = range_of(census->holders, cpu, 2).most,
		.displaced = range_of(census->holders, cpu, 3).most,
		.starved = range_of(census->holders, cpu, 4).most,
	};
}

/* Those of the CPUs in question on which the driver may not lease */
static cpu_set_t ruled_out(const struct cpmu_census *census, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int each = 0; each < CPU_SETSIZE; each++) {
		if ((cpu < 0 || each == cpu) &&
		    CPU_ISSET(each, &census->online) &&
		    !CPU_ISSET(each, &census->allowed))
			CPU_SET(each, &cpus);
	}
	return cpus;
}

void cpmu_holders_describe(const struct cpmu_census *census, int cpu,
			   char *text, size_t size)
{
	const struct cpmu_holders on = cpmu_holders_on(census, cpu);
	const cpu_set_t barred = ruled_out(census, cpu);
	unsigned int away = on.pinned + on.displaced + on.starved;
	const struct {
		const char *who;
		unsigned int counters;
	} parts[] = {
		{ "pinned events of custom_pmu (cpmu top, --function, :D) hold",
		  on.pinned },
		{ "a KVM guest or pinned events of the kernel's PMU took",
		  on.displaced },
		{ CPMU_STARVES, on.starved },
		{ "pinned per-CPU events of the kernel's PMU hold", on.others },
		{ "the NMI watchdog holds", on.watchdog },
		{ "rotating events share",
		  on.held > away ? on.held - away : 0 },
	};
	const char *before = ": ";

	if (CPU_COUNT(&barred)) {
		cpmu_append(text, size, ": lease_cpus rules out ");
		cpmu_cpus_describe(&barred, text, size);
		if (cpu >= 0)
			return;
		before = "; ";
	}
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
		if (!parts[i].counters)
			continue;
		cpmu_append(text, size, "%s%s %u", before, parts[i].who,
			    parts[i].counters);
		before = "; ";
	}
}
