// SPDX-License-Identifier: MIT
#include "refusal.h"

#include <errno.h>
#include <unistd.h>

#include "holders.h"
#include "message.h"

#define MAX_COUNTERS CPMU_PARAMETERS "max_counters"

/* The highest levels of perf_event_paranoid that allow each thing */
#define PARANOIA_CPU 0
#define PARANOIA_KERNEL 1
#define PARANOIA_USER 2

static struct cpmu_holders read_holders(const struct cpmu_machine *machine)
{
	struct cpmu_census census;

	cpmu_census_take(&census, machine);
	return cpmu_holders_on(&census, -1);
}

/* The counters that nobody is known to hold, and that we cannot have. */
static void describe_rest(const struct cpmu_machine *machine,
			  unsigned int capacity, int rest, char *text,
			  size_t size)
{
	long limit = cpmu_read_number(MAX_COUNTERS, 0);
	int spared = limit && capacity >= limit ? rest : 0;

	/* By default one is spared, but not one of only two. */
	if (!limit && capacity > 1)
		spared = 1;
	if (spared)
		cpmu_append(
			text, size,
			"; max_counters=%ld leaves %d to the kernel's PMU (to take all: echo %u | sudo tee " MAX_COUNTERS
			")",
			limit, spared, machine->counters);
	if (rest > spared)
		cpmu_append(text, size,
			    "; the kernel's driver%s withholds %d%s",
			    machine->is_virtual ? " or the host" : "",
			    rest - spared,
			    capacity ?
				    "" :
				    ", unless lease_cpus rules out every CPU");
}

unsigned int cpmu_shares_describe(const struct cpmu_machine *machine,
				  char *text, size_t size)
{
	struct cpmu_holders on = read_holders(machine);
	/* As the number of counters is that of the smallest cores */
	int rest = (int)(machine->counters - on.least_capacity - on.watchdog -
			 on.others - on.starved);

	cpmu_append(text, size, "custom_pmu can have %u of the CPU's %u",
		    on.least_capacity, machine->counters);
	if (on.capacity > on.least_capacity)
		cpmu_append(text, size, ", and %u on some CPUs", on.capacity);
	if (on.watchdog)
		cpmu_append(text, size, "; " CPMU_WATCHDOG_HOLDS);
	if (on.others)
		cpmu_append(
			text, size,
			"; other users of the kernel's PMU (pinned per-CPU events) hold %u",
			on.others);
	if (on.starved)
		cpmu_append(text, size, "; " CPMU_STARVES " %u", on.starved);
	if (rest > 0)
		describe_rest(machine, on.least_capacity, rest, text, size);
	return on.capacity;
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
	if (error && request->machine->provider == CPMU_BY_MODULE)
		cpmu_shares_describe(request->machine, error->text,
				     sizeof(error->text));
	else
		cpmu_explain(error, "the kernel's PMU has no more to give%s",
			     cpmu_watchdog_has_counter(request->machine) ?
				     "; " CPMU_WATCHDOG_HOLDS :
				     "");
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
	pairs |= request->machine->zen &&
		 request->machine->provider == CPMU_BY_MODULE &&
		 fitted < read_holders(request->machine).capacity;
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
			"too many open files: each event takes up to 2 for each thread or CPU, and a metric's input 4; raise 'ulimit -n'");
	case EBUSY:
		cpmu_set_error(error, CPMU_ERROR_NO_COUNTER,
			       "no counter is free for '%.120s': ",
			       event->name);
		return fail_shares(request, CPMU_ERROR_NO_COUNTER, error);
	case EINVAL:
		/* The parser and cpmu_attach() have ruled out other causes. */
		if (!event->software)
			return fail_too_many(request, index, error);
		if (event->type >= PERF_TYPE_MAX)
			return cpmu_fail(
				error, CPMU_ERROR_INVALID,
				"cannot open '%.120s': its PMU refuses these terms or modifiers, a cgroup, or the others of its group",
				event->name);
		break;
	}
	errno = err;
	return cpmu_fail(error, CPMU_ERROR_SYSTEM, "cannot open '%.120s': %m",
			 event->name);
}
