// SPDX-License-Identifier: GPL-2.0-only
/* The scenarios that need a debug kernel's fault injection and kmemleak. */
#include <sys/klog.h>

#include "stress.h"

#define DEBUGFS "/sys/kernel/debug/"
#define KMEMLEAK DEBUGFS "kmemleak"
#define KMEMLEAK_MIN_AGE_S 5
#define SYSLOG_ACTION_CLEAR 5
#define TURNS 100000

/* Where modules go. The debug kernels have no module but ours. */
#define MODULES_START (ON_ARM ? "0xffff800000000000" : "0xffffffffa0000000")
#define MODULES_END (ON_ARM ? "0xffff800080000000" : "0xffffffffff000000")

/*
 * fail-nth would miss the driver's worker, so we use an injector for all tasks.
 * It fails the allocation that brings its hidden counter to a multiple of
 * "interval". We keep that counter at "interval" between faults.
 */
static const char *injector;

static const char *knob(const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), DEBUGFS "%s/%s", injector, name);
	return path;
}

static void set_knob(const char *name, const char *value)
{
	check_eq(try_write(knob(name), value), 0);
}

static void fail_nth_allocation(long n)
{
	long interval = read_number(knob("interval"));
	char text[24];

	/* An interval of 1 counts nothing. */
	snprintf(text, sizeof(text), "%ld", interval > 1 ? interval + n : n);
	set_knob("interval", text);
	set_knob("times", "1");
}

static bool fault_is_spent(void)
{
	return !read_number(knob("times"));
}

/* Spares the allocations that are made under @function. */
static void spare(const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char address[24] = "0x", name[512];
	bool found = false;

	check(symbols);
	while (fscanf(symbols, "%16s %*c %511s", address + 2, name) == 2 &&
	       !found) {
		/* The compiler may have added a suffix. */
		name[strcspn(name, ".")] = '\0';
		found = !strcmp(name, function);
		if (found)
			set_knob("reject-start", address);
	}
	check(found);
	set_knob("reject-end", address);
	fclose(symbols);
}

static void select_injector(const char *name)
{
	injector = name;
	set_knob("times", "0");
	set_knob("verbose", "0");
	set_knob("ignore-gfp-wait", "N");
	set_knob("require-start", MODULES_START);
	set_knob("require-end", MODULES_END);
	/*
	 * Hundreds of event files would all fail in the same way, and the slab
	 * allocator leaks a cache's name when its directory does.
	 */
	spare("__kernfs_new_node");
	set_knob("probability", "100");
}

/* An operation returns whether it worked, and leaves things as they were. */
static bool load_module(void)
{
	if (try_load())
		return false;
	await(!try_unload());
	return true;
}

static bool set_lease_cpus(void)
{
	return !try_write(PARAMETERS "lease_cpus", "all");
}

/* It may count less than the truth, but then has to say so. */
static bool counts_all(int fd)
{
	struct reading reading;

	/* A member's lease may be on its way still. */
	sleep_ms(50);
	event_enable(fd);
	spin(TURNS);
	if (!must(read(fd, &reading, sizeof(reading))))
		return false;
	if (reading.running < reading.enabled)
		return false;
	check(reading.count >= TURNS * SPIN_INSTRUCTIONS);
	return true;
}

static bool fork_works(void)
{
	pid_t child = fork();

	if (!child)
		_exit(EXIT_SUCCESS);
	if (child > 0)
		reap(child);
	return child > 0;
}

