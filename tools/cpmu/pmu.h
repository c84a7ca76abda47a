/* SPDX-License-Identifier: GPL-2.0-only */
/* Which PMU counts, for all that this process measures. */
#ifndef CPMU_PMU_H
#define CPMU_PMU_H

/* The argument of --pmu. Dies if that PMU is not here. */
void pmu_insist(const char *name);

/* Its name. From the first call on, loading the module changes nothing. */
const char *pmu_name(void);

/* Lets the library choose again, unless --pmu has. Returns that one's flag, or 0. */
unsigned int pmu_leave_open(void);

#endif /* CPMU_PMU_H */
