// SPDX-License-Identifier: GPL-2.0-only
/* Checks of the counts, against a known loop and the kernel's own PMU. */
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../target.h"
#include "doctor.h"
#include "loop.h"

#define TURNS 20000
#define CALLS 5

/* Interrupts and errata make real CPUs overcount a little. */
#define TOLERANCE 0.001

#define ROTATION_NS (200 * NS_PER_MS)
#define ROTATION_TOLERANCE 0.05

static void run_loop(void *turns)
{
	known_loop(*(const uint64_t *)turns);
}

static double error_of(uint64_t count, uint64_t truth)
{
	return fabs((double)count - (double)truth) / (double)truth;
}

/* The library's messages end in their remedies. */
static void find_failure(struct doctor *doctor, const char *topic,
			 const struct cpmu_error *error)
{
	doctor_find(doctor, topic, VERDICT_PROBLEM, "%s", error->text);
	if (error->code == CPMU_ERROR_PERMISSION)
		doctor_fix(doctor, "sudo cpmu doctor");
	else if (error->code == CPMU_ERROR_NO_COUNTER)
		doctor_fix(
			doctor,
			"see who uses them: sudo ls -l /proc/*/fd | grep perf_event");
	else
		doctor_fix(doctor, DOCTOR_REPORT_IT);
}

/* Stays on one CPU, and if possible on one that the driver may use. */
static void settle(struct doctor *doctor)
{
	char *text = read_text("/sys/module/custom_pmu/parameters/lease_cpus");
	struct id_list leased = {};
	cpu_set_t set;

	doctor->cpu = sched_getcpu();
	if (text && *text)
		id_list_parse(&leased, "lease_cpus", text, true);
	if (leased.count && !id_list_has(&leased, doctor->cpu))
		doctor->cpu = leased.ids[0];
	CPU_ZERO(&set);
	CPU_SET(doctor->cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		doctor->cpu = sched_getcpu();
	id_list_free(&leased);
	free(text);
}

/* The difference of two loops, so that the call around them cancels out. */
static int count_turns(const char *event, uint64_t *count,
		       struct cpmu_error *error)
{
	uint64_t counts[2];

	for (int i = 0; i < 2; i++) {
		uint64_t turns = (i + 1) * TURNS;
		struct cpmu_set *set = cpmu_measure(event, run_loop, &turns,
						    CALLS, error);
		bool counted = set && cpmu_get(set, 0)->has_count;

		counts[i] = counted ? cpmu_get(set, 0)->count : 0;
		cpmu_close(set);
		if (!counted)
			return set ? 0 : -1;
	}
	*count = counts[1] > counts[0] ? counts[1] - counts[0] : 0;
	return 1;
}

/* @truth is 0 if any count will do. Returns true if the count was right. */
static bool examine_event(struct doctor *doctor, const char *name,
			  uint64_t truth)
{
	char *event = formatted("%s:u", name);
	struct cpmu_error error;
	uint64_t count = 0;
	int ret = count_turns(event, &count, &error);
	bool right = count && (!truth || error_of(count, truth) <= TOLERANCE);

	free(event);
	if (ret < 0) {
		find_failure(doctor, name, &error);
	} else if (!ret) {
		doctor_find(doctor, name, VERDICT_SKIPPED,
			    "this CPU lacks the event");
	} else if (!count) {
		doctor_find(
			doctor, name, VERDICT_PROBLEM,
			"the counter stands still: a hypervisor may advertise counters that never count");
		doctor_fix(
			doctor,
			"have the host pass its PMU through (QEMU: -cpu host,pmu=on)");
	} else if (!truth) {
		doctor_find(doctor, name, VERDICT_OK,
			    "counted %" PRIu64 " in a loop of %d instructions",
			    count, TURNS * TURN_INSTRUCTIONS);
	} else {
		doctor_find(doctor, name, right ? VERDICT_OK : VERDICT_PROBLEM,
			    "counted %" PRIu64 " in a loop of %" PRIu64, count,
			    truth);
		if (!right)
			doctor_fix(doctor, DOCTOR_REPORT_IT);
	}
	return right;
}

/* What the kernel's PMU counts in one loop, or 0 if it has no counter. */
static uint64_t count_with_kernel(uint64_t turns)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.pinned = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	int fd = doctor_open_event(&attr, -1);
	uint64_t count;

	known_loop(turns);
	if (fd < 0)
		return 0;
	if (read(fd, &count, sizeof(count)) != sizeof(count))
		count = 0;
	close(fd);
	return count;
}

