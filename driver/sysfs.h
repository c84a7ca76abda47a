/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU's directory, which include/uapi/custom_pmu.h describes. */
#ifndef CPMU_SYSFS_H
#define CPMU_SYSFS_H

#include <linux/sysfs.h>

/* Returns NULL without memory. */
const struct attribute_group **cpmu_sysfs_create(void);
void cpmu_sysfs_destroy(void);

#endif /* CPMU_SYSFS_H */
