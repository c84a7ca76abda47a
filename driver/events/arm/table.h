/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The columns of the Arm event tables. To read a table, define its macro and
 * include the file. A column that the macro drops costs nothing.
 *
 * common.def, the events that PMCEID can advertise, named without
 * CPMU_ARM_PREFIX:
 *
 *   ARM_EVENT(name, event, description)
 *
 * imported.def, perf's names for all other events, in the order of the names:
 *
 *   ARM_IMPORTED(name, event, models)
 *
 *   models  the cores of models.h on which the name has this number
 *
 * generic.def, where "branches" has a row for each event that it can mean:
 *
 *   ARM_GENERIC(name, event, description)
 */
#ifndef CPMU_ARM_TABLE_H
#define CPMU_ARM_TABLE_H

#include "encode.h"

#define CPMU_ARM_PREFIX "arm_"

#define CPMU_ARM_PC_WRITE_RETIRED 0x0c
#define CPMU_ARM_CHAIN 0x1e
#define CPMU_ARM_BR_RETIRED 0x21

#endif /* CPMU_ARM_TABLE_H */
