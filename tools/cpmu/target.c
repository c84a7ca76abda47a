// SPDX-License-Identifier: GPL-2.0-only
#include "target.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util.h"

/* More than any kernel has */
#define MAX_CPU 65535

/* The kernel gives its first PID namespace a fixed inode. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

/* In /proc/PID/stat, counted from the state */
#define UTIME_FIELD 11

/* That field and the next */
enum {
	OWN_USER,
	OWN_SYSTEM,
	CHILDREN_USER,
	CHILDREN_SYSTEM,
	NR_TASK_TIMES
};

static size_t position(const struct id_list *list, int id)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool id_list_has(const struct id_list *list, int id)
{
	size_t at = position(list, id);

	return at < list->count && list->ids[at] == id;
}

void id_list_add(struct id_list *list, int id)
{
	size_t at = position(list, id);

	if (id_list_has(list, id))
		return;
	list->ids = resized(list->ids, list->count + 1, sizeof(*list->ids));
	memmove(list->ids + at + 1, list->ids + at,
		(list->count++ - at) * sizeof(*list->ids));
	list->ids[at] = id;
}

void id_list_parse(struct id_list *list, const char *option, const char *text,
		   bool ranges)
{
	char *copy = formatted("%s", text), *rest = copy;

	/* pgrep puts a line end between its numbers. */
	for (char *item = strtok_r(copy, ",\r\n", &rest); item;
	     item = strtok_r(NULL, ",\r\n", &rest)) {
		char *dash = ranges ? strchr(item + 1, '-') : NULL;
		int first, last;

		if (dash)
			*dash = '\0';
		first = ranges ? parse_number(option, item, 0, MAX_CPU) :
				 parse_number(option, item, 1, INT_MAX);
		last = dash ? parse_number(option, dash + 1, first, MAX_CPU) :
			      first;
		for (long id = first; id <= last; id++)
			id_list_add(list, (int)id);
	}
	free(copy);
	if (!list->count)
		die("%s takes a list of numbers, not '%s'", option, text);
}

void id_list_free(struct id_list *list)
{
	free(list->ids);
	*list = (struct id_list){};
}

void target_online_cpus(struct id_list *cpus)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	char *text = read_text("%s", path);

	if (!text)
		die("cannot read %s: %m", path);
	id_list_parse(cpus, path, text, true);
	free(text);
}

/* NSpid has our number in each namespace from that of /proc down to our own. */
static bool has_own_proc(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	bool own = status;
	char *line = NULL;
	size_t size = 0;

	while (status && getline(&line, &size, status) > 0) {
		if (!strncmp(line, "NSpid:", strlen("NSpid:")))
			own = strchr(line, '\t') == strrchr(line, '\t');
	}
	free(line);
	if (status)
		fclose(status);
	return own;
}

void target_require_own_proc(void)
{
	if (!has_own_proc())
		die("/proc is not that of our PID namespace, so its numbers mean other threads: mount it anew, as 'unshare --mount-proc' does");
}

bool target_sees_all_threads(void)
{
	struct stat namespace;

	if (!stat("/proc/self/ns/pid", &namespace) &&
	    namespace.st_ino != FIRST_PID_NAMESPACE)
		return false;
	return !access("/proc/1/task", R_OK);
}

bool target_threads(struct id_list *threads, pid_t process)
{
	char *pattern = process < 0 ? formatted("/proc/[0-9]*/task/*") :
				      formatted("/proc/%d/task/*", process);
	glob_t found;
	bool exists = !glob(pattern, GLOB_NOSORT, NULL, &found);

	for (size_t i = 0; i < found.gl_pathc; i++)
		id_list_add(threads,
			    (int)strtol(basename(found.gl_pathv[i]), NULL, 10));
	globfree(&found);
	free(pattern);
	return exists;
}

