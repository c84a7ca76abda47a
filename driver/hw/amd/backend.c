// SPDX-License-Identifier: GPL-2.0-only
/* The back end for AMD Zen and Hygon. All CPUs of a machine are alike. */
#include <asm/cpufeature.h>
#include <linux/bitfield.h>
#include <linux/printk.h>
#include <linux/sysfs.h>

#include "../../../include/uapi/custom_pmu.h"
#include "../backend.h"
#include "../../kernel/compat.h"
#include "../../events/amd/encode.h"

#define LEGACY_COUNTERS 4
#define EXTENDED_COUNTERS 6

#define CPUID_PERFMON 0x80000022
#define CPUID_PERFMON_EBX_COUNTERS GENMASK(3, 0)

static enum cpmu_amd_generation generation(void)
{
	if (boot_cpu_data.x86_vendor != X86_VENDOR_AMD &&
	    boot_cpu_data.x86_vendor != X86_VENDOR_HYGON)
		return CPMU_AMD_NOT_ZEN;
	return cpmu_amd_generation(boot_cpu_data.x86, boot_cpu_data.x86_model);
}

static struct cpmu_shape amd_probe_cpu(void)
{
	struct cpmu_shape shape = { .width = CPMU_AMD_WIDTH };

	if (generation() == CPMU_AMD_NOT_ZEN)
		shape.counters = 0;
	else if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		shape.counters = LEGACY_COUNTERS;
	else if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		shape.counters = FIELD_GET(CPUID_PERFMON_EBX_COUNTERS,
					   cpuid_ebx(CPUID_PERFMON));
	else
		shape.counters = EXTENDED_COUNTERS;
	return shape;
}

static int amd_probe(void)
{
	if (generation() != CPMU_AMD_NOT_ZEN)
		return 0;
	pr_err("unsupported CPU (%s, family %#x): needs AMD Family 17h or later, or Hygon\n",
	       boot_cpu_data.x86_vendor_id, boot_cpu_data.x86);
	return -ENODEV;
}

static const char *amd_model(void)
{
	return cpmu_amd_generation_name(generation());
}

static bool amd_is_virtual(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR);
}

static enum cpmu_branches amd_branches(void)
{
	return CPMU_BRANCHES_ALL;
}

static int amd_walk_aliases(cpmu_alias_fn fn, void *data)
{
	return cpmu_amd_walk_names(generation(), fn, data);
}

static ssize_t amd_show_config(u64 config, char *page)
{
	u64 event = FIELD_GET(CUSTOM_PMU_AMD_EVENT_LOW, config) |
		    FIELD_GET(CUSTOM_PMU_AMD_EVENT_HIGH, config) << 8;
	u64 umask = FIELD_GET(CUSTOM_PMU_AMD_UMASK, config);

	if (!umask)
		return sysfs_emit(page, "event=0x%02llx\n", event);
	return sysfs_emit(page, "event=0x%02llx,umask=0x%02llx\n", event,
			  umask);
}

static int amd_check(u64 config, int cpu)
{
	int err = cpmu_amd_check(config);

	/* With the legacy counters, the kernel's driver makes no pairs. */
	if (!err && cpmu_amd_kind(config) == CPMU_KIND_PAIR &&
	    !boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		return -EOPNOTSUPP;
	return err;
}

static bool amd_on_every_cpu(u64 config)
{
	return true;
}

static u64 amd_lease_config1(unsigned int width)
{
	return 0;
}

static struct cpmu_footprint amd_footprint(const struct perf_event *event,
					   int cpu)
{
	bool pair = boot_cpu_has(X86_FEATURE_PERFCTR_CORE) &&
		    cpmu_amd_kind(READ_ONCE(event->hw.config)) ==
			    CPMU_KIND_PAIR;

	return (struct cpmu_footprint){ .counters = pair ? 2 : 1 };
}

PMU_FORMAT_ATTR(event, "config:0-7,32-35");
PMU_FORMAT_ATTR(umask, "config:8-15");
PMU_FORMAT_ATTR(edge, "config:18");
PMU_FORMAT_ATTR(inv, "config:23");
PMU_FORMAT_ATTR(cmask, "config:24-31");
PMU_FORMAT_ATTR(companion, "config1:0-1");

static struct attribute *amd_formats[] = {
	&format_attr_event.attr,
	&format_attr_umask.attr,
	&format_attr_edge.attr,
	&format_attr_inv.attr,
	&format_attr_cmask.attr,
	&format_attr_companion.attr,
	NULL,
};

const struct cpmu_backend cpmu_backend = {
	.name = "amd",
	.formats = amd_formats,
	.cycles = CPMU_AMD_CYCLES,
	.instructions = CPMU_AMD_INSTRUCTIONS,
	.idle[CPMU_KIND_GENERAL] = CPMU_AMD_CYCLES,
	.idle[CPMU_KIND_PAIR] = CPMU_AMD_FLOPS,
	.probe_cpu = amd_probe_cpu,
	.probe = amd_probe,
	.model = amd_model,
	.is_virtual = amd_is_virtual,
	.branches = amd_branches,
	.walk_aliases = amd_walk_aliases,
	.show_config = amd_show_config,
	.check = amd_check,
	.on_every_cpu = amd_on_every_cpu,
	.kind = cpmu_amd_kind,
	.selector = cpmu_amd_selector,
	.lease_config1 = amd_lease_config1,
	.footprint = amd_footprint,
};
