// SPDX-License-Identifier: GPL-2.0-only
// The kernel's own driver finds two kinds of core, and uses each.
// guest: arm64 cpu=neoverse-n1,little-cpus=1 cpus=2 icount
// module: none
#include "lib/guest.h"

#define DEVICES "/sys/bus/event_source/devices/"
#define TURNS 100000
#define BR_RETIRED 0x21
#define PC_WRITE_RETIRED 0x0c

/* By CPU */
static const struct kind {
	const char *pmu, *midr;
	int counters, has, lacks, per_turn;
} kinds[] = {
	{ "armv8_cortex_a53", "0x00000000410fd034", 4, PC_WRITE_RETIRED,
	  BR_RETIRED, BRANCHY_TAKEN },
	{ "armv8_neoverse_n1", "0x00000000414fd0c1", 6, BR_RETIRED,
	  PC_WRITE_RETIRED, BRANCHY_BRANCHES },
};

#define CPUS ((int)ARRAY_SIZE(kinds))

static const char *pmu_file(int cpu, const char *name)
{
	static char path[128];

	trying("%s", kinds[cpu].pmu);
	snprintf(path, sizeof(path), DEVICES "%s/%s", kinds[cpu].pmu, name);
	return path;
}

static struct perf_event_attr attr_on(int cpu, uint64_t event)
{
	struct perf_event_attr attr = raw_attr(STOCK, event);

	attr.type = read_number(pmu_file(cpu, "type"));
	return attr;
}

TEST(each_kind_has_its_identity_and_its_pmu)
{
	char path[128];

	for (int cpu = 0; cpu < CPUS; cpu++) {
		check_eq(read_number(pmu_file(cpu, "cpus")), cpu);
		check_eq(!access(pmu_file(cpu, "events/br_retired"), F_OK),
			 kinds[cpu].has == BR_RETIRED);
		check_eq(!access(pmu_file(cpu, "events/pc_write_retired"),
				 F_OK),
			 kinds[cpu].has == PC_WRITE_RETIRED);
		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			 cpu);
		check_str(read_text(path), kinds[cpu].midr);
	}
}

TEST(each_kind_has_its_number_of_counters)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct perf_event_attr attr = attr_on(cpu, EVENT_INSTRUCTIONS);
		int leader;

		attr.enable_on_exec = 1; /* or the leader needs no room */
		leader = open_group(attr, 0, -1, kinds[cpu].counters);
		check_eq(try_open(attr, 0, -1, leader), -EINVAL);
	}
}

TEST(each_kind_counts_only_its_own_events)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		int has = event_open(attr_on(cpu, kinds[cpu].has), -1, cpu, -1);
		int lacks = event_open(attr_on(cpu, kinds[cpu].lacks), -1, cpu,
				       has);

		pin(cpu);
		event_enable(has);
		branchy(TURNS);
		event_disable(has);
		check_near(exact_count(has), TURNS * kinds[cpu].per_turn, 100);
		check_eq(exact_count(lacks), 0);
	}
}

/* Only its interrupts carry a count past 32 bits. */
TEST(each_kind_takes_its_interrupts)
{
	const uint64_t many = 3ULL << 32;

	for (int cpu = 0; cpu < CPUS; cpu++) {
		int fd = event_open(attr_on(cpu, EVENT_INSTRUCTIONS), -1, cpu,
				    -1);

		pin(cpu);
		event_enable(fd);
		emu_retire(many);
		event_disable(fd);
		check_range(exact_count(fd), many, many + 1000);
	}
}
