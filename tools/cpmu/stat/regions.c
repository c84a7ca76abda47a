// SPDX-License-Identifier: GPL-2.0-only
#include "regions.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../lib/results.h"
#include "../pmu.h"
#include "../report/phrase.h"

/* Four events, all of which user mode can read */
#define DEFAULT_METRICS "ipc,branch-miss-rate"
#define WITHOUT_COUNTERS "task-clock,page-faults"

/* What lasts through all passes */
static struct {
	int fd; /* each pass has a new file under this number */
	const char *path; /* by which the command finds it */
	char **names; /* the regions of earlier passes, which keep their places */
	size_t nr_names;
} session;

struct regions {
	const struct stat_options *options;
	struct cpmu_plan plan;
	struct cpmu_ledger *ledger;
	const struct cpmu_results *results;
	struct report_count *counts;
	size_t nr_counts;
};

static int new_file(void)
{
	int fd = memfd_create("cpmu-regions", MFD_CLOEXEC);

	if (fd < 0)
		die("cannot make a file for the regions: %m");
	return fd;
}

static void tell_command(void)
{
	setenv(CPMU_LEDGER_VARIABLE, session.path, true);
}

/* So that the command cannot choose another */
static unsigned int pmu_flag_of(const struct cpmu_plan *plan)
{
	switch (plan->set->machine.provider) {
	case CPMU_BY_MODULE:
		return CPMU_MODULE_PMU;
	case CPMU_BY_KERNEL:
		return CPMU_KERNEL_PMU;
	default:
		return 0;
	}
}

static void *open_regions(const struct stat_options *options,
			  const char *events, pid_t child)
{
	struct regions *regions = zeroed(1, sizeof(*regions));
	struct cpmu_error error;
	int fd = new_file();

	(void)child;
	regions->options = options;
	/* What is left of an earlier pass keeps the old file. */
	if (dup3(fd, session.fd, O_CLOEXEC) < 0)
		die("cannot make a file for the regions: %m");
	close(fd);
	if (cpmu_plan_open(&regions->plan, events, pmu_leave_open(), &error))
		die("%s", error.text);
	regions->ledger = cpmu_ledger_create(session.fd, events,
					     pmu_flag_of(&regions->plan),
					     &regions->plan, &error);
	if (!regions->ledger)
		die("%s", error.text);
	return regions;
}

static void read_ledger(struct regions *regions)
{
	struct cpmu_sources sources = { &regions->plan,
					.lost = regions->ledger->lost };
	size_t taken = regions->ledger->taken, count = 0;
	struct cpmu_error error;

	while (count < taken &&
	       cpmu_ledger_record(regions->ledger, &regions->plan, count))
		count++;
	sources.records = zeroed(count, sizeof(void *));
	for (; sources.nr_records < count; sources.nr_records++)
		sources.records[sources.nr_records] =
			cpmu_ledger_record(regions->ledger, &regions->plan,
					   sources.nr_records);
	regions->results = cpmu_results_make(&sources, &error);
	if (!regions->results)
		die("%s", error.text);
	free(sources.records);
}

static void add_part(struct regions *regions, const struct cpmu_region *region,
		     bool exclusive)
{
	const struct cpmu_region_counts *part = exclusive ? &region->exclusive :
							    &region->inclusive;

	for (size_t i = 0; i < regions->plan.count; i++) {
		struct report_count *count =
			&regions->counts[regions->nr_counts++];

		count->scope = (struct report_scope){
			.region = interned(region->name),
			.exclusive = exclusive,
			.encloses = region->encloses,
			.thread = region->thread,
			.comm = interned(region->comm),
			.calls = region->calls,
			.unreturned = region->unended,
			.unmatched = region->unmatched,
		};
		if (part->values) {
			count->value = *part->values[i];
			continue;
		}
		count->value = cpmu_blank_value(&regions->plan.events[i]);
		count->value.reason = REPORT_NOT_ENTERED;
	}
}

