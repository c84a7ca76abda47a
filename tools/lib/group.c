// SPDX-License-Identifier: MIT
#include "group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "gaps.h"
#include "message.h"
#include "refusal.h"

/* What read() gives for PERF_FORMAT_GROUP with both times */
enum {
	READ_NR,
	READ_ENABLED,
	READ_RUNNING,
	READ_VALUES
};

/* "rdpmc" in the format of the kernel's PMUv3 */
#define ARM_USER_READS 0x2

/* An event, its companion, and those of its sketch */
#define MOST_FDS_PER_EVENT (2 + CUSTOM_PMU_SKETCH_HALVES)

/*
 * A leader's groups go on a CPU together or not at all, so they leave room for
 * other leaders'. The kernel also limits the size of a read().
 */
#define MOST_GROUPS (CUSTOM_PMU_MAX_GROUPS / 4)
#define MOST_VALUES 512

/* How long a child may take to gain or lose its copy of a group */
#define SETTLE_TRIES 2000
#define SETTLE_PAUSE_US 500

int cpmu_perf_open(struct perf_event_attr *attr, pid_t thread, int cpu,
		   int leader, unsigned long flags)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, thread, cpu, leader,
		       flags | PERF_FLAG_FD_CLOEXEC);
}

static bool by_module(const struct cpmu_request *request)
{
	return request->machine->provider == CPMU_BY_MODULE;
}

/* Sends a hardware event to the provider's PMU. */
static void address(struct perf_event_attr *attr,
		    const struct cpmu_request *request)
{
	const struct cpmu_core_kind *kind = request->kind;

	if (attr->type == PERF_TYPE_RAW)
		attr->type = kind ? kind->type : request->machine->type;
	else if (kind)
		attr->config |= (uint64_t)kind->type << PERF_PMU_TYPE_SHIFT;
	if (by_module(request) || !request->machine->kinds.count)
		return;
	attr->config &= ~CUSTOM_PMU_ARM_KINDS;
	if (request->user_reads)
		attr->config1 |= ARM_USER_READS;
}

static struct perf_event_attr attr_of(const struct cpmu_request *request,
				      const struct cpmu_event *event)
{
	unsigned int on = event->modifiers;
	struct perf_event_attr attr;

	if (!(on & CPMU_MODES))
		on |= CPMU_MODES;
	/* Most other PMUs refuse to leave anything out. */
	if (!(on & CPMU_SIDES))
		on |= event->type < PERF_TYPE_MAX ? CPMU_HOST : CPMU_SIDES;
	attr = (struct perf_event_attr){
		.type = event->type,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.read_format = PERF_FORMAT_GROUP |
			       PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.sig_data = request->tag,
		.inherit = !!(request->flags & CPMU_INHERIT),
		.exclude_user = !(on & CPMU_USER),
		.exclude_kernel = !(on & CPMU_KERNEL),
		.exclude_hv = !(on & CPMU_HYPERVISOR),
		.exclude_host = !(on & CPMU_HOST),
		.exclude_guest = !(on & CPMU_GUEST),
	};
	if (!event->software)
		address(&attr, request);
	return attr;
}

static bool has_leader(const struct cpmu_group *group)
{
	return group->carrier == group && group->nr_fds;
}

static int fds_per_event(const struct cpmu_group *group)
{
	return group->sketched ? MOST_FDS_PER_EVENT : 1 + group->rotatable;
}

static bool is_carried(const struct cpmu_group *group, int slot)
{
	if (group->carrier == group && !slot)
		return false;
	return group->carried || slot % fds_per_event(group);
}

/* Whether the descriptor in @slot is read alone, and not as its group. */
static bool is_read_alone(const struct cpmu_group *group, int slot)
{
	return is_carried(group, slot) || slot == group->reporter;
}

static int open_for(const struct cpmu_request *request,
		    struct perf_event_attr *attr, int leader)
{
	bool confined = request->cgroup >= 0;

