// SPDX-License-Identifier: MIT
#include "group.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"
#include "refusal.h"

/* What read() gives for PERF_FORMAT_GROUP with both times */
enum {
	READ_NR,
	READ_ENABLED,
	READ_RUNNING,
	READ_VALUES
};

/* An event and the two halves of its spread */
#define FDS_PER_EVENT 3

/* How long a child may take to gain or lose its copy of a group */
#define SETTLE_TRIES 2000
#define SETTLE_PAUSE_US 500

#define OPEN_TRIES 20

int cpmu_perf_open(struct perf_event_attr *attr, pid_t thread, int cpu,
		   int leader, unsigned long flags)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, thread, cpu, leader,
		       flags | PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr attr_of(const struct cpmu_request *request,
				      const struct cpmu_event *event)
{
	unsigned int on = event->modifiers;

	if (!(on & CPMU_MODES))
		on |= CPMU_MODES;
	if (!(on & CPMU_SIDES))
		on |= CPMU_HOST;
	return (struct perf_event_attr){
		.type = event->software ? PERF_TYPE_SOFTWARE :
					  request->machine->type,
		.config = event->config,
		.read_format = PERF_FORMAT_GROUP |
			       PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.inherit = !!(request->flags & CPMU_INHERIT),
		.exclude_user = !(on & CPMU_USER),
		.exclude_kernel = !(on & CPMU_KERNEL),
		.exclude_hv = !(on & CPMU_HYPERVISOR),
		.exclude_host = !(on & CPMU_HOST),
		.exclude_guest = !(on & CPMU_GUEST),
	};
}

/* Returns 0 or an errno. */
static int add_fd(struct cpmu_group *group, const struct cpmu_request *request,
		  struct perf_event_attr attr)
{
	bool confined = request->cgroup >= 0;
	int fd;

	if (!group->nr_fds) {
		attr.disabled = 1;
		attr.pinned = group->pinned;
		attr.enable_on_exec = !!(request->flags & CPMU_START_ON_EXEC);
	}
	fd = cpmu_perf_open(&attr, confined ? request->cgroup : request->thread,
			    request->cpu, group->nr_fds ? group->fds[0] : -1,
			    confined ? PERF_FLAG_PID_CGROUP : 0);
	if (fd < 0)
		return errno;
	group->fds[group->nr_fds++] = fd;
	return 0;
}

static int add_companion(struct cpmu_group *group,
			 const struct cpmu_request *request,
			 enum custom_pmu_companion kind)
{
	/* Asking for user mode alone needs the least privilege. */
	const struct cpmu_event companion = { .modifiers = CPMU_USER };
	struct perf_event_attr attr = attr_of(request, &companion);

	attr.config1 = kind;
	return add_fd(group, request, attr);
}

static int add_event(struct cpmu_group *group,
		     const struct cpmu_request *request, size_t index,
		     struct cpmu_error *error)
{
	int slot = group->nr_fds;
	int err = add_fd(group, request,
			 attr_of(request, &request->events[index]));

	if (err == EOPNOTSUPP)
		return 0;
	if (!err && group->rotatable)
		err = add_companion(group, request,
				    CUSTOM_PMU_COMPANION_SPREAD_LOW);
	if (!err && group->rotatable)
		err = add_companion(group, request,
				    CUSTOM_PMU_COMPANION_SPREAD_HIGH);
	if (err) {
		group->fitted = index;
		return cpmu_fail_open(request, index, err, error);
	}
	group->slots[index] = slot;
	return 0;
}

/* The driver refuses a software leader, so its own events go first. */
static int add_events(struct cpmu_group *group,
		      const struct cpmu_request *request,
		      struct cpmu_error *error)
{
	int ret = 0;

	for (int software = 0; software <= 1; software++) {
		for (size_t i = 0; i < request->count && !ret; i++) {
			if (!request->events[i].absent &&
			    request->events[i].software == software)
				ret = add_event(group, request, i, error);
		}
	}
	if (ret || !group->rotatable || !group->nr_fds)
		return ret;
	ret = add_companion(group, request, CUSTOM_PMU_COMPANION_SLICES);
	return ret ? cpmu_fail_open(request, 0, ret, error) : 0;
}

