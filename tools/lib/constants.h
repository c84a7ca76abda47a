/* SPDX-License-Identifier: MIT */
/* What an expression may ask about the machine. */
#ifndef CPMU_CONSTANTS_H
#define CPMU_CONSTANTS_H

#include "machine.h"
#include "word.h"

#define CPMU_CONSTANTS "#slots, #smt_on, #num_cpus and #num_cpus_online"

/* Returns false for an unknown @name. A value that cannot be had is NaN. */
bool cpmu_constant(const struct cpmu_machine *machine, struct cpmu_word name,
		   double *value);

/* Whether every core is the part that @midr names, of that revision or a later. */
bool cpmu_is_cpu(const struct cpmu_machine *machine, struct cpmu_word midr);

#endif /* CPMU_CONSTANTS_H */