static void add_region(struct regions *regions, const struct cpmu_region *total)
{
	size_t nr_threads = regions->options->per_thread ? total->nr_threads :
							   0;

	for (size_t i = 0; i <= nr_threads; i++) {
		add_part(regions, i ? total->threads[i - 1] : total, false);
		add_part(regions, i ? total->threads[i - 1] : total, true);
	}
}

static size_t place_of_name(const char *name, size_t among)
{
	char *lasting = (char *)interned(name);

	for (size_t i = 0; i < among; i++) {
		if (session.names[i] == lasting)
			return i;
	}
	append_text(&session.names, &session.nr_names, lasting);
	return session.nr_names - 1;
}

static void add_regions(struct regions *regions)
{
	const struct cpmu_results *results = regions->results;
	size_t nr_old = session.nr_names, most = nr_old + results->nr_regions;
	const struct cpmu_region **placed = zeroed(most, sizeof(void *));

	for (size_t i = 0; i < results->nr_regions; i++) {
		const struct cpmu_region *region = results->regions[i];

		placed[place_of_name(region->name, nr_old)] = region;
		if (regions->options->per_thread)
			most += region->nr_threads;
	}
	regions->counts = zeroed(2 * most * regions->plan.count,
				 sizeof(*regions->counts));
	for (size_t i = 0; i < session.nr_names; i++)
		add_region(regions, placed[i] ?:
						&(struct cpmu_region){
							.name = session.names[i] });
	free(placed);
}

static const char *warning_of(const struct regions *regions)
{
	const struct cpmu_ledger *ledger = regions->ledger;

	if (ledger->failed)
		return phrase("the command could not open a profile: %.*s",
			      (int)sizeof(ledger->failure), ledger->failure);
	if (!ledger->profiles)
		return "the command opened no profile of ours: it must call cpmu_profile_open() with NULL for the events, as this user, and keep $" CPMU_LEDGER_VARIABLE;
	if (regions->results->warning)
		return interned(regions->results->warning);
	return regions->results->nr_regions ? NULL :
					      "the command entered no region";
}

static size_t read_regions(void *state, struct report *report)
{
	struct regions *regions = state;

	read_ledger(regions);
	add_regions(regions);
	report->counts = regions->counts;
	report->nr_counts = regions->nr_counts;
	report->regions = (struct report_regions){
		.pmu = interned(regions->results->pmu),
		.reads = regions->results->reads,
		.reason = interned(regions->results->reads_reason),
		.warning = warning_of(regions),
	};
	return regions->plan.count;
}

static void close_regions(void *state)
{
	struct regions *regions = state;

	cpmu_results_free(regions->results);
	cpmu_ledger_close(regions->ledger);
	cpmu_plan_close(&regions->plan);
	free(regions->counts);
	free(regions);
}

static const struct stat_source source = {
	.open = open_regions,
	.read = read_regions,
	.close = close_regions,
};

void regions_select(struct stat_options *options)
{
	if (!options->command || !stat_counts_command(options) ||
	    options->nr_functions || options->no_inherit)
		die("--regions takes a command, and does not go with -a, -C, -G, -i, -p, -t or --function");
	if (options->delay_ms || options->control || options->interval_ns ||
	    options->repeat)
		die("--regions reports once on the whole run, and does not go with -D, -I, -r or --control");
	if (options->mode)
		die("--regions does not go with --all-user or --all-kernel: give the events :u or :k");
	target_require_own_proc();
	if (!options->events && !options->metrics) {
		if (!strcmp(pmu_name(), "software"))
			append_item(&options->events, WITHOUT_COUNTERS);
		else
			append_item(&options->metrics, DEFAULT_METRICS);
	}
	session.fd = new_file();
	session.path = phrase("/proc/%d/fd/%d", getpid(), session.fd);
	options->before_exec = tell_command;
	options->source = &source;
}
