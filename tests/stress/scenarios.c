// SPDX-License-Identifier: GPL-2.0-only
#include "exerciser.h"
#include "witness.h"

#define FIRST_STREAM 2
#define EPOCH_CALLS 4000 /* for each exerciser */
#define EPOCH_OPENS 8
#define EXERCISERS 3
#define BURST_CALLS 40
#define BURST_OPENS 3

#define MAX_COUNTERS 6

/*
 * Parameters apply, and leases come and go, only when no event is open. So the
 * run is cut into epochs, and all its processes exit at the end of each.
 */
void stress_calls(long calls)
{
	long epoch;

	begin_scenario();
	prepare_exercisers();
	for (epoch = 0; totals->calls < calls; epoch++) {
		at_round("epoch", epoch);
		start_witness();
		for (int i = 0; i < EXERCISERS; i++)
			start_exerciser((struct exercise){
				.stream = FIRST_STREAM + epoch * EXERCISERS + i,
				.calls = EPOCH_CALLS,
				.first_opens = EPOCH_OPENS,
				.privileged = (epoch + i) % 2,
				.writes_parameters = true,
			});
		stop_exercisers();
		stop_witness();
		if (epoch % 10 == 9)
			note("%ld calls so far", totals->calls);
	}
	note("%ld calls, %ld by an ordinary user: %ld opens, %ld refusals, %ld readings (%ld torn), %ld tasks; %ld exact stretches",
	     totals->calls, totals->user_calls, totals->opened, totals->refused,
	     totals->readings, totals->torn, totals->tasks, exact_stretches());
	check(totals->opened > calls / 400);
	check(totals->readings > calls / 10);
	check_range(totals->torn, 0, 2 + totals->readings / 20000);
	check(exact_stretches() >= epoch);

	check_eq(try_write(PARAMETERS "max_counters", "0"), 0);
	check_eq(try_write(PARAMETERS "lease_cpus", "all"), 0);
	end_scenario();
}

/* Root and an ordinary user open a few events, use them, and close them all. */
static void start_churn(void)
{
	prepare_exercisers();
	for (int i = 0; i < 2; i++)
		start_exerciser((struct exercise){
			.stream = FIRST_STREAM + i,
			.calls = BURST_CALLS,
			.first_opens = BURST_OPENS,
			.privileged = i,
			.repeats = true,
		});
}

void stress_reload(int rounds)
{
	long refusals = 0;

	begin_scenario();
	start_churn();
	for (int round = 0; round < rounds; round++) {
		long opened = totals->opened;
		int error;

		at_round("round", round);
		/* Or unload at once, while the first open is on its way. */
		if (round % 4 != 3)
			await(totals->opened > opened);
		await((error = try_unload()) != -EWOULDBLOCK || !++refusals);
		check_eq(error, 0);
		check_eq(try_load(), 0);
	}
	stop_exercisers();
	note("%ld opens; unloading was refused %ld times", totals->opened,
	     refusals);
	check(refusals > 0);
	end_scenario();
}

/*
 * Runs @disturb under rotation and sampling; it returns the CPU on which the
 * witness then has to succeed. In some more rounds there is no witness, so that
 * @disturb meets the first open and the last close.
 */
static void disturb_counting(int (*disturb)(void), int rounds)
{
	int round;

	start_witness();
	await_witness(0);
	start_churn();
	for (round = 0; round < rounds; round++) {
		at_round("round", round);
		await_witness(disturb());
	}
	stop_witness();
	for (; round < rounds + (rounds + 7) / 8; round++) {
		at_round("round", round);
		disturb();
	}
	stop_exercisers();
	note("%d rounds, %ld opens, %ld exact stretches", round, totals->opened,
	     exact_stretches());
}

static void linger(void)
{
	usleep(up_to_bits(16));
}

static int replug_cpu(void)
{
	int cpu = 1 + below(nr_cpus() - 1);

	set_cpu_online(cpu, false);
	check_eq(leases_on(cpu).held, -1);
	linger();
	set_cpu_online(cpu, true);
	return cpu;
}

void stress_hotplug(int rounds)
{
	begin_scenario();
	disturb_counting(replug_cpu, rounds);
	end_scenario();
}

static int suspend_and_resume(void)
{
	suspend_guest();
	/* The boot CPU is the one that does not go through hotplug. */
	return one_in(3) ? below(nr_cpus()) : 0;
}

