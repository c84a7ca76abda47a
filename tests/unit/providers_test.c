// SPDX-License-Identifier: GPL-2.0-only
// with: tools/lib/*.c driver/events/amd/encode.c driver/events/arm/kinds.c
/* Providers and their events, on machines that no emulator has: sysfs is made up. */
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/group.h"
#include "tools/lib/parse.h"

#include <cmocka.h>

#define TRACING "/sys/kernel/tracing/events/"

static struct cpmu_machine machine;
static struct cpmu_event_list list;
static struct cpmu_error error;

static void put(const char *path, const char *text)
{
	char directory[PATH_MAX];
	FILE *file;

	for (const char *end = path; (end = strchr(end + 1, '/'));) {
		snprintf(directory, sizeof(directory), "%.*s",
			 (int)(end - path), path);
		mkdir(directory, 0755);
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_int_equal(fclose(file), 0);
}

static int enter_namespace(void **state)
{
	char uid[32], gid[32];

	snprintf(uid, sizeof(uid), "0 %u 1", geteuid());
	snprintf(gid, sizeof(gid), "0 %u 1", getegid());
	assert_int_equal(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
	put("/proc/self/setgroups", "deny");
	put("/proc/self/uid_map", uid);
	put("/proc/self/gid_map", gid);
	return 0;
}

static int empty_sysfs(void **state)
{
	return mount("none", "/sys", "tmpfs", 0, NULL);
}

static int free_list(void **state)
{
	cpmu_event_list_free(&list);
	return 0;
}

static void load(void)
{
	assert_int_equal(cpmu_machine_load(&machine, &error), 0);
}

static const struct cpmu_event *parse(const char *text)
{
	cpmu_event_list_free(&list);
	if (cpmu_parse(&machine, text, &list, &error))
		fail_msg("%s: %s", text, error.text);
	return list.events;
}

static void assert_encodes(const char *text, uint32_t type, uint64_t config)
{
	assert_null(parse(text)->absent);
	assert_int_equal(list.events->type, type);
	assert_int_equal(list.events->config, config);
}

static void assert_refused(const char *text, const char *message)
{
	cpmu_event_list_free(&list);
	assert_true(cpmu_parse(&machine, text, &list, &error) < 0);
	if (!strstr(error.text, message))
		fail_msg("%s: %s", text, error.text);
}

static void make_hybrid_intel(void)
{
	put(CPMU_DEVICES "cpu_atom/type", "10");
	put(CPMU_DEVICES "cpu_atom/cpus", "4-7");
	put(CPMU_DEVICES "cpu_atom/format/event", "config:0-7");
	put(CPMU_DEVICES "cpu_core/type", "4");
	put(CPMU_DEVICES "cpu_core/cpus", "0-3");
	put(CPMU_DEVICES "cpu_core/format/event", "config:0-7,32-35");
	put(CPMU_DEVICES "cpu_core/format/umask", "config:8-15");
	put(CPMU_DEVICES "cpu_core/format/edge", "config:18");
	put(CPMU_DEVICES "cpu_core/format/ldlat", "config1:0-15");
	put(CPMU_DEVICES "cpu_core/events/mem-loads",
	    "event=0xcd,umask=0x1,ldlat=3");
	load();
}

static void no_counters_leave_software(void **state)
{
	load();
	assert_string_equal(machine.pmu, "software");
	assert_encodes("faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	parse("cycles,LLC-loads,r1,br_retired,cpu/event=1,any/,armv8_pmuv3_0/r8/");
	for (size_t i = 0; i < list.count; i++)
		assert_string_equal(list.events[i].absent, CPMU_NO_COUNTERS);
	assert_refused("cylces", "did you mean 'cycles'");
	assert_refused("custom_pmu/cycles/", "not loaded");
}

static void flags_insist(void **state)
{
	assert_null(cpmu_create("cs", CPMU_KERNEL_PMU, &error));
	assert_int_equal(error.code, CPMU_ERROR_NO_COUNTER);
	make_hybrid_intel();
	assert_null(cpmu_create("cs", CPMU_MODULE_PMU, &error));
	assert_int_equal(error.code, CPMU_ERROR_NO_MODULE);
	assert_null(cpmu_create("cs", CPMU_MODULE_PMU | CPMU_KERNEL_PMU,
				&error));
	assert_int_equal(error.code, CPMU_ERROR_INVALID);

	put(CPMU_DEVICES "custom_pmu/type", "11");
	put(CPMU_DEVICES "custom_pmu/caps/carries", "1");
	load();
	assert_string_equal(machine.pmu, "custom_pmu");
	assert_int_equal(cpmu_machine_choose(&machine, CPMU_KERNEL_PMU, NULL),
			 0);
	assert_string_equal(machine.pmu, "cpu_atom+cpu_core");
}

static void unknown_cpus_have_generic_names_and_raw_codes(void **state)
{
	make_hybrid_intel();
	assert_encodes("Instructions", PERF_TYPE_HARDWARE, 1);
	assert_encodes("cpu-cycles", PERF_TYPE_HARDWARE, 0);
	assert_encodes("cpu/branches/", PERF_TYPE_HARDWARE, 4);
	assert_encodes("LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102);
	assert_encodes("r5301c4", PERF_TYPE_RAW, 0x5301c4);
	assert_non_null(parse("ex_ret_brn")->absent);
	assert_non_null(parse("inst_retired")->absent);
	assert_non_null(parse("armv8_pmuv3_0/event=8/")->absent);
	assert_refused("cycles/cmask=1/", "write cpu/event=");
}

static void terms_follow_the_pmus_format(void **state)
{
	make_hybrid_intel();
	assert_encodes("CPU_CORE/ Event=0x1c4, umask=32, edge /u",
		       PERF_TYPE_RAW, 0x1000420c4);
	assert_encodes("cpu_core/ldlat=30,mem-loads/", PERF_TYPE_RAW, 0x1cd);
	assert_int_equal(list.events->config1, 30);
	assert_false(list.events->software);
	assert_refused("cpu_core/umask=256/", "of 8 bits");
	assert_refused("cpu_core/cmask=1/",
		       "it has: edge, event, ldlat, umask");
	assert_refused("cpu_core/mem-stores/", "it has: mem-loads");
}

static void one_kinds_event_is_lacking_on_the_other(void **state)
{
	struct cpmu_cores cores;
	cpu_set_t cpus, big = cpmu_cpus_parse("0-3");

	make_hybrid_intel();
	cpmu_cores_load(&cores, &machine);
	cpus = cpmu_event_lacking(&cores, parse("cpu_atom/event=0x71/"));
	assert_true(CPU_EQUAL(&cpus, &big));
	cpus = cpmu_event_lacking(&cores, parse("L1-dcache-load-misses"));
	assert_int_equal(CPU_COUNT(&cpus), 0);
}

static void a_packages_event_is_read_on_one_cpu(void **state)
{
	put(CPMU_DEVICES "power/type", "23");
	put(CPMU_DEVICES "power/cpumask", "0,8");
	put(CPMU_DEVICES "power/format/event", "config:0-7");
	put(CPMU_DEVICES "power/events/energy-pkg", "event=0x02");
	put(CPMU_DEVICES "power/events/energy-pkg.scale",
	    "2.3283064365386962890625e-10");
	put(CPMU_DEVICES "power/events/energy-pkg.unit", "Joules");
	load();
	assert_encodes("power/energy-pkg/", 23, 2);
	assert_string_equal(list.events->scale_note,
			    "each count is 2.3283064365386962890625e-10 Joules");
	for (int cpu = -1; cpu < 16; cpu++)
		assert_int_equal(cpmu_event_is_read_elsewhere(list.events, cpu),
				 cpu % 8 != 0);
	assert_refused("msr/tsc/", "the PMUs here are: power");
}

static void tracepoints(void **state)
{
	load();
	assert_refused("sched:sched_switch", "tracefs is not mounted");
	put(TRACING "sched/enable", "0");
	put(TRACING "sched/sched_switch/id", "301");
	put(TRACING "sched/sched_wakeup/id", "302");
	assert_encodes("Sched : SCHED_switch:k", PERF_TYPE_TRACEPOINT, 301);
	assert_string_equal(list.events->name, "sched:sched_switch:k");
	assert_int_equal(list.events->modifiers, CPMU_KERNEL);

	parse("sched:*,{cs,s*:*}:k,cs");
	assert_int_equal(list.count, 6);
	for (size_t i = 0; i < list.count; i++)
		assert_int_equal(list.events[i].group,
				 ((int[]){ 0, 1, 2, 2, 2, 3 })[i]);
	assert_string_equal(list.events[4].name, "sched:sched_wakeup:k");
	assert_memory_equal(list.events[4].typed.text, "sched:sched_wakeup",
			    list.events[4].typed.length);
	assert_refused("sched:enable", "unknown tracepoint");
	assert_refused("cyclez:u", "did you mean");
}

static void comments_and_a_last_comma_are_nothing(void **state)
{
	static const char *const texts[] = {
		"cs,faults/name='a #,'/,",
		"# one's, two/\r\ncs # x\r\nfaults/name='a #,'/ , # y\r\n#z",
		"\xef\xbb\xbf{cs,#\nfaults/name='a #,'/,}, ",
	};
	char joined[128];

	load();
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		assert_string_equal(parse(texts[i])[1].name, "a #,");
		assert_int_equal(list.count, 2);
		snprintf(joined, sizeof(joined), "%.*s,migrations",
			 (int)cpmu_list_length(texts[i]), texts[i]);
		assert_string_equal(parse(joined)[2].name, "migrations");
	}
	assert_refused("# cs", "empty");
	assert_refused("cs,,", "expected an event");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, empty_sysfs, free_list)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_counters_leave_software),
		TEST(flags_insist),
		TEST(unknown_cpus_have_generic_names_and_raw_codes),
		TEST(terms_follow_the_pmus_format),
		TEST(one_kinds_event_is_lacking_on_the_other),
		TEST(a_packages_event_is_read_on_one_cpu),
		TEST(tracepoints),
		TEST(comments_and_a_last_comma_are_nothing),
	};

	return cmocka_run_group_tests(tests, enter_namespace, NULL);
}