static void close_fds(struct cpmu_group *group)
{
	while (group->nr_fds)
		close(group->fds[--group->nr_fds]);
}

static ssize_t read_leader(const struct cpmu_group *group)
{
	return read(group->fds[0], group->buffer,
		    (READ_VALUES + group->nr_fds) * sizeof(*group->buffer));
}

/* A child born while the group was half open makes it unreadable for good. */
static bool half_inherited(const struct cpmu_group *group,
			   const struct cpmu_request *request)
{
	return request->flags & CPMU_INHERIT &&
	       !(request->flags & CPMU_START_ON_EXEC) && group->nr_fds > 1 &&
	       read_leader(group) < 0 && errno == ECHILD;
}

int cpmu_group_open(struct cpmu_group *group,
		    const struct cpmu_request *request,
		    struct cpmu_error *error)
{
	size_t most = request->count * FDS_PER_EVENT + 1;
	bool software = false;
	int ret, tries = 0;

	*group = (struct cpmu_group){
		.fds = calloc(most, sizeof(*group->fds)),
		.slots = calloc(most, sizeof(*group->slots)),
		.buffer = calloc(READ_VALUES + most, sizeof(*group->buffer)),
		.pinned = request->flags & CPMU_UNROTATED,
	};
	if (!group->fds || !group->slots || !group->buffer) {
		cpmu_group_close(group);
		return cpmu_fail_memory(error);
	}
	for (size_t i = 0; i < request->count; i++) {
		const struct cpmu_event *event = &request->events[i];

		group->slots[i] = CPMU_NO_SLOT;
		group->pinned |= !!(event->modifiers & CPMU_PINNED);
		software |= event->software && !event->absent;
	}
	group->rotatable = !group->pinned && !software;

	do {
		close_fds(group);
		ret = add_events(group, request, error);
	} while (!ret && ++tries < OPEN_TRIES &&
		 half_inherited(group, request));
	if (ret)
		cpmu_group_close(group);
	return ret;
}

void cpmu_group_close(struct cpmu_group *group)
{
	close_fds(group);
	free(group->fds);
	free(group->slots);
	free(group->buffer);
	*group = (struct cpmu_group){ .fitted = group->fitted };
}

int cpmu_group_enable(const struct cpmu_group *group, bool enable,
		      struct cpmu_error *error)
{
	if (group->nr_fds &&
	    ioctl(group->fds[0],
		  enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot %s the counters: %m",
				 enable ? "start" : "stop");
	return 0;
}

/* When a CPU goes offline, the kernel stops its groups and breaks them up. */
static bool read_former_members(struct cpmu_group *group)
{
	for (int slot = 1; slot < group->nr_fds; slot++) {
		uint64_t alone[READ_VALUES + 1];

		if (read(group->fds[slot], alone, sizeof(alone)) !=
		    sizeof(alone))
			return false;
		group->buffer[READ_VALUES + slot] = alone[READ_VALUES];
	}
	return true;
}

int cpmu_group_read(struct cpmu_group *group, struct cpmu_error *error)
{
	ssize_t length;
	int tries = 0;

	if (!group->nr_fds)
		return 0;
	while ((length = read_leader(group)) < 0 && errno == ECHILD &&
	       ++tries < SETTLE_TRIES)
		usleep(SETTLE_PAUSE_US);

	group->evicted = !length;
	if (length < 0 ||
	    (length && group->buffer[READ_NR] != (uint64_t)group->nr_fds &&
	     !read_former_members(group)))
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot read the counters: %m");
	return 0;
}

struct cpmu_reading cpmu_group_reading(const struct cpmu_group *group,
				       size_t event)
{
	const uint64_t *values = group->buffer + READ_VALUES;
	int slot = group->slots[event];
	struct cpmu_reading reading = {
		.raw = values[slot],
		.enabled = group->buffer[READ_ENABLED],
		.running = group->buffer[READ_RUNNING],
	};

	if (group->rotatable) {
		reading.spread_low = values[slot + 1];
		reading.spread_high = values[slot + 2];
		reading.slices = values[group->nr_fds - 1];
	}
	return reading;
}
