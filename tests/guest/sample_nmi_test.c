// SPDX-License-Identifier: GPL-2.0-only
// guest: amd64 cpus=2
// guest-all: amd64 cpu=EPYC-Genoa cpus=2
// module: none
/* An overflow that nobody claims would be an NMI "for unknown reason". */
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/guest.h"
#include "lib/sampler.h"

#define EVENTS 8

/* After an overflow, the kernel's driver claims any NMI for 100 ms. */
#define GRACE_MS 150

static void load_module(void)
{
	const char *path = getenv("MODULE");
	int fd = must(open(path ? path : "", O_RDONLY));

	must(syscall(SYS_finit_module, fd, "", 0));
	close(fd);
}

static bool unload_module(void)
{
	return !syscall(SYS_delete_module, "custom_pmu", O_NONBLOCK);
}

/* Switches and migrates under rotating events, half of them its CPU's. */
static void sample_until_killed(int cpu, uint64_t *samples)
{
	struct sampler samplers[EVENTS];

	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = sampler_attr(20011 + 3001 * i);

		attr.exclude_kernel = i % 4 == 0;
		attr.disabled = 0;
		samplers[i] = i % 2 ? sampler_open(attr, -1, cpu, -1) :
				      sampler_open(attr, 0, -1, -1);
	}
	for (int turn = 0;; turn++) {
		pin((cpu + turn / 4) % 2);
		straight(5000);
		usleep(50);
		for (int i = 0; i < EVENTS; i++)
			*samples += take_samples(&samplers[i], 0);
	}
}

static void sample_and_unload(void)
{
	uint64_t *samples = shared_memory(2 * sizeof(*samples));
	pid_t children[2];

	load_module();
	for (int cpu = 0; cpu < 2; cpu++) {
		children[cpu] = must(fork());
		if (!children[cpu])
			sample_until_killed(cpu, &samples[cpu]);
	}
	wait_until(samples[0] > 300 && samples[1] > 300);
	check(!unload_module());

	for (int cpu = 0; cpu < 2; cpu++)
		must(kill(children[cpu], SIGKILL));
	while (wait(NULL) > 0)
		;
	wait_until(unload_module());
}

TEST(sampling_rotating_and_unloading_leave_no_stray_nmi)
{
	/* With PerfMonV2 the kernel warns of an NMI that is over 50 us late. */
	const int skids[] = { 0, 40, cpu_is("EPYC-Genoa") ? 500 : 5000 };

	for (size_t i = 0; i < ARRAY_SIZE(skids); i++) {
		trying("a skid of %d", skids[i]);
		emu_set_skid(skids[i]);
		sample_and_unload();

		/* A counter that was left armed would go off here. */
		sleep_ms(GRACE_MS);
		for (int cpu = 0; cpu < 2; cpu++) {
			pin(cpu);
			emu_retire(1ULL << 48);
			check_range(__builtin_popcount(emu_enabled_counters()),
				    0, read_number(SYSCTL "nmi_watchdog"));
		}
		check_eq(count_log_lines("unknown reason"), 0);
	}
}
