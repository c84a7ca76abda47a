/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPUs, threads and cgroups that options name. Bad ones are fatal. */
#ifndef CPMU_TARGET_H
#define CPMU_TARGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Numbers, in rising order and each once. It starts zeroed. */
struct id_list {
	int *ids;
	size_t count;
};

/* Adds the numbers of "1,5", or with @ranges also of "0,2-3". */
void id_list_parse(struct id_list *list, const char *option, const char *text,
		   bool ranges);
void id_list_add(struct id_list *list, int id);
bool id_list_has(const struct id_list *list, int id);
void id_list_free(struct id_list *list);

void target_online_cpus(struct id_list *cpus);

/* Dies unless /proc numbers threads as our system calls do. */
void target_require_own_proc(void);

/* Whether /proc shows every thread of the system. */
bool target_sees_all_threads(void);

/* The time that @process has run in user mode, or 0 if it is gone. */
uint64_t target_user_ns(pid_t process);

enum target_kind {
	TARGET_PROCESS, /* with the children that it has waited for */
	TARGET_THREAD,
	TARGET_CPU,
};

struct target_time {
	uint64_t user_ns, system_ns;
};

/* These return false if it is gone. @stat is the text of /proc/stat, or NULL. */
bool target_task_time(enum target_kind kind, pid_t id,
		      struct target_time *time);
bool target_cpu_time(const char *stat, int cpu, struct target_time *time);

/* Adds the threads of @process, or of all for -1. False if it is gone. */
bool target_threads(struct id_list *threads, pid_t process);

/* Adds the children of @process, and theirs, as far as /proc shows them. */
void target_descendants(struct id_list *processes, pid_t process);

/* Whether a thread, or with @whole_process any of its process, still runs. */
bool target_alive(pid_t thread, bool whole_process);

/* Where the hierarchy that perf uses is mounted. The caller frees it. */
char *target_cgroup_root(void);

/* Opens a cgroup, named from the root of its hierarchy. */
int target_open_cgroup(const char *name);

#endif /* CPMU_TARGET_H */
