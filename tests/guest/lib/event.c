// SPDX-License-Identifier: GPL-2.0-only
#include <sys/syscall.h>

#include "guest.h"

static const struct kernel_name {
	const char *name;
	enum pmu pmu;
	uint64_t config;
} kernel_names[] = {
	{ "cycles", STOCK, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", STOCK, PERF_COUNT_HW_INSTRUCTIONS },
	{ "branches", STOCK, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "task-clock", SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "context-switches", SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "page-faults", SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "dummy", SOFTWARE, PERF_COUNT_SW_DUMMY },
};

static enum pmu actual_pmu(enum pmu pmu)
{
	return pmu == OURS && getenv("CPMU_TEST_STOCK") ? STOCK : pmu;
}

struct perf_event_attr raw_attr(enum pmu pmu, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = pmu == SOFTWARE ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (actual_pmu(pmu) == OURS)
		attr.type = read_number(CUSTOM_PMU_SYSFS "/type");
	return attr;
}

static const char *event_path(const char *name)
{
	static __thread char path[256];

	snprintf(path, sizeof(path), CUSTOM_PMU_SYSFS "/events/%s", name);
	return path;
}

bool has_event(const char *name)
{
	return !access(event_path(name), F_OK);
}

static uint64_t term_value(const char *terms, const char *prefix)
{
	const char *term = strstr(terms, prefix);

	return term ? strtoull(term + strlen(prefix), NULL, 0) : 0;
}

static uint64_t our_config(const char *name)
{
	const char *terms = read_text(event_path(name));
	uint64_t event = term_value(terms, "event=");

	if (ON_ARM)
		return event;
	return (event & 0xff) | event >> 8 << 32 |
	       term_value(terms, "umask=") << 8;
}

struct perf_event_attr event_attr(enum pmu pmu, const char *name)
{
	pmu = actual_pmu(pmu);
	if (pmu == OURS)
		return raw_attr(pmu, our_config(name));

	for (size_t i = 0; i < ARRAY_SIZE(kernel_names); i++) {
		const struct kernel_name *known = &kernel_names[i];
		struct perf_event_attr attr = raw_attr(pmu, known->config);

		if (known->pmu != pmu || strcmp(known->name, name) != 0)
			continue;
		if (pmu == STOCK)
			attr.type = PERF_TYPE_HARDWARE;
		return attr;
	}
	fail("the library has no event '%s'", name);
}

int try_open(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	long fd;

	if (leader >= 0)
		attr.disabled = 0;
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, 0);
	return fd < 0 ? -errno : fd;
}

int event_open(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	int fd = try_open(attr, pid, cpu, leader);

	if (fd < 0)
		fail("cannot open type %u, config %#llx: %s", attr.type,
		     attr.config, strerror(-fd));
	return fd;
}

int open_cgroup(struct perf_event_attr attr, const char *path, int cpu)
{
	int cgroup = must(open(path, O_RDONLY));
	int fd = must(syscall(SYS_perf_event_open, &attr, cgroup, cpu, -1,
			      PERF_FLAG_PID_CGROUP));

	close(cgroup);
	return fd;
}

int open_self(enum pmu pmu, const char *name)
{
	return event_open(event_attr(pmu, name), 0, -1, -1);
}

int open_group(struct perf_event_attr attr, pid_t pid, int cpu, int size)
{
	int leader;

	attr.read_format |= PERF_FORMAT_GROUP;
	leader = event_open(attr, pid, cpu, -1);
	attr.pinned = 0;
	while (--size > 0)
		event_open(attr, pid, cpu, leader);
	return leader;
}

void event_enable(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
}

void event_disable(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
}

void event_reset(int fd)
{
	must(ioctl(fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
}

void measure(void (*work)(uint64_t), uint64_t amount)
{
	enable_all();
	work(amount);
	disable_all();
}

/* A pinned event that found no counter reads as the end of a file. */
static void read_event(int fd, void *buffer, size_t size)
{
	if (!must(read(fd, buffer, size)))
		fail("the event is in the error state");
}

struct reading event_read(int fd)
{
	struct reading reading;

	read_event(fd, &reading, sizeof(reading));
	return reading;
}

struct group_reading group_read(int leader)
{
	struct group_reading reading = {};

	read_event(leader, &reading, sizeof(reading));
	return reading;
}

uint64_t exact_count(int fd)
{
	struct reading reading = event_read(fd);

	check(reading.enabled > 0);
	check_eq(reading.running, reading.enabled);
	return reading.count;
}

uint64_t scaled_count(struct reading reading)
{
	if (!reading.running)
		fail("the event never ran");
	return (unsigned __int128)reading.count * reading.enabled /
	       reading.running;
}

int free_counters(void)
{
	int watchdogs = ON_ARM ? 0 : read_number(SYSCTL "nmi_watchdog");

	return read_number(CUSTOM_PMU_SYSFS "/caps/num_counters") - watchdogs;
}

struct leases leases_on(int cpu)
{
	char *next = (char *)read_text(CUSTOM_PMU_SYSFS "/leases");

	while (*next) {
		const char *line = next;
		long listed = strtol(next, &next, 10);
		struct leases leases;

		leases.held = strtol(next, &next, 10);
		leases.capacity = strtol(next, &next, 10);
		if (next == line)
			fail("bad line in leases: %s", line);
		if (listed == cpu)
			return leases;
	}
	return (struct leases){ -1, -1 };
}

void wait_for_no_leases(void)
{
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		wait_until(leases_on(cpu).held <= 0);
}
