// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has every counter count one loop. Nobody can ask for a counter by its number,
 * so we fill them: all that the driver can have, and the kernel's PMU the rest.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor.h"
#include "loop.h"

#define TOPIC "each-counter"
#define TURNS 200000
#define TRUTH ((uint64_t)TURNS * TURN_INSTRUCTIONS)

#define MOST_COUNTERS 32

struct results {
	unsigned int ours, theirs; /* counters that took part */
	unsigned int starved, wrong;
	uint64_t worst;
};

/* The capacity falls when the driver finds that the host starves a counter. */
static struct cpmu_set *open_all(const struct doctor *doctor,
				 struct cpmu_error *error)
{
	struct cpmu_set *set = NULL;

	for (unsigned int n = doctor->capacity; n && !set; n--) {
		char *events = NULL;

		for (unsigned int i = 0; i < n; i++)
			append_item(&events, "instructions:u");
		set = doctor_open(doctor, events, CPMU_UNROTATED, error);
		free(events);
		if (!set && error->code != CPMU_ERROR_TOO_MANY)
			break;
	}
	return set;
}

static void record(struct results *results, uint64_t count)
{
	double error = doctor_error(count, TRUTH);

	results->wrong += error > DOCTOR_TOLERANCE;
	if (error > doctor_error(results->worst, TRUTH))
		results->worst = count;
}

/* A pinned event that found no counter reads as the end of a file. */
static bool read_count(int fd, uint64_t *count)
{
	return read(fd, count, sizeof(*count)) == sizeof(*count);
}

/* Opens the kernel's events until one finds no counter. Returns how many did. */
static unsigned int fill_the_rest(const struct doctor *doctor, int *fds)
{
	unsigned int count = 0;
	uint64_t unused;

	while (count < MOST_COUNTERS) {
		int fd = doctor_open_kernel_instructions(doctor);

		if (fd < 0)
			break;
		if (!read_count(fd, &unused)) {
			close(fd);
			break;
		}
		fds[count++] = fd;
	}
	return count;
}

static int count_loop(const struct doctor *doctor, struct cpmu_set *set,
		      struct results *results, struct cpmu_error *error)
{
	uint64_t before[MOST_COUNTERS] = {}, after[MOST_COUNTERS] = {};
	int fds[MOST_COUNTERS];
	unsigned int count = fill_the_rest(doctor, fds);
	int ret;

	for (unsigned int i = 0; i < count; i++)
		read_count(fds[i], &before[i]);
	ret = cpmu_start(set, error);
	known_loop(TURNS);
	ret = ret ?: cpmu_stop(set, error);
	for (unsigned int i = 0; i < count; i++) {
		bool counted = read_count(fds[i], &after[i]);

		close(fds[i]);
		if (!counted)
			continue;
		if (after[i] == before[i] && doctor->pmu.is_virtual) {
			results->starved++;
		} else {
			results->theirs++;
			record(results, after[i] - before[i]);
		}
	}
	return ret ?: cpmu_read(set, error);
}

static void judge(struct doctor *doctor, const struct results *results)
{
	enum verdict verdict = results->starved ? VERDICT_ADVICE : VERDICT_OK;
	char *starved = formatted("; " CPMU_STARVES " %u more",
				  results->starved);

	doctor_find(
		doctor, TOPIC, results->wrong ? VERDICT_PROBLEM : verdict,
		"%u of %u counters were right, %u tried through the kernel's PMU; the worst counted %" PRIu64
		" in a loop of %" PRIu64 "%s",
		results->ours + results->theirs - results->wrong,
		results->ours + results->theirs, results->theirs,
		results->worst, TRUTH, results->starved ? starved : "");
	if (results->wrong)
		doctor_fix(doctor, DOCTOR_REPORT_IT);
	else if (results->starved)
		doctor_fix(
			doctor,
			"on the host, stop the NMI watchdog and other pinned events");
	free(starved);
}

void doctor_examine_each_counter(struct doctor *doctor)
{
	struct results results = { .worst = TRUTH };
	struct cpmu_error error;
	struct cpmu_set *set = open_all(doctor, &error);

	if (!set || count_loop(doctor, set, &results, &error)) {
		doctor_find_failure(doctor, TOPIC, &error);
	} else if (!cpmu_get(set, 0)->has_count) {
		doctor_find(doctor, TOPIC, VERDICT_SKIPPED,
			    "a group of all the counters was not counted: %s",
			    cpmu_get(set, 0)->reason);
	} else {
		results.ours = cpmu_size(set);
		results.starved += doctor_holders(doctor).starved;
		for (size_t i = 0; i < cpmu_size(set); i++)
			record(&results, cpmu_get(set, i)->count);
		judge(doctor, &results);
	}
	cpmu_close(set);
}