	return cpmu_perf_open(attr,
			      confined ? request->cgroup : request->thread,
			      request->cpu, leader,
			      confined ? PERF_FLAG_PID_CGROUP : 0);
}

/* Returns 0 or an errno. */
static int add_fd(struct cpmu_group *group, const struct cpmu_request *request,
		  struct perf_event_attr attr)
{
	struct cpmu_group *carrier = group->carrier;
	uint64_t *buffer;
	int fd;

	if (!carrier->nr_fds) {
		/* Arm's driver finds no counter for a leader that is disabled. */
		attr.disabled = !request->trial || by_module(request);
		attr.pinned = group->pinned;
		attr.enable_on_exec = !!(request->flags & CPMU_START_ON_EXEC);
	} else if (is_carried(group, group->nr_fds)) {
		attr.disabled = 1;
		attr.config1 |= CUSTOM_PMU_CARRIED;
		if (!group->nr_fds)
			attr.config1 |= CUSTOM_PMU_NEW_GROUP;
	}
	if (is_read_alone(group, group->nr_fds))
		attr.read_format &= ~PERF_FORMAT_GROUP;
	if (group->nr_fds == group->reporter)
		attr.read_format |= PERF_FORMAT_LOST;

	buffer = reallocarray(carrier->buffer,
			      READ_VALUES + carrier->nr_values + 1,
			      sizeof(*buffer));
	if (!buffer)
		return ENOMEM;
	carrier->buffer = buffer;

	fd = open_for(request, &attr, carrier->nr_fds ? carrier->fds[0] : -1);
	if (fd < 0)
		return errno;
	if (!group->nr_fds) {
		group->first_value = carrier->nr_values;
		carrier->nr_groups++;
	}
	group->fds[group->nr_fds++] = fd;
	carrier->nr_values++;
	return 0;
}

static int add_companions(struct cpmu_group *group,
			  const struct cpmu_request *request)
{
	/* Asking for user mode alone needs the least privilege. */
	const struct cpmu_event companion = { .type = PERF_TYPE_RAW,
					      .modifiers = CPMU_USER };
	struct perf_event_attr attr = attr_of(request, &companion);
	int err = 0;

	attr.config1 = CUSTOM_PMU_COMPANION_SLICES;
	for (int i = 0; i < fds_per_event(group) - 1 && !err; i++) {
		attr.config = i;
		err = add_fd(group, request, attr);
	}
	return err;
}

cpu_set_t cpmu_event_lacking(const struct cpmu_cores *cores,
			     const struct cpmu_event *event)
{
	cpu_set_t cpus = {};

	if (event->software || event->absent)
		return cpus;
	if (event->type == PERF_TYPE_RAW)
		cpus = cpmu_cores_lacking(cores, event->config);
	for (size_t i = 0; CPU_COUNT(&event->cpus) && i < cores->nr_kinds;
	     i++) {
		if (!cpmu_cpus_meet(&event->cpus, &cores->kinds[i].cpus))
			CPU_OR(&cpus, &cpus, &cores->kinds[i].cpus);
	}
	return cpus;
}

static ssize_t read_leader(const struct cpmu_group *group)
{
	return read(group->fds[0], group->buffer,
		    (READ_VALUES + group->nr_values) * sizeof(*group->buffer));
}

/* The kernel's PMU also says EINVAL of a group that is too large. */
static bool is_unsupported(const struct cpmu_request *request,
			   const struct cpmu_event *event, int err)
{
	struct perf_event_attr attr = attr_of(request, event);
	int fd;

	if (err != EINVAL || event->software || by_module(request))
		return err == EOPNOTSUPP ||
		       (err == ENOENT &&
			(event->software || !by_module(request)));
	attr.disabled = 1;
	fd = open_for(request, &attr, -1);
	if (fd >= 0)
		close(fd);
	return fd < 0 && errno == EINVAL;
}