/* An inherited group with a sampling leader, a companion and another kind. */
static bool use_group(void)
{
	struct perf_event_attr attrs[] = {
		raw_attr(OURS, EVENT_INSTRUCTIONS),
		raw_attr(OURS, 0),
		raw_attr(OURS, ON_ARM ? EVENT_CYCLES : 0xff03),
	};
	int fds[ARRAY_SIZE(attrs)];
	size_t opened;
	bool worked;

	attrs[0].sample_period = 10000000;
	attrs[1].config1 = CUSTOM_PMU_COMPANION_SLICES;
	for (opened = 0; opened < ARRAY_SIZE(attrs); opened++) {
		attrs[opened].inherit = 1;
		fds[opened] = try_open(attrs[opened], 0, -1,
				       opened ? fds[0] : -1);
		if (fds[opened] < 0)
			break;
	}
	worked = opened == ARRAY_SIZE(attrs) && counts_all(fds[0]) &&
		 fork_works();
	while (opened)
		close(fds[--opened]);
	wait_for_no_leases();
	return worked;
}

/* With an event open, a CPU that returns has its leases taken again. */
static bool replug_cpu(void)
{
	int fd = try_open(raw_attr(OURS, EVENT_INSTRUCTIONS), 0, -1, -1);
	bool worked;

	if (fd < 0)
		return false;
	set_cpu_online(1, false);
	set_cpu_online(1, true);
	pin(1);
	/* A lease that failed is asked for again. */
	await(leases_on(1).held > 0);
	worked = counts_all(fd);
	close(fd);
	wait_for_no_leases();
	return worked;
}

/* This brings the injector's counter back to "interval". */
static void spend_fault(void)
{
	await((access(CUSTOM_PMU_SYSFS, F_OK) ? load_module() : use_group(),
	       fault_is_spent()));
}

/* Returns how many of the faults made @operation fail. */
static long fail_each_allocation(const char *name, bool (*operation)(void))
{
	long n, failures = 0;

	for (n = 1;; n++) {
		bool worked;

		at_round(name, n);
		fail_nth_allocation(n);
		worked = operation();
		if (!fault_is_spent()) {
			check(worked);
			break;
		}
		failures += !worked;
	}

	spend_fault();
	note("%s, %s: %ld allocations, %ld fatal to it", injector, name, n - 1,
	     failures);
	return failures;
}

/*
 * The kernel reports two kinds of failed allocation with a stack trace, which on
 * the console would fail the run. So the log is judged here instead.
 */
static void divert_log(void)
{
	must(klogctl(SYSLOG_ACTION_CLEAR, NULL, 0));
	tweak(SYSCTL "printk", "1");
}

static void check_diverted_log(void)
{
	int traces = count_log_lines(ON_ARM ? "Call trace:" : "Call Trace:");
	int expected = count_log_lines("alloc_cpumask_var: failed!") +
		       count_log_lines("(custom_pmu_event) failed with error");

	if (traces != expected)
		must(system("dmesg"));
	check_eq(traces, expected);
}

void stress_allocations(void)
{
	if (access(DEBUGFS "failslab", F_OK))
		skip("the kernel has no fault injection");
	begin_scenario();
	divert_log();
	select_injector("failslab");

	check(fail_each_allocation("counting", use_group) > 0);
	fail_each_allocation("setting a parameter", set_lease_cpus);

	fail_each_allocation("CPU hotplug", replug_cpu);

	await(!try_unload());
	check(fail_each_allocation("loading", load_module) > 0);
	check_eq(try_load(), 0);
	set_knob("probability", "0");
	end_scenario();
	check_diverted_log();
}

/* Unloaded, the module no longer points at what it has forgotten to free. */
void check_no_leaks(void)
{
	const char *report;

	if (access(KMEMLEAK, F_OK))
		skip("the kernel has no kmemleak");
	await(!try_unload());
	sleep(KMEMLEAK_MIN_AGE_S + 1);
	/* An object is reported once two scans have found it unchanged. */
	for (int scan = 0; scan < 2; scan++)
		check_eq(try_write(KMEMLEAK, "scan"), 0);
	report = read_text(KMEMLEAK);
	if (*report)
		dprintf(STDOUT_FILENO, "%s\n", report);
	check(!*report);
	check_eq(try_load(), 0);
}