void target_descendants(struct id_list *processes, pid_t process)
{
	struct id_list threads = {};

	if (has_own_proc())
		target_threads(&threads, process);
	for (size_t i = 0; i < threads.count; i++) {
		char *text = read_text("/proc/%d/task/%d/children", process,
				       threads.ids[i]);
		char *rest = text;
		pid_t child;

		while (rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0) {
			id_list_add(processes, child);
			target_descendants(processes, child);
		}
		free(text);
	}
	id_list_free(&threads);
}

/* From the state on. That follows the name, which may hold anything. */
static const char *fields_of(const char *stat)
{
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	return name_end && name_end[1] ? name_end + 2 : NULL;
}

/* Sets @ns from the @count numbers of clock ticks that @text starts with. */
static void read_ticks(const char *text, uint64_t *ns, size_t count)
{
	char *next = (char *)text;

	for (size_t i = 0; i < count; i++)
		ns[i] = strtoull(next, &next, 10) *
			(NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

/* Frees @stat, which is a task's or NULL. */
static bool read_task_times(char *stat, uint64_t ns[NR_TASK_TIMES])
{
	const char *field = fields_of(stat);
	bool found;

	for (int i = 0; field && i < UTIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	found = field;
	read_ticks(found ? field : "", ns, NR_TASK_TIMES);
	free(stat);
	return found;
}

uint64_t target_user_ns(pid_t process)
{
	uint64_t ns[NR_TASK_TIMES];

	read_task_times(read_text("/proc/%d/stat", process), ns);
	return ns[OWN_USER];
}

bool target_task_time(enum target_kind kind, pid_t id, struct target_time *time)
{
	bool whole = kind == TARGET_PROCESS;
	uint64_t ns[NR_TASK_TIMES];
	bool found = read_task_times(whole ? read_text("/proc/%d/stat", id) :
					     read_text("/proc/%d/task/%d/stat",
						       id, id),
				     ns);

	time->user_ns = ns[OWN_USER] + (whole ? ns[CHILDREN_USER] : 0);
	time->system_ns = ns[OWN_SYSTEM] + (whole ? ns[CHILDREN_SYSTEM] : 0);
	return found;
}

bool target_cpu_time(const char *stat, int cpu, struct target_time *time)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		COUNT
	};
	uint64_t ns[COUNT];
	char name[24];
	int length = snprintf(name, sizeof(name), "\ncpu%d ", cpu);
	const char *line = stat ? strstr(stat, name) : NULL;

	read_ticks(line ? line + length : "", ns, COUNT);
	time->user_ns = ns[USER] + ns[NICE];
	time->system_ns = ns[SYSTEM] + ns[IRQ] + ns[SOFTIRQ];
	return line;
}

static bool thread_alive(pid_t thread)
{
	char *stat = read_text("/proc/%d/stat", thread);
	const char *state = fields_of(stat);
	bool alive = state && !strchr("ZX", *state);

	free(stat);
	return alive;
}

bool target_alive(pid_t thread, bool whole_process)
{
	struct id_list threads = {};
	bool alive = thread_alive(thread);

	if (!alive && whole_process)
		target_threads(&threads, thread);
	for (size_t i = 0; i < threads.count && !alive; i++)
		alive = thread_alive(threads.ids[i]);
	id_list_free(&threads);
	return alive;
}

/* A version 1 hierarchy that has the controller keeps it from version 2. */
char *target_cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && (mount = getmntent(mounts))) {
		if ((!strcmp(mount->mnt_type, "cgroup2") && !root) ||
		    (!strcmp(mount->mnt_type, "cgroup") &&
		     hasmntopt(mount, "perf_event"))) {
			free(root);
			root = formatted("%s", mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	if (!root)
		die("no cgroup file system is mounted");
	return root;
}

int target_open_cgroup(const char *name)
{
	char *root = target_cgroup_root();
	bool whole_path = !strncmp(name, root, strlen(root));
	char *path = whole_path ? formatted("%s", name) :
				  formatted("%s/%s", root, name);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		die("cannot open the cgroup %s: %m", path);
	free(path);
	free(root);
	return fd;
}