/* It admits a group as if nobody held a counter, not even the NMI watchdog. */
static bool was_crowded_out(const struct cpmu_group *group,
			    const struct cpmu_request *request)
{
	return request->trial && !by_module(request) && group->pinned &&
	       !read_leader(group);
}

static int add_event(struct cpmu_group *group,
		     const struct cpmu_request *request, size_t index,
		     struct cpmu_error *error)
{
	const struct cpmu_event *event = &request->events[index];
	cpu_set_t lacking = cpmu_event_lacking(request->cores, event);
	int slot = group->nr_fds, err;

	/* The driver would open it there, and never run its group. */
	if (cpmu_cpus_have(&lacking, request->cpu) ||
	    cpmu_event_is_read_elsewhere(event, request->cpu))
		return 0;
	err = add_fd(group, request, attr_of(request, event));
	if (err && is_unsupported(request, event, err))
		return 0;
	if (!err && was_crowded_out(group, request))
		err = EINVAL;
	if (!err && group->rotatable)
		err = add_companions(group, request);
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
	return ret;
}

/* The leader goes first, which takes all that it carries off the counters. */
static void close_fds(struct cpmu_group *group)
{
	for (int slot = 0; slot < group->nr_fds; slot++) {
		if (group->fds[slot] >= 0)
			close(group->fds[slot]);
	}
	group->nr_fds = 0;
	group->nr_values = 0;
	group->nr_groups = 0;
}

/* Whether a child was born during the open, so that the group cannot be read. */
static bool is_half_inherited(const struct cpmu_group *group,
			      unsigned int flags)
{
	return flags & CPMU_INHERIT && !(flags & CPMU_START_ON_EXEC) &&
	       group->nr_values > 1 && read_leader(group) < 0 &&
	       errno == ECHILD;
}

bool cpmu_group_can_carry(const struct cpmu_group *group)
{
	return has_leader(group) && group->carried &&
	       group->nr_groups < MOST_GROUPS && group->nr_values < MOST_VALUES;
}

/*
 * The leader is read as a group if it has siblings, so then the first of those
 * reports. Unless that is a companion, cpmu_fd() would give away its odd format.
 */
static int choose_reporter(const struct cpmu_group *group,
			   const struct cpmu_request *request)
{
	size_t members = 0, hardware = 0;

	for (size_t i = 0; i < request->count; i++) {
		if (request->events[i].absent)
			continue;
		members++;
		hardware += !request->events[i].software;
	}
	if (!request->losses || group->carrier != group || !hardware ||
	    !(group->rotatable || request->flags & CPMU_NO_FD))
		return CPMU_NO_SLOT;
	return group->rotatable || members > 1;
}

static void choose_layout(struct cpmu_group *group,
			  const struct cpmu_request *request)
{
	bool software = false, pairs = false;

	group->pinned = request->flags & CPMU_UNROTATED;
	for (size_t i = 0; i < request->count; i++) {
		const struct cpmu_event *event = &request->events[i];

		group->slots[i] = CPMU_NO_SLOT;
		group->pinned |= !!(event->modifiers & CPMU_PINNED);
		software |= event->software && !event->absent;
		pairs |= cpmu_event_takes_pair(request->machine, event);
	}
	group->rotatable = !group->pinned && !software && by_module(request);
	group->sketched = group->rotatable && request->count > 1 &&
			  request->flags & CPMU_COVARIANCE;
	group->carried = group->rotatable && request->carry;

	/* Only a leader's open waits until the driver has leased a pair. */
	group->carrier = group->carried && request->carrier && !pairs ?
				 request->carrier :
				 group;
	group->reporter = choose_reporter(group, request);
}

int cpmu_group_open_one(struct cpmu_group *group,
			const struct cpmu_request *request,
			struct cpmu_error *error)
{
	size_t most = request->count * MOST_FDS_PER_EVENT + 1;
	int ret, tries = 0;

