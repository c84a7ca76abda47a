// SPDX-License-Identifier: GPL-2.0-only
/* The back end for Arm PMUv3. A machine's cores may differ in every respect. */
#include <asm/cputype.h>
#include <asm/hypervisor.h>
#include <linux/arm-smccc.h>
#include <linux/bitfield.h>
#include <linux/percpu.h>
#include <linux/perf/arm_pmu.h>
#include <linux/printk.h>
#include <linux/sysfs.h>

#include "registers.h"

#define DFR0_PMUVER GENMASK_ULL(11, 8)
#define PMCR_COUNTERS GENMASK_ULL(15, 11)

#define FIRST_STALL_SLOT 0x3d
#define LAST_STALL_SLOT 0x3f

/* In config1 of the kernel's driver. It chains two counters if they are short. */
#define LEASE_LONG BIT_ULL(0)

static DEFINE_PER_CPU(struct cpmu_arm_core, cores);

/* The CPUs that were online at load. It does not change, as sysfs cannot. */
static struct cpmu_arm_machine machine;

static bool arm_is_virtual(void)
{
	return kvm_arm_hyp_service_available(ARM_SMCCC_KVM_FUNC_FEATURES);
}

static struct cpmu_shape arm_probe_cpu(void)
{
	struct cpmu_arm_core *core = this_cpu_ptr(&cores);

	core->version = FIELD_GET(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1));
	if (!cpmu_arm_version_name(core))
		return (struct cpmu_shape){};

	core->midr = read_cpuid_id();
	core->pmceid[0] = read_sysreg(pmceid0_el0);
	core->pmceid[1] = read_sysreg(pmceid1_el0);
	return (struct cpmu_shape){
		.counters = FIELD_GET(PMCR_COUNTERS, read_sysreg(pmcr_el0)),
		.width = cpmu_arm_width(core),
		.cycles = true,
	};
}

static int arm_probe(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cpmu_arm_add_core(&machine, per_cpu_ptr(&cores, cpu));
	if (cpmu_arm_version_name(&machine.some))
		return 0;
	pr_err("no counters: this CPU has no PMUv3, or a hypervisor hides it\n");
	return -ENODEV;
}

static const char *arm_model(void)
{
	return cpmu_arm_version_name(&machine.every);
}

static enum cpmu_branches arm_branches(void)
{
	return cpmu_arm_branches(&machine);
}

static int arm_walk_aliases(cpmu_alias_fn fn, void *data)
{
	return cpmu_arm_walk_names(&machine, fn, data);
}

static ssize_t arm_show_config(u64 config, char *page)
{
	u64 kinds = FIELD_GET(CUSTOM_PMU_ARM_KINDS, config);

	if (!kinds)
		return sysfs_emit(page, "event=0x%04llx\n", config);
	return sysfs_emit(page, "event=0x%04llx,kinds=0x%llx\n",
			  config & CUSTOM_PMU_ARM_EVENT, kinds);
}

static ssize_t arm_show_kinds(char *page)
{
	unsigned int kind;
	int length = 0, cpu;
	cpumask_var_t cpus;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	for (kind = 0; kind < machine.kinds.count; kind++) {
		u32 midr = machine.kinds.midr[kind];

		cpumask_clear(cpus);
		for_each_possible_cpu(cpu)
			if (per_cpu_ptr(&cores, cpu)->midr == midr)
				cpumask_set_cpu(cpu, cpus);
		length += sysfs_emit_at(page, length, "%#010x %*pbl\n", midr,
					cpumask_pr_args(cpus));
	}
	free_cpumask_var(cpus);
	return length;
}

static int arm_check(u64 config, int cpu)
{
	/* KVM counts these if its host can, but never puts them in PMCEID. */
	if (config >= FIRST_STALL_SLOT && config <= LAST_STALL_SLOT &&
	    arm_is_virtual())
		return 0;
	return cpmu_arm_check_on(&machine,
				 cpu < 0 ? NULL : per_cpu_ptr(&cores, cpu),
				 config);
}

/* A CPU that we have not seen yet may be of any type. */
static bool arm_on_every_cpu(u64 config)
{
	int cpu;

	for_each_present_cpu(cpu)
		if (arm_check(config, cpu))
			return false;
	return true;
}

static enum cpmu_kind arm_kind(u64 config)
{
	return config == CPMU_ARM_CPU_CYCLES ? CPMU_KIND_CYCLES :
					       CPMU_KIND_GENERAL;
}

static u64 arm_selector(u64 config, unsigned int exclude)
{
	return cpmu_arm_selector(config, exclude, is_kernel_in_hyp_mode());
}

static u64 arm_lease_config1(unsigned int width)
{
	return width == 64 ? LEASE_LONG : 0;
}

static struct cpmu_footprint arm_footprint(const struct perf_event *event,
					   int cpu)
{
	int idx = READ_ONCE(event->hw.idx);
	int counter = cpmu_arm_counter_number(idx);
	bool chained = event->hw.flags & ARMPMU_EVT_64BIT &&
		       cpmu_arm_width(per_cpu_ptr(&cores, cpu)) < 64;

	if (idx >= 0 && counter >= CPMU_ARM_CYCLE_COUNTER)
		return (struct cpmu_footprint){
			.cycles = counter == CPMU_ARM_CYCLE_COUNTER,
		};
	return (struct cpmu_footprint){ .counters = chained ? 2 : 1 };
}

PMU_FORMAT_ATTR(event, "config:0-15");
PMU_FORMAT_ATTR(kinds, "config:16-23");
PMU_FORMAT_ATTR(companion, "config1:0-1");

static struct attribute *arm_formats[] = {
	&format_attr_event.attr,
	&format_attr_kinds.attr,
	&format_attr_companion.attr,
	NULL,
};

const struct cpmu_backend cpmu_backend = {
	.name = "arm",
	/* SVE's vector length, which perf asks for with DWARF call graphs */
	.capabilities = PERF_PMU_CAP_EXTENDED_REGS,
	.formats = arm_formats,
	.cycles = CPMU_ARM_CPU_CYCLES,
	.instructions = CPMU_ARM_INST_RETIRED,
	.idle[CPMU_KIND_GENERAL] = CPMU_ARM_SW_INCR,
	.idle[CPMU_KIND_CYCLES] = CPMU_ARM_CPU_CYCLES,
	.probe_cpu = arm_probe_cpu,
	.probe = arm_probe,
	.model = arm_model,
	.is_virtual = arm_is_virtual,
	.branches = arm_branches,
	.walk_aliases = arm_walk_aliases,
	.show_config = arm_show_config,
	.show_kinds = arm_show_kinds,
	.check = arm_check,
	.on_every_cpu = arm_on_every_cpu,
	.kind = arm_kind,
	.selector = arm_selector,
	.lease_config1 = arm_lease_config1,
	.footprint = arm_footprint,
};
