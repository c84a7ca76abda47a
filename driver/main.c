// SPDX-License-Identifier: GPL-2.0-only
/* custom_pmu: hardware counts that can be trusted. See docs/internals.md. */
#include <linux/module.h>

#include "engine/cpu.h"
#include "engine/leases.h"
#include "lease/demand.h"
#include "pmu/debugfs.h"
#include "pmu/open.h"
#include "pmu/orphans.h"
#include "pmu/pmu.h"
#include "selftest.h"
#include "sysfs.h"

static int __init custom_pmu_init(void)
{
	const struct attribute_group **attr_groups;
	int err;

	err = cpmu_event_cache_create();
	if (err)
		return err;
	err = cpmu_cpus_init();
	if (err)
		goto destroy_cache;
	err = cpmu_demand_init(&cpmu_engine);
	if (err)
		goto exit_cpus;

	err = cpmu_backend.probe() ?: cpmu_selftest();
	if (err)
		goto exit_demand;

	attr_groups = cpmu_sysfs_create();
	if (!attr_groups) {
		err = -ENOMEM;
		goto exit_demand;
	}
	err = cpmu_pmu_register(attr_groups);
	if (err)
		goto destroy_sysfs;

	cpmu_hooks_init();
	pr_info("%s back end, %s\n", cpmu_backend.name, cpmu_backend.model());
	return 0;

destroy_sysfs:
	cpmu_sysfs_destroy();
exit_demand:
	cpmu_demand_exit();
exit_cpus:
	cpmu_cpus_exit();
destroy_cache:
	cpmu_event_cache_destroy();
	return err;
}
module_init(custom_pmu_init);

static void __exit custom_pmu_exit(void)
{
	cpmu_hooks_exit();
	cpmu_orphans_exit();
	cpmu_pmu_unregister();
	cpmu_sysfs_destroy();
	cpmu_demand_exit();
	cpmu_cpus_exit();
	cpmu_event_cache_destroy();
}
module_exit(custom_pmu_exit);

MODULE_DESCRIPTION("perf PMU with unbiased rotation and per-thread sampling");
MODULE_LICENSE("GPL");
MODULE_VERSION(CPMU_VERSION);