	*group = (struct cpmu_group){
		.fds = calloc(most, sizeof(*group->fds)),
		.slots = calloc(most, sizeof(*group->slots)),
		.readings = calloc(most, sizeof(*group->readings)),
	};
	if (!group->fds || !group->slots || !group->readings) {
		cpmu_group_close_one(group);
		return cpmu_fail_memory(error);
	}
	choose_layout(group, request);

	do {
		close_fds(group);
		ret = add_events(group, request, error);
	} while (!ret && ++tries < CPMU_OPEN_TRIES &&
		 is_half_inherited(group, request->flags));
	if (ret)
		cpmu_group_close_one(group);
	return ret;
}

void cpmu_group_close_one(struct cpmu_group *group)
{
	close_fds(group);
	free(group->fds);
	free(group->slots);
	free(group->readings);
	free(group->buffer);
	*group = (struct cpmu_group){ .fitted = group->fitted };
}

int cpmu_group_leader(const struct cpmu_group *group)
{
	return has_leader(group) ? group->fds[0] : -1;
}

int cpmu_leader_enable(int leader, bool enable, struct cpmu_error *error)
{
	if (ioctl(leader,
		  enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot %s the counters: %m",
				 enable ? "start" : "stop");
	return 0;
}

int cpmu_group_start(const struct cpmu_group *group, struct cpmu_error *error)
{
	int ret = 0;

	for (; group && !ret; group = group->twin) {
		if (has_leader(group))
			ret = cpmu_leader_enable(group->fds[0], true, error);
	}
	return ret;
}

static bool read_group(struct cpmu_group *group)
{
	ssize_t length;
	int tries = 0;

	while ((length = read_leader(group)) < 0 && errno == ECHILD &&
	       ++tries < SETTLE_TRIES)
		usleep(SETTLE_PAUSE_US);
	group->evicted = !length;
	return length >= 0;
}

/* What read() gives for an event alone */
struct sums {
	uint64_t count, enabled, running;
	uint64_t lost; /* only from the reporter */
};

static bool read_carried(const struct cpmu_group *group, int slot,
			 struct sums *sums)
{
	return read(group->fds[slot], sums, sizeof(*sums)) >=
	       (ssize_t)offsetof(struct sums, lost);
}

/* After read_group(). A leader that reports is then made to look like a group. */
static bool read_losses(struct cpmu_group *group)
{
	struct sums sums;

	if (group->evicted || group->reporter == CPMU_NO_SLOT ||
	    group->reporter >= group->nr_fds)
		return true;
	if (!group->reporter) {
		memcpy(&sums, group->buffer, sizeof(sums));
		group->buffer[READ_NR] = 1;
		group->buffer[READ_VALUES] = sums.count;
	} else if (!read_carried(group, group->reporter, &sums)) {
		return false;
	}
	group->lost = sums.lost;
	group->mended = MIN(group->mended, sums.lost / CUSTOM_PMU_LOST_COUNTER);
	return true;
}

/* When a CPU goes offline, the kernel stops its groups and breaks them up. */
static bool read_count(const struct cpmu_group *group, int slot,
		       uint64_t *count)
{
	const struct cpmu_group *carrier = group->carrier;
	uint64_t alone[READ_VALUES + 1];
	ssize_t length;

	if (carrier->buffer[READ_NR] == (uint64_t)carrier->nr_values) {
		*count =
			carrier->buffer[READ_VALUES + group->first_value + slot];
		return true;
	}
	length = read(group->fds[slot], alone, sizeof(alone));
	if (length <= 0)
		return false;
	*count = alone[is_read_alone(group, slot) ? 0 : READ_VALUES];
	return true;
}

/*
 * A carried group's counts came with its leader's, all from one moment. They serve
 * if it was never off the counters. If it was, its time running must be read apart,
 * and the count that comes with that is the one to scale.
 */
static bool read_own_times(const struct cpmu_group *group, int slot,
			   struct cpmu_reading *reading)
{
	struct sums own;

	if (!read_carried(group, slot, &own))
		return false;
	reading->running = reading->enabled;
	if (own.running < MAX(own.enabled, reading->enabled)) {
		reading->raw = own.count;
		reading->enabled = MAX(own.enabled, reading->enabled);
		reading->running = own.running;
	}
	return true;
}

static bool read_sketch(const struct cpmu_group *group, int slot,
			struct cpmu_reading *reading)
{
	uint64_t *sum = reading->sums;
	struct sums half;

	for (int i = 0; group->sketched && i < CUSTOM_PMU_SKETCH_HALVES; i++) {
		if (!read_carried(group, slot + 2 + i, &half))
			return false;
		*sum++ = half.count;
		*sum++ = half.enabled;
		*sum++ = half.running;
	}
	return true;
}

static bool read_event(struct cpmu_group *group, int slot)
{
	const uint64_t *buffer = group->carrier->buffer;
	struct cpmu_reading reading = { .enabled = buffer[READ_ENABLED],
					.running = buffer[READ_RUNNING] };
	struct sums companion;

	if (!read_count(group, slot, &reading.raw) ||
	    (group->carrier != group && !read_own_times(group, slot, &reading)))
		return false;
	if (group->rotatable && reading.running < reading.enabled) {
		if (!read_carried(group, slot + 1, &companion) ||
		    !read_sketch(group, slot, &reading))
			return false;
		reading.slices = (uint32_t)companion.count;
		reading.blind = (companion.count >> CUSTOM_PMU_BLIND_SHIFT) *
				CUSTOM_PMU_BLIND_NS;
		reading.spread_low = companion.enabled;
		reading.spread_high = companion.running;
	}
	group->readings[slot] = reading;
	return true;
}

static bool read_one(struct cpmu_group *group)
{
	int step = fds_per_event(group);
	bool ok = !has_leader(group) ||
		  (read_group(group) && read_losses(group));

	for (int slot = 0; ok && !group->evicted && slot < group->nr_fds;
	     slot += step)
		ok = read_event(group, slot);
	return ok;
}

int cpmu_group_read(struct cpmu_group *group, struct cpmu_error *error)
{
	bool ok = read_one(group);

	for (struct cpmu_group *twin = group->twin; twin && ok;
	     twin = twin->twin) {
		ok = read_one(twin);
		group->evicted |= twin->evicted;
	}
	if (!ok)
		return cpmu_fail(error, CPMU_ERROR_SYSTEM,
				 "cannot read the counters: %m");
	return 0;
}

unsigned int cpmu_group_gaps(const struct cpmu_group *group)
{
	uint64_t lost = group->carrier->lost;
	unsigned int gaps = 0;

	if (lost & CUSTOM_PMU_LOST_EXEC)
		gaps |= CPMU_GAP_EXEC;
	if (lost & CUSTOM_PMU_LOST_PAUSED)
		gaps |= CPMU_GAP_PAUSE;
	if (lost / CUSTOM_PMU_LOST_COUNTER > group->carrier->mended)
		gaps |= CPMU_GAP_EVICTION;
	return gaps;
}

void cpmu_group_forget_evictions(struct cpmu_group *group)
{
	/* While it is evicted it cannot be read, so @lost lacks that one. */
	group->mended = MAX(group->mended,
			    group->lost / CUSTOM_PMU_LOST_COUNTER) +
			group->evicted;
}

struct cpmu_reading cpmu_group_reading(const struct cpmu_group *group,
				       size_t event)
{
	struct cpmu_reading sum = group->readings[group->slots[event]];
	uint64_t longest = sum.running;

	/* Twins start one after another. The busiest one's time fits best. */
	while ((group = group->twin)) {
		const struct cpmu_reading *its =
			&group->readings[group->slots[event]];

		sum.raw += its->raw;
		sum.running += its->running;
		if (its->running > longest) {
			longest = its->running;
			sum.enabled = its->enabled;
		}
	}
	return sum;
}
