// SPDX-License-Identifier: GPL-2.0-only
/* Checks of the counts, against a known loop and the kernel's own PMU. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../lib/measure.h"
#include "doctor.h"
#include "loop.h"

#define TURNS 20000
#define CALLS 5

/* AMD counts interrupts and exceptions as branches, and as this event too. */
#define AMD_FAR_TRANSFERS "rc6:u"

static void run_loop(void *turns)
{
	known_loop(*(const uint64_t *)turns);
}

/* The difference of two loops, so that the call around them cancels out. */
static int count_turns(const struct doctor *doctor, const char *event,
		       uint64_t *count, struct cpmu_error *error)
{
	/* Left to choose, it might check the kernel's PMU instead. */
	unsigned int pmu = doctor->pmu.provider == CPMU_BY_MODULE ?
				   CPMU_MODULE_PMU :
				   0;
	uint64_t counts[2];

	for (int i = 0; i < 2; i++) {
		uint64_t turns = (i + 1) * TURNS;
		struct cpmu_set *set = cpmu_measure_on(pmu, event, run_loop,
						       &turns, CALLS, error);
		bool counted = set && cpmu_get(set, 0)->has_count;

		counts[i] = counted ? cpmu_get(set, 0)->count : 0;
		cpmu_close(set);
		if (!counted)
			return set ? 0 : -1;
	}
	*count = counts[1] > counts[0] ? counts[1] - counts[0] : 0;
	return 1;
}

/* As count_turns(), less what the loop itself did not do. */
static int count_own(const struct doctor *doctor, const char *event,
		     uint64_t *count, struct cpmu_error *error)
{
	uint64_t far = 0;
	int ret = count_turns(doctor, event, count, error);

	if (ret > 0 && doctor->pmu.zen && !strcmp(event, "branches:u"))
		ret = count_turns(doctor, AMD_FAR_TRANSFERS, &far, error);
	*count -= far < *count ? far : 0;
	return ret;
}

/* @truth is 0 if any count will do. Returns true if the count was right. */
static bool examine_event(struct doctor *doctor, const char *name,
			  uint64_t truth)
{
	char *event = formatted("%s:u", name);
	struct cpmu_error error;
	uint64_t count = 0;
	int ret = doctor_has(doctor, event) ?
			  count_own(doctor, event, &count, &error) :
			  0;
	bool right = count &&
		     (!truth || doctor_error(count, truth) <= DOCTOR_TOLERANCE);

	free(event);
	if (ret < 0) {
		doctor_find_failure(doctor, name, &error);
	} else if (!ret) {
		doctor_find(doctor, name, VERDICT_SKIPPED,
			    "this CPU lacks the event");
	} else if (!count) {
		doctor_find(
			doctor, name, VERDICT_PROBLEM,
			"the counter stands still: a hypervisor may advertise counters that never count, or filter the event");
		doctor_fix(doctor, DOCTOR_PASS_THROUGH);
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
static uint64_t count_with_kernel(const struct doctor *doctor, uint64_t turns)
{
	int fd = doctor_open_kernel_instructions(doctor);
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
		theirs = count_with_kernel(doctor, 10 * TURNS);
	if (!set || cpmu_read(set, &error)) {
		doctor_find_failure(doctor, topic, &error);
	} else if (!theirs) {
		doctor_find(
			doctor, topic, VERDICT_SKIPPED,
			"the kernel's PMU has no counter left to compare with");
	} else {
		ours = cpmu_get(set, 0)->count;
		agree = doctor_error(ours, theirs) <= DOCTOR_TOLERANCE;
		doctor_find(doctor, topic, agree ? VERDICT_OK : VERDICT_PROBLEM,
			    "counted %" PRIu64
			    " instructions around the kernel's %" PRIu64,
			    ours, theirs);
		if (!agree)
			doctor_fix(doctor, DOCTOR_REPORT_IT);
	}
	cpmu_close(set);
}

static uint64_t instructions_config(const struct cpmu_machine_info *machine)
{
	const struct cpmu_event_info *const *event = machine->events;

	while (strcmp((*event)->name, "instructions") != 0)
		event++;
	return (*event)->config;
}

void doctor_examine_software(struct doctor *doctor)
{
	struct cpmu_error error;
	uint64_t turns = 10 * TURNS;
	struct cpmu_set *set = cpmu_measure("task-clock", run_loop, &turns,
					    CALLS, &error);

	if (!set) {
		doctor_find_failure(doctor, "software", &error);
		return;
	}
	doctor->software_works = cpmu_get(set, 0)->count;
	doctor_find(doctor, "software",
		    doctor->software_works ? VERDICT_OK : VERDICT_PROBLEM,
		    "task-clock counted %" PRIu64 " ns in a loop",
		    cpmu_get(set, 0)->count);
	if (!doctor->software_works)
		doctor_fix(doctor, DOCTOR_REPORT_IT);
	cpmu_close(set);
}

void doctor_examine_counts(struct doctor *doctor)
{
	examine_event(doctor, "cycles", 0);
	examine_event(doctor, "branches", TURNS);
	if (!examine_event(doctor, "instructions", TURNS * TURN_INSTRUCTIONS) ||
	    !doctor->machine)
		return;
	compare_with_kernel(doctor);
	/* The events that were open a moment ago had the driver find it. */
	doctor->capacity = doctor_holders(doctor).capacity ?: 1;
	doctor_examine_each_counter(doctor);
	doctor_examine_rotation(doctor);
	doctor_examine_tick(doctor);
	doctor_examine_samples(doctor, instructions_config(doctor->machine));
}
