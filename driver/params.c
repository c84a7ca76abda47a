// SPDX-License-Identifier: GPL-2.0-only
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "params.h"

static unsigned int max_counters;
module_param(max_counters, uint, 0644);
MODULE_PARM_DESC(max_counters,
		 "Most counters to lease on a CPU (0: all free ones but one)");

static unsigned int tick_budget = 3;
module_param(tick_budget, uint, 0644);
MODULE_PARM_DESC(tick_budget,
		 "Percent of the time for rotating (default 3, 0: no limit)");

static unsigned long long seed;
module_param(seed, ullong, 0644);
MODULE_PARM_DESC(seed, "Seed of the rotation, for tests (default 0: random)");

/* Empty for the default, which is all. */
static struct cpumask lease_cpus;
static DEFINE_SPINLOCK(lease_cpus_lock);

static int set_lease_cpus(const char *text, const struct kernel_param *param)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	err = cpulist_parse(text, cpus);
	if (!err && !cpumask_intersects(cpus, cpu_possible_mask))
		err = -EINVAL;
	if (!err) {
		spin_lock(&lease_cpus_lock);
		cpumask_copy(&lease_cpus, cpus);
		spin_unlock(&lease_cpus_lock);
	}
	free_cpumask_var(cpus);
	return err;
}

static const struct cpumask *effective_lease_cpus(void)
{
	lockdep_assert_held(&lease_cpus_lock);
	return cpumask_empty(&lease_cpus) ? cpu_possible_mask : &lease_cpus;
}

static int get_lease_cpus(char *page, const struct kernel_param *param)
{
	int length;

	spin_lock(&lease_cpus_lock);
	length = scnprintf(page, PAGE_SIZE, "%*pbl\n",
			   cpumask_pr_args(effective_lease_cpus()));
	spin_unlock(&lease_cpus_lock);
	return length;
}

static const struct kernel_param_ops lease_cpus_ops = {
	.set = set_lease_cpus,
	.get = get_lease_cpus,
};
module_param_cb(lease_cpus, &lease_cpus_ops, NULL, 0644);
MODULE_PARM_DESC(lease_cpus,
		 "List of the CPUs on which to lease counters (default: all)");

unsigned int cpmu_param_max_counters(void)
{
	return READ_ONCE(max_counters);
}

void cpmu_param_lease_cpus(struct cpumask *cpus)
{
	spin_lock(&lease_cpus_lock);
	cpumask_copy(cpus, effective_lease_cpus());
	spin_unlock(&lease_cpus_lock);
}

unsigned int cpmu_param_tick_budget(void)
{
	return READ_ONCE(tick_budget);
}

u64 cpmu_param_seed(void)
{
	return READ_ONCE(seed);
}
