// SPDX-License-Identifier: GPL-2.0-only
/*
 * score READER GROUPS MILLISECONDS COMMAND...
 *
 * Counts the command's branches in user mode with rotated copies of one event,
 * and compares each with a copy that is pinned on the kernel's PMU. GROUPS has a
 * digit for the size of each group. There is a reading every MILLISECONDS, or
 * with 0 one at the end. READER is
 *
 *   cpmu   libcpmu, with intervals
 *   perf   our PMU, opened and scaled as perf stat does it
 *   stock  the same on the kernel's PMU
 *
 * It prints the number of estimates, the sum and the greatest of their relative
 * errors, the number of intervals, how many held the truth, the sum of their
 * relative margins, and the command's CPU time in nanoseconds.
 */
#include <math.h>
#include <sys/wait.h>

#include "cpmu.h"
#include "lib/guest.h"
#include "lib/rhythm.h"

#define MAX_COPIES 32

struct copy {
	int fd;
	struct reading last;
};

static struct cpmu_set *set;
static struct copy copies[MAX_COPIES], truth;
static size_t nr_copies;
static char **command;

static struct {
	unsigned int estimates, intervals, held;
	double error, worst, margin;
} score;

static void run_command(void)
{
	must(dup2(must(open("/dev/null", O_WRONLY)), STDOUT_FILENO));
	must(execvp(command[0], command));
}

static int open_copy(enum pmu pmu, pid_t child, int leader, bool pinned)
{
	struct perf_event_attr attr = raw_attr(pmu, EVENT_BRANCHES);

	attr.inherit = 1;
	attr.enable_on_exec = 1;
	attr.pinned = pinned;
	return event_open(attr, child, -1, leader);
}

static void open_copies(enum pmu pmu, const char *groups, pid_t child)
{
	for (; *groups; groups++) {
		int leader = -1;

		for (int i = 0; i < *groups - '0'; i++) {
			int fd = open_copy(pmu, child, leader, false);

			copies[nr_copies++].fd = fd;
			leader = i ? leader : fd;
		}
	}
}

static void open_set(const char *groups, pid_t child)
{
	char events[MAX_COPIES * sizeof("{branches:u},")], *end = events;
	struct cpmu_error error;

	for (; *groups; groups++) {
		end = stpcpy(end, "{branches:u");
		for (int i = 1; i < *groups - '0'; i++)
			end = stpcpy(end, ",branches:u");
		end = stpcpy(end, groups[1] ? "}," : "}");
	}
	set = cpmu_create(events, CPMU_INHERIT | CPMU_START_ON_EXEC, &error);
	if (!set || cpmu_attach(set, child, -1, &error) < 0)
		fail("%s", error.text);
}

static struct reading gain_of(struct copy *copy)
{
	struct reading before = copy->last;

	copy->last = event_read(copy->fd);
	return (struct reading){ copy->last.count - before.count,
				 copy->last.enabled - before.enabled,
				 copy->last.running - before.running };
}

/* An event that was not counted has the count 0, and so an error of 100%. */
static void judge(const struct cpmu_value *value, uint64_t exact)
{
	double error = fabs((double)value->count / (double)exact - 1);

	score.estimates++;
	score.error += error;
	score.worst = fmax(score.worst, error);
	if (!value->has_interval)
		return;
	score.intervals++;
	score.held += value->low <= exact && exact <= value->high;
	score.margin += (double)(value->high - value->low) / 2 / (double)exact;
}

/* There is one CPU, so the command stands still meanwhile. */
static void take_reading(bool counts)
{
	struct reading exact = gain_of(&truth);
	struct cpmu_error error;

	if (exact.running != exact.enabled)
		fail("the pinned copy was rotated");
	counts = counts && exact.count;
	for (size_t i = 0; i < nr_copies; i++) {
		struct reading gain = gain_of(&copies[i]);
		struct cpmu_value value = {
			.count = gain.running ? scaled_count(gain) : 0,
		};

		if (counts)
			judge(&value, exact.count);
	}
	if (!set)
		return;
	if (cpmu_read(set, &error))
		fail("%s", error.text);
	for (size_t i = 0; counts && i < cpmu_size(set); i++)
		judge(cpmu_get(set, i), exact.count);
	cpmu_next_interval(set);
}

/* The stub of an interval in which the command ends is left out. */
static void follow(pid_t child, unsigned int interval)
{
	int status;

	release(child);
	become_real_time();
	while (sleep_ms(interval),
	       !must(waitpid(child, &status, interval ? WNOHANG : 0)))
		take_reading(true);
	if (status)
		fail("%s failed", command[0]);
	take_reading(!interval);
}

int main(int argc, char **argv)
{
	unsigned int total = 0;
	pid_t child;

	if (argc < 5 || argv[2][strspn(argv[2], "12345")])
		fail("usage: score cpmu|perf|stock GROUPS MILLISECONDS COMMAND...");
	for (const char *size = argv[2]; *size; size++)
		total += *size - '0';
	if (!total || total > MAX_COPIES)
		fail("there must be 1 to %d copies", MAX_COPIES);

	command = argv + 4;
	wait_for_no_leases();
	child = fork_held(run_command);
	truth.fd = open_copy(STOCK, child, -1, true);
	if (!strcmp(argv[1], "cpmu"))
		open_set(argv[2], child);
	else
		open_copies(strcmp(argv[1], "perf") ? STOCK : OURS, argv[2],
			    child);
	follow(child, strtoul(argv[3], NULL, 10));

	printf("%u %g %g %u %u %g %lu\n", score.estimates, score.error,
	       score.worst, score.intervals, score.held, score.margin,
	       truth.last.enabled);
	return 0;
}