void stress_suspend(int rounds)
{
	begin_scenario();
	/* QEMU's Arm machine has no deeper state. */
	check(strstr(read_text("/sys/power/mem_sleep"),
		     ON_ARM ? "[s2idle]" : "[deep]"));
	disturb_counting(suspend_and_resume, rounds);
	end_scenario();
}

static int flip_watchdog(void)
{
	tweak(SYSCTL "nmi_watchdog", "%d", !read_number(SYSCTL "nmi_watchdog"));
	linger();
	return below(nr_cpus());
}

void stress_watchdog(int rounds)
{
	if (ON_ARM)
		skip("the watchdog uses no counter here");
	begin_scenario();
	check_eq(read_number(SYSCTL "nmi_watchdog"), 1);
	disturb_counting(flip_watchdog, rounds);
	tweak(SYSCTL "nmi_watchdog", "1");
	end_scenario();
}

/* Pinned events are placed oldest first, so these come before any lease. */
static int thieves[MAX_CPUS][MAX_COUNTERS];
static long thefts;

static int steal_and_return(void)
{
	int cpu = below(nr_cpus()), taken = 1 + below(MAX_COUNTERS);
	int held = leases_on(cpu).held;

	for (int i = 0; i < taken; i++)
		event_enable(thieves[cpu][i]);
	usleep(50000);
	linger();
	thefts += leases_on(cpu).held < held;

	for (int i = 0; i < taken; i++) {
		struct reading reading = {};

		/* Anything here is ours, written to a counter that we lost. */
		must(read(thieves[cpu][i], &reading, sizeof(reading)));
		check_eq(reading.count, 0);
		event_disable(thieves[cpu][i]);
	}
	return cpu;
}

void stress_theft(int rounds)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_SILENT);

	begin_scenario();
	attr.pinned = 1;
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		for (int i = 0; i < MAX_COUNTERS; i++)
			thieves[cpu][i] = event_open(attr, -1, cpu, -1);
	disturb_counting(steal_and_return, rounds);
	note("we lost counters in %ld rounds", thefts);
	check(thefts > 0);
	end_scenario();
}

/* As KVM does for a guest: pinned events of a task that runs and sleeps. */
static __noreturn void act_as_guest(int cpu, int count)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_SILENT);
	int fds[MAX_COUNTERS];

	pin(cpu);
	attr.pinned = 1;
	attr.disabled = 0;
	for (int i = 0; i < count; i++)
		fds[i] = event_open(attr, 0, -1, -1);
	for (int i = 0; i < 10; i++) {
		spin(up_to_bits(21) + 1);
		usleep(up_to_bits(12));
	}
	for (int i = 0; i < count; i++) {
		struct reading reading = {};

		must(read(fds[i], &reading, sizeof(reading)));
		check_eq(reading.count, 0);
	}
	_exit(EXIT_SUCCESS);
}

static long displacements;

/* By the "holders" file */
static bool was_displaced(int cpu)
{
	const char *line = read_text(CUSTOM_PMU_SYSFS "/holders");
	char *field;

	while (cpu--)
		line = strchr(line, '\n') + 1;
	field = (char *)line;
	for (int skipped = 0; skipped < 3; skipped++)
		strtol(field, &field, 10);
	return strtol(field, NULL, 10) > 0;
}

/* Beside the guest, system-wide events make the core rotate our leases. */
static int crowd_a_cpu(void)
{
	struct perf_event_attr attr = raw_attr(STOCK, EVENT_SILENT);
	int cpu = below(nr_cpus()), count = below(MAX_COUNTERS);
	int guests = 1 + below(MAX_COUNTERS), fds[MAX_COUNTERS];
	pid_t guest;

	attr.disabled = 0;
	for (int i = 0; i < count; i++)
		fds[i] = event_open(attr, -1, cpu, -1);
	guest = (pid_t)must(fork());
	if (!guest)
		act_as_guest(cpu, guests);
	reap(guest);
	displacements += was_displaced(cpu);

	for (int i = 0; i < count; i++) {
		check_eq(event_read(fds[i]).count, 0);
		close(fds[i]);
	}
	return cpu;
}

void stress_neighbours(int rounds)
{
	begin_scenario();
	disturb_counting(crowd_a_cpu, rounds);
	note("our leases had given way in %ld rounds", displacements);
	check(displacements > 0);
	end_scenario();
}