static void compare_with_kernel(struct doctor *doctor)
{
	static const char topic[] = "agreement";
	struct cpmu_error error;
	struct cpmu_set *set = cpmu_open("instructions:uD", &error);
	uint64_t ours, theirs = 0;
	bool agree;

	if (set && !cpmu_start(set, &error))
		theirs = count_with_kernel(10 * TURNS);
	if (!set || cpmu_read(set, &error)) {
		find_failure(doctor, topic, &error);
	} else if (!theirs) {
		doctor_find(
			doctor, topic, VERDICT_SKIPPED,
			"the kernel's PMU has no counter left to compare with");
	} else {
		ours = cpmu_get(set, 0)->count;
		agree = error_of(ours, theirs) <= TOLERANCE;
		doctor_find(doctor, topic, agree ? VERDICT_OK : VERDICT_PROBLEM,
			    "counted %" PRIu64
			    " instructions around the kernel's %" PRIu64,
			    ours, theirs);
		if (!agree)
			doctor_fix(doctor, DOCTOR_REPORT_IT);
	}
	cpmu_close(set);
}

static void judge_rotation(struct doctor *doctor, const struct cpmu_set *set,
			   uint64_t truth)
{
	double worst = 0, raw = 0, share = 0;
	enum verdict verdict = VERDICT_OK;

	for (size_t i = 0; i < cpmu_size(set); i++) {
		const struct cpmu_value *value = cpmu_get(set, i);

		worst = fmax(worst, error_of(value->count, truth));
		raw += (double)value->raw;
		if (value->has_count)
			share += (double)value->time_running /
				 (double)value->time_enabled;
	}
	/* A busy host upsets single estimates, but not all of them together. */
	if (!share ||
	    error_of((uint64_t)(raw / share), truth) > ROTATION_TOLERANCE)
		verdict = VERDICT_PROBLEM;
	else if (worst > ROTATION_TOLERANCE)
		verdict = VERDICT_ADVICE;

	doctor_find(doctor, "rotation", verdict,
		    "the worst of %zu rotated estimates was off by %.2f%%",
		    cpmu_size(set), 100 * worst);
	if (verdict != VERDICT_OK)
		doctor_fix(doctor, "%s" DOCTOR_REPORT_IT,
			   verdict == VERDICT_ADVICE ?
				   "if it is the same on an idle machine, " :
				   "");
}

static void examine_rotation(struct doctor *doctor, int capacity)
{
	struct cpmu_error error;
	struct cpmu_set *set;
	char *events = NULL;
	uint64_t truth = 0;
	bool failed;

	for (int i = 0; i < 2 * capacity; i++)
		append_item(&events, "instructions:u");
	set = cpmu_open(events, &error);
	failed = !set || cpmu_start(set, &error);
	if (!failed) {
		uint64_t end = now_ns() + ROTATION_NS;

		do {
			known_loop(TURNS);
			truth += TURNS * TURN_INSTRUCTIONS;
		} while (now_ns() < end);
		failed = cpmu_stop(set, &error) || cpmu_read(set, &error);
	}
	if (failed)
		find_failure(doctor, "rotation", &error);
	else
		judge_rotation(doctor, set, truth);
	cpmu_close(set);
	free(events);
}

static uint64_t instructions_config(const struct cpmu_machine_info *machine)
{
	const struct cpmu_event_info *const *event = machine->events;

	while (strcmp((*event)->name, "instructions") != 0)
		event++;
	return (*event)->config;
}

void doctor_examine_counts(struct doctor *doctor)
{
	struct cpmu_error error;
	int capacity;

	settle(doctor);
	capacity = cpmu_capacity(error.text, sizeof(error.text), &error);
	if (capacity < 0) {
		find_failure(doctor, "counters", &error);
		return;
	}
	doctor_find(doctor, "counters", VERDICT_OK, "%s", error.text);

	examine_event(doctor, "cycles", 0);
	examine_event(doctor, "branches", TURNS);
	if (!examine_event(doctor, "instructions", TURNS * TURN_INSTRUCTIONS))
		return;
	compare_with_kernel(doctor);
	examine_rotation(doctor, capacity);
	doctor_examine_samples(doctor, instructions_config(doctor->machine));
}
