/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CPMU_SELFTEST_H
#define CPMU_SELFTEST_H

/* Tries a lease before any event can depend on one. Logs why, if it fails. */
int cpmu_selftest(void);

#endif /* CPMU_SELFTEST_H */
