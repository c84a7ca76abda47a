/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, written as the kernel writes them: "0-3,8". */
#ifndef CPMU_CPUS_H
#define CPMU_CPUS_H

#include <sched.h>
#include <stdbool.h>

/* The list at the start of @text. */
cpu_set_t cpmu_cpus_parse(const char *text);

/* The list in a file. It is empty if there is none. */
cpu_set_t cpmu_cpus_read(const char *path);
cpu_set_t cpmu_cpus_online(void);

bool cpmu_cpus_have(const cpu_set_t *cpus, int cpu);
bool cpmu_cpus_meet(const cpu_set_t *a, const cpu_set_t *b);

/* The lowest, or -1. */
int cpmu_cpus_first(const cpu_set_t *cpus);

/* Adds "CPU 2" or "CPUs 0-3,8" to @text. */
void cpmu_cpus_describe(const cpu_set_t *cpus, char *text, size_t size);

#endif /* CPMU_CPUS_H */
