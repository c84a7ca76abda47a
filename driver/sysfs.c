// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>
#include <linux/slab.h>

#include "engine/cpu.h"
#include "lease/demand.h"
#include "sysfs.h"

#define LONGEST_LINE 32

static struct perf_pmu_events_attr *aliases;
static struct attribute_group events_group = { .name = "events" };

static ssize_t alias_show(struct device *dev, struct device_attribute *attr,
			  char *page)
{
	struct perf_pmu_events_attr *alias =
		container_of(attr, struct perf_pmu_events_attr, attr);

	return cpmu_backend.show_config(alias->id, page);
}

static int count_alias(const struct cpmu_alias *alias, void *count)
{
	++*(unsigned int *)count;
	return 0;
}

static int add_alias(const struct cpmu_alias *alias, void *count)
{
	unsigned int i = (*(unsigned int *)count)++;
	struct device_attribute *attr = &aliases[i].attr;

	sysfs_attr_init(&attr->attr);
	attr->attr.name = alias->name;
	attr->attr.mode = 0444;
	attr->show = alias_show;
	aliases[i].id = alias->config;
	events_group.attrs[i] = &attr->attr;
	return 0;
}

static struct attribute_group format_group = { .name = "format" };

/* Where cores differ, the least that one with counters has. */
static struct cpmu_shape common_shape(void)
{
	struct cpmu_shape common = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		struct cpmu_shape shape = cpmu_demand_shape(cpu);

		common.counters = min_not_zero(common.counters, shape.counters);
		common.width = min_not_zero(common.width, shape.width);
	}
	return common;
}

static ssize_t backend_show(struct device *dev, struct device_attribute *attr,
			    char *page)
{
	return sysfs_emit(page, "%s\n", cpmu_backend.name);
}
static DEVICE_ATTR_RO(backend);

static ssize_t model_show(struct device *dev, struct device_attribute *attr,
			  char *page)
{
	return sysfs_emit(page, "%s\n", cpmu_backend.model());
}
static DEVICE_ATTR_RO(model);

static ssize_t counter_width_show(struct device *dev,
				  struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", common_shape().width);
}
static DEVICE_ATTR_RO(counter_width);

static ssize_t num_counters_show(struct device *dev,
				 struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", common_shape().counters);
}
static DEVICE_ATTR_RO(num_counters);

static ssize_t branches_show(struct device *dev, struct device_attribute *attr,
			     char *page)
{
	static const char *const meanings[] = {
		[CPMU_BRANCHES_NONE] = "none",
		[CPMU_BRANCHES_TAKEN] = "taken",
		[CPMU_BRANCHES_ALL] = "all",
	};

	return sysfs_emit(page, "%s\n", meanings[cpmu_backend.branches()]);
}
static DEVICE_ATTR_RO(branches);

static ssize_t carries_show(struct device *dev, struct device_attribute *attr,
			    char *page)
{
	return sysfs_emit(page, "1\n");
}
static DEVICE_ATTR_RO(carries);

static ssize_t virtual_show(struct device *dev, struct device_attribute *attr,
			    char *page)
{
	return sysfs_emit(page, "%d\n", cpmu_backend.is_virtual());
}
static DEVICE_ATTR_RO(virtual);

static struct attribute *caps[] = {
	&dev_attr_backend.attr,	      &dev_attr_model.attr,
	&dev_attr_counter_width.attr, &dev_attr_num_counters.attr,
	&dev_attr_branches.attr,      &dev_attr_carries.attr,
	&dev_attr_virtual.attr,	      NULL,
};

static const struct attribute_group caps_group = {
	.name = "caps",
	.attrs = caps,
};

/* A line for each online CPU, as far as a page holds whole lines. */
static ssize_t show_each_cpu(char *page, int (*print)(char *line, int cpu))
{
	char line[LONGEST_LINE];
	int length = 0, cpu;

	for_each_online_cpu(cpu) {
		if (length + print(line, cpu) >= PAGE_SIZE)
			break;
		length += sysfs_emit_at(page, length, "%s", line);
	}
	return length;
}

static int print_leases(char *line, int cpu)
{
	return scnprintf(line, LONGEST_LINE, "%d %u %u\n", cpu,
			 cpmu_pool_held(cpu), cpmu_demand_capacity(cpu));
}

static ssize_t leases_show(struct device *dev, struct device_attribute *attr,
			   char *page)
{
	return show_each_cpu(page, print_leases);
}
static DEVICE_ATTR_RO(leases);

static int print_holders(char *line, int cpu)
{
	return scnprintf(line, LONGEST_LINE, "%d %u %u %u %u\n", cpu,
			 cpmu_demand_others(cpu), cpmu_pool_firm(cpu),
			 READ_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->most_displaced),
			 cpmu_pool_starved(cpu));
}

static ssize_t holders_show(struct device *dev, struct device_attribute *attr,
			    char *page)
{
	return show_each_cpu(page, print_holders);
}
static DEVICE_ATTR_RO(holders);

static int print_tick_cost(char *line, int cpu)
{
	return scnprintf(line, LONGEST_LINE, "%d %u\n", cpu,
			 READ_ONCE(per_cpu_ptr(cpmu_cpus, cpu)->measured_cost));
}

static ssize_t tick_cost_show(struct device *dev, struct device_attribute *attr,
			      char *page)
{
	return show_each_cpu(page, print_tick_cost);
}
static DEVICE_ATTR_RO(tick_cost);

static ssize_t kinds_show(struct device *dev, struct device_attribute *attr,
			  char *page)
{
	return cpmu_backend.show_kinds ? cpmu_backend.show_kinds(page) : 0;
}
static DEVICE_ATTR_RO(kinds);

static struct attribute *state[] = {
	&dev_attr_leases.attr,
	&dev_attr_holders.attr,
	&dev_attr_tick_cost.attr,
	&dev_attr_kinds.attr,
	NULL,
};

static const struct attribute_group state_group = { .attrs = state };

static const struct attribute_group *groups[] = {
	&format_group, &events_group, &caps_group, &state_group, NULL,
};

const struct attribute_group **cpmu_sysfs_create(void)
{
	unsigned int count = 0;

	cpmu_backend.walk_aliases(count_alias, &count);
	aliases = kcalloc(count, sizeof(*aliases), GFP_KERNEL);
	events_group.attrs = kcalloc(count + 1, sizeof(void *), GFP_KERNEL);
	if (!aliases || !events_group.attrs) {
		cpmu_sysfs_destroy();
		return NULL;
	}

	count = 0;
	cpmu_backend.walk_aliases(add_alias, &count);
	format_group.attrs = cpmu_backend.formats;
	return groups;
}

void cpmu_sysfs_destroy(void)
{
	kfree(events_group.attrs);
	kfree(aliases);
}
