// SPDX-License-Identifier: MIT
#include "refusal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../include/uapi/custom_pmu.h"
#include "message.h"

#define MAX_COUNTERS "/sys/module/" CUSTOM_PMU_NAME "/parameters/max_counters"

/* The highest levels of perf_event_paranoid that allow each thing */
#define PARANOIA_CPU 0
#define PARANOIA_KERNEL 1
#define PARANOIA_USER 2

/* The best CPU's. */
static unsigned int read_capacity(void)
{
	FILE *leases = fopen(CUSTOM_PMU_SYSFS "/leases", "re");
	unsigned long best = 0;
	char line[64];

	if (!leases)
		return 0;
	while (fgets(line, sizeof(line), leases)) {
		const char *last = strrchr(line, ' ');
		unsigned long capacity = last ? strtoul(last, NULL, 10) : 0;

		if (capacity > best)
			best = capacity;
	}
	fclose(leases);
	return best;
}

struct cpmu_shares cpmu_shares_read(const struct cpmu_machine *machine)
{
	return (struct cpmu_shares){
		.counters = machine->counters,
		.capacity = read_capacity(),
		.max_counters = cpmu_read_number(MAX_COUNTERS, 0),
		/* Where Arm has one, it takes the cycle counter. */
		.watchdog = machine->zen &&
			    cpmu_read_number("/proc/sys/kernel/nmi_watchdog",
					     0),
	};
}

void cpmu_shares_describe(const struct cpmu_shares *shares, char *text,
			  size_t size)
{
	int others = (int)(shares->counters - shares->capacity);
	bool capped = shares->max_counters &&
		      shares->capacity >= shares->max_counters;

	cpmu_append(text, size, "custom_pmu can have %u of the CPU's %u",
		    shares->capacity, shares->counters);
	if (others > 0 && shares->watchdog) {
		cpmu_append(
			text, size,
			"; the NMI watchdog holds 1 (to free it: sudo sysctl kernel.nmi_watchdog=0)");
		others--;
	}
	if (others > 0 && (capped || !shares->max_counters) &&
	    shares->capacity) {
		int spared = capped ? others : 1;

		cpmu_append(
			text, size,
			"; max_counters=%u leaves %d to the kernel's PMU (to take all: echo %u | sudo tee " MAX_COUNTERS
			")",
			shares->max_counters, spared, shares->counters);
		others -= spared;
	}
	if (others > 0)
		cpmu_append(
			text, size,
			"; other users of the kernel's PMU (pinned perf events, KVM) hold %d%s",
			others,
			shares->capacity ?
				"" :
				", unless lease_cpus rules out every CPU");
}

int cpmu_paranoia(void)
{
	return cpmu_read_number("/proc/sys/kernel/perf_event_paranoid",
				PARANOIA_USER);
}

static bool may_count(bool kernel)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = !kernel };
	int fd = cpmu_perf_open(&attr, 0, -1, -1, 0);

	if (fd < 0)
		return errno != EACCES;
	close(fd);
	return true;
}

bool cpmu_user_mode_only(void)
{
	return cpmu_paranoia() > PARANOIA_KERNEL && !may_count(true) &&
	       may_count(false);
}

static int fail_permission(const struct cpmu_request *request,
			   const struct cpmu_event *event,
			   struct cpmu_error *error)
{
	int level = cpmu_paranoia(), needed = PARANOIA_USER;
	const char *what = "counting";

	if (request->thread == -1) {
		needed = PARANOIA_CPU;
		what = "counting on whole CPUs";
	} else if (event->modifiers & CPMU_KERNEL) {
		needed = PARANOIA_KERNEL;
		what = "counting in the kernel";
	}

	if (level > needed)
		return cpmu_fail(
			error, CPMU_ERROR_PERMISSION,
			"no permission: kernel.perf_event_paranoid is %d, and %s needs %d or less; run 'sudo sysctl kernel.perf_event_paranoid=%d', or run as root",
			level, what, needed, needed);
	if (request->thread > 0 && request->thread != gettid())
		return cpmu_fail(
			error, CPMU_ERROR_PERMISSION,
			"no permission to watch thread %d: run as its owner, or as root",
			request->thread);
	return cpmu_fail(
		error, CPMU_ERROR_PERMISSION,
		"no permission, though kernel.perf_event_paranoid is %d: a container or a security module forbids perf_event_open",
		level);
}

static int fail_shares(const struct cpmu_request *request,
		       enum cpmu_error_code code, struct cpmu_error *error)
{
	struct cpmu_shares shares = cpmu_shares_read(request->machine);

	if (error)
		cpmu_shares_describe(&shares, error->text, sizeof(error->text));
	return code;
}

static int fail_too_many(const struct cpmu_request *request, size_t index,
			 struct cpmu_error *error)
{
	bool pairs = false;
	size_t wanted = 0, fitted = 0;

	for (size_t i = 0; i < request->count; i++) {
		const struct cpmu_event *event = &request->events[i];

		if (event->software || event->absent)
			continue;
		wanted++;
		fitted += i < index;
		pairs |= cpmu_event_takes_pair(request->machine, event);
	}
	if (wanted == 1)
		cpmu_set_error(error, CPMU_ERROR_TOO_MANY,
			       "'%.120s' does not fit on the counters",
			       request->events[index].name);
	else
		cpmu_set_error(
			error, CPMU_ERROR_TOO_MANY,
			"the group of '%.120s' has %zu events that need counters at once, and only %zu fit",
			request->events[0].name, wanted, fitted);
	/* The pair may be another group's. */
	pairs |= request->machine->zen && fitted < read_capacity();
	cpmu_explain(error, "%s: ",
		     pairs ? " (FLOPs take a pair, and do not share it)" : "");
	return fail_shares(request, CPMU_ERROR_TOO_MANY, error);
}

int cpmu_fail_open(const struct cpmu_request *request, size_t index, int err,
		   struct cpmu_error *error)
{
	const struct cpmu_event *event = &request->events[index];

	switch (err) {
	case EACCES:
	case EPERM:
		return fail_permission(request, event, error);
	case ESRCH:
		return cpmu_fail(error, CPMU_ERROR_NO_TARGET,
				 "there is no thread %d", request->thread);
	case ENODEV:
		return cpmu_fail(error, CPMU_ERROR_NO_TARGET,
				 "CPU %d is offline", request->cpu);
	case EMFILE:
		return cpmu_fail(
			error, CPMU_ERROR_SYSTEM,
			"too many open files: each event takes up to 2 for each thread or CPU; raise 'ulimit -n'");
	case EBUSY:
		cpmu_set_error(error, CPMU_ERROR_NO_COUNTER,
			       "no counter is free for '%.120s': ",
			       event->name);
		return fail_shares(request, CPMU_ERROR_NO_COUNTER, error);
	case EINVAL:
		/* The parser and cpmu_attach() have ruled out other causes. */
		if (!event->software)
			return fail_too_many(request, index, error);
		break;
	}
	errno = err;
	return cpmu_fail(error, CPMU_ERROR_SYSTEM, "cannot open '%.120s': %m",
			 event->name);
}
