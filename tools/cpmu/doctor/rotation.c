// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rotates distinct events over a known loop, so that each slice rewrites the
 * selectors. What a silent event counts has leaked from the one before it.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "doctor.h"
#include "loop.h"

#define TURNS 20000
#define ROUND_NS (200 * NS_PER_MS)
#define MOST_ROUNDS 10
#define TOLERANCE 0.05

/* A leak of this share of the instructions would spoil other counts. */
#define HARMFUL_LEAK 0.0001

#define MOST_EVENTS 64
#define SILENT 0
#define UNKNOWN (-1)

struct probe {
	const char *event;
	int per_turn;
};

/*
 * The first four are enough for few counters. Those that name no mode count in the
 * kernel too if they may, and so are busy while the driver changes the selector.
 */
static const struct probe amd_probes[] = {
	{ "instructions:u", TURN_INSTRUCTIONS },
	{ "r2cb:u", SILENT }, /* MMX instructions */
	{ "instructions", UNKNOWN },
	{ "branches:u", 1 },
	{ "rc4:u", 1 }, /* taken branches */
	{ "r1cb:u", SILENT }, /* x87 instructions */
	{ "branches", UNKNOWN },
	{ "rc4", UNKNOWN },
	{ "cycles", UNKNOWN },
	{ "rc8:u", UNKNOWN }, /* returns */
	{}
};

static const struct probe arm_probes[] = { { "instructions:u",
					     TURN_INSTRUCTIONS },
					   { "r0:u", SILENT }, /* SW_INCR */
					   { "instructions", UNKNOWN },
					   { "br_retired:u", 1 },
					   { "pc_write_retired:u", 1 },
					   { "r0", SILENT },
					   { "br_retired", UNKNOWN },
					   { "pc_write_retired", UNKNOWN },
					   { "l1d_cache:u", UNKNOWN },
					   { "br_pred:u", UNKNOWN },
					   {} };

struct trial {
	const struct probe *probes[MOST_EVENTS];
	size_t count, distinct;
	struct cpmu_set *set;
	uint64_t turns;
};

/* Twice as many as counters. They repeat only where there are too few. */
static char *choose_events(const struct doctor *doctor, struct trial *trial)
{
	const struct probe *probe = doctor->pmu.zen ? amd_probes : arm_probes;
	size_t wanted = MIN(MAX(2 * doctor->capacity, 4), MOST_EVENTS);
	char *events = NULL;

	trial->probes[trial->count++] = probe++;
	for (; probe->event && trial->count < wanted; probe++) {
		if (doctor_has(doctor, probe->event))
			trial->probes[trial->count++] = probe;
	}
	trial->distinct = trial->count;
	for (; trial->count < wanted; trial->count++)
		trial->probes[trial->count] =
			trial->probes[trial->count - trial->distinct];
	for (size_t i = 0; i < trial->count; i++)
		append_item(&events, trial->probes[i]->event);
	return events;
}

static bool had_slices_enough(const struct cpmu_set *set)
{
	for (size_t i = 0; i < cpmu_size(set); i++) {
		const struct cpmu_value *value = cpmu_get(set, i);

		if (value->status != CPMU_EXACT && !value->has_interval)
			return false;
	}
	return true;
}

/* Under a hypervisor, slices are long and one round may be too short. */
static int run(struct trial *trial, struct cpmu_error *error)
{
	int ret, rounds = 0;

	do {
		uint64_t end = now_ns() + ROUND_NS;

		ret = cpmu_start(trial->set, error);
		while (!ret && now_ns() < end) {
			known_loop(TURNS);
			trial->turns += TURNS;
		}
		ret = ret ?: cpmu_stop(trial->set, error);
		ret = ret ?: cpmu_read(trial->set, error);
	} while (!ret && ++rounds < MOST_ROUNDS &&
		 !had_slices_enough(trial->set));
	return ret;
}

static void judge_estimates(struct doctor *doctor, const struct trial *trial)
{
	double worst = 0, seen = 0, expected = 0;
	enum verdict verdict = VERDICT_OK;
	const char *worst_name = cpmu_get(trial->set, 0)->name;

	for (size_t i = 0; i < trial->count; i++) {
		const struct cpmu_value *value = cpmu_get(trial->set, i);
		int per_turn = trial->probes[i]->per_turn;
		uint64_t truth = trial->turns * per_turn;
		/* Instructions did count here, so no filter stops them. */
		bool filtered = doctor->pmu.is_virtual && value->has_count &&
				!value->raw && per_turn != TURN_INSTRUCTIONS;

		if (per_turn <= 0 || filtered)
			continue;
		if (doctor_error(value->count, truth) > worst) {
			worst = doctor_error(value->count, truth);
			worst_name = value->name;
		}
		if (value->has_count) {
			seen += (double)value->raw / (double)truth;
			expected += (double)value->time_running /
				    (double)value->time_enabled;
		}
	}
	/* A busy host upsets single estimates, but not all of them together. */
	if (!expected || fabs(seen / expected - 1) > TOLERANCE)
		verdict = VERDICT_PROBLEM;
	else if (worst > TOLERANCE)
		verdict = VERDICT_ADVICE;

	doctor_find(
		doctor, "rotation", verdict,
		"of %zu rotated events, %zu distinct, the worst estimate was off by %.2f%% (%s)",
		trial->count, trial->distinct, 100 * worst, worst_name);
	if (verdict != VERDICT_OK)
		doctor_fix(doctor, "%s" DOCTOR_REPORT_IT,
			   verdict == VERDICT_ADVICE ?
				   "if it is the same on an idle machine, " :
				   "");
}

static void judge_leaks(struct doctor *doctor, const struct trial *trial)
{
	double harmful = HARMFUL_LEAK * TURN_INSTRUCTIONS *
			 (double)trial->turns;
	uint64_t leaked = 0, time = 0;

	for (size_t i = 0; i < trial->count; i++) {
		if (trial->probes[i]->per_turn != SILENT)
			continue;
		leaked += cpmu_get(trial->set, i)->raw;
		time += cpmu_get(trial->set, i)->time_running;
	}
	if (!time) {
		doctor_find(doctor, "leaks", VERDICT_SKIPPED,
			    "no event that stays at zero had a counter");
		return;
	}
	doctor_find(doctor, "leaks",
		    !leaked		     ? VERDICT_OK :
		    (double)leaked < harmful ? VERDICT_ADVICE :
					       VERDICT_PROBLEM,
		    "events that never happen counted %" PRIu64
		    " in %.0f ms between busy ones",
		    leaked, (double)time / NS_PER_MS);
	if (leaked)
		doctor_fix(doctor, DOCTOR_REPORT_IT);
}

void doctor_examine_rotation(struct doctor *doctor)
{
	struct trial trial = {};
	char *events = choose_events(doctor, &trial);
	struct cpmu_error error;

	trial.set = doctor_open(doctor, events, 0, &error);
	if (!trial.set || run(&trial, &error)) {
		doctor_find_failure(doctor, "rotation", &error);
	} else {
		judge_estimates(doctor, &trial);
		judge_leaks(doctor, &trial);
	}
	cpmu_close(trial.set);
	free(events);
}
