// SPDX-License-Identifier: GPL-2.0-only
/*
 * metric-score METRICS PID COMMAND...
 *
 * Estimates METRICS as cpmu stat does, in the command or, unless PID is 0, in that
 * process. Beside them it pins each of their inputs, for the truth. It prints
 *
 *   METRIC TRUTH VALUE [LOW HIGH]
 */
#include <glob.h>
#include <sys/wait.h>

#include "evaluate.h"
#include "inputs.h"
#include "lib/guest.h"

static struct cpmu_error error;
static struct cpmu_selection selection;

#define ok(call) ((call) ? (void)0 : fail("%s", error.text))

static struct cpmu_set *open_on(const char *events, unsigned int flags,
				pid_t process, bool running)
{
	struct cpmu_set *set =
		cpmu_create(events,
			    flags | CPMU_INHERIT | CPMU_NO_FD |
				    (running ? 0 : CPMU_START_ON_EXEC),
			    &error);
	char pattern[32];
	glob_t threads;

	ok(set);
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", process);
	if (glob(pattern, 0, NULL, &threads))
		fail("there is no process %d", process);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		ok(cpmu_attach(set,
			       strtol(basename(threads.gl_pathv[i]), NULL, 10),
			       -1, &error) >= 0);
	globfree(&threads);
	ok(!running || !cpmu_start(set, &error));
	return set;
}

static struct cpmu_outcome *evaluate(struct cpmu_set *set, const size_t *places)
{
	const struct cpmu_value *counts[selection.nr_uses];
	struct cpmu_value elapsed[selection.nr_metrics];
	struct cpmu_outcome *outcomes = calloc(selection.nr_metrics,
					       sizeof(*outcomes));

	ok(!cpmu_read(set, &error));
	for (size_t i = 0; i < selection.nr_uses; i++)
		counts[i] = cpmu_get(set, places[i]);
	for (size_t i = 0; i < selection.nr_metrics; i++)
		elapsed[i] = cpmu_elapsed(0, "it is not kept");
	cpmu_evaluate_all(&selection,
			  &(struct cpmu_evidence){ counts, elapsed }, outcomes);
	return outcomes;
}

static void print(const struct cpmu_metric *truth,
		  const struct cpmu_metric *estimate)
{
	if (truth->status == CPMU_ESTIMATED || estimate->status == CPMU_EXACT)
		fail("%s was not pinned, or its copy did not rotate",
		     truth->name);
	if (!truth->has_value)
		return;
	printf("%s %.10g %.10g", truth->name, truth->value, estimate->value);
	if (estimate->has_interval)
		printf(" %.10g %.10g", estimate->low, estimate->high);
	putchar('\n');
}

/* The command waits until the pipe that this returns is closed. */
static int hold_command(char **command, pid_t *child)
{
	int gate[2];
	char nothing;

	if (pipe(gate) || (*child = fork()) < 0)
		fail("cannot start the command: %m");
	if (*child)
		return gate[1];
	close(gate[1]);
	if (!read(gate[0], &nothing, 1) && freopen("/dev/null", "w", stdout))
		execvp(*command, command);
	fail("cannot run %s: %m", *command);
}

int main(int argc, char **argv)
{
	struct cpmu_machine machine;
	struct cpmu_grouping grouping;
	struct cpmu_set *pinned, *rotated;
	struct cpmu_outcome *truths, *estimates;
	pid_t server, child;
	int gate;

	if (argc < 4)
		fail("usage: metric-score METRICS PID COMMAND...");
	server = strtol(argv[2], NULL, 10);
	ok(!cpmu_machine_load(&machine, &error));
	ok(!cpmu_select(&selection,
			&(struct cpmu_vocabulary){ .machine = &machine },
			argv[1], &error));
	ok(!cpmu_group_inputs(&grouping, &selection, NULL, selection.nr_events,
			      &error));

	gate = hold_command(argv + 3, &child);
	pinned = open_on(cpmu_list_inputs(&selection, NULL, &error),
			 CPMU_UNROTATED, server ?: child, server);
	rotated = open_on(grouping.events, CPMU_COVARIANCE, server ?: child,
			  server);
	close(gate);
	waitpid(child, NULL, 0);

	truths = evaluate(pinned, selection.uses);
	estimates = evaluate(rotated, grouping.places);
	for (size_t i = 0; i < selection.nr_metrics; i++)
		print(&truths[i].metric, &estimates[i].metric);
	free(truths);
	free(estimates);
	return 0;
}
