// SPDX-License-Identifier: GPL-2.0-only
#include "meter.h"

#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "../../lib/set.h"
#include "../bpf/bank.h"
#include "../util.h"
#include "../function/locate.h"
#include "../function/tally.h"

#define FEATURE "--function"
#define EVERY_PROCESS (-1)

PROGRAM_IMAGE(function_image, "function/function.bpf.o");

static const char *const default_events[] = {
	"cycles", "instructions", "branches", "branch-misses", NULL,
};

struct function {
	const char *name;
	struct tally so_far, latest;
	enum cpmu_status status;
	char *reason;
};

struct meter {
	const struct stat_options *options;
	struct program program;
	struct bank bank;
	struct function functions[MAX_FUNCTIONS];
	struct report_count *counts;
	bool stopped;
};

/* For the command, or for one process of -p */
static void locate_all(const struct stat_options *options, pid_t process,
		       struct location *locations)
{
	for (size_t i = 0; i < options->nr_functions; i++) {
		const char *name = options->functions[i];

		if (process)
			locate_for_process(&locations[i], name, process);
		else
			locate_for_command(&locations[i], name,
					   options->command[0]);
		for (size_t j = 0; j < i; j++) {
			if (locate_same(&locations[i], &locations[j]))
				die("'%s' and '%s' are the same function",
				    options->functions[j], name);
		}
	}
}

/*
 * A child can be followed only by probes in every process that has the file.
 * For a library or a running service, that would slow down bystanders.
 */
static bool follows_children(const struct stat_options *options,
			     const struct location *locations)
{
	if (options->children)
		return true;
	if (options->no_inherit || options->processes.count)
		return false;
	for (size_t i = 0; i < options->nr_functions; i++) {
		if (locations[i].in_library)
			return false;
	}
	return true;
}

static void mark_process(struct meter *meter, pid_t process, __u32 mark)
{
	int marks = bpf_map__fd(program_map(&meter->program, "marks"));
	int fd = pidfd_open(process, 0);

	if (fd < 0)
		die("%d is not a running process: %m", process);
	program_check(&meter->program,
		      bpf_map_update_elem(marks, &fd, &mark, BPF_ANY),
		      "mark the process");
	close(fd);
}

static void set_probe(struct meter *meter, const struct location *location,
		      size_t function, pid_t process, bool on_return)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = function,
		    .retprobe = on_return);
	struct program *program = &meter->program;
	char *action = formatted("set a probe on %s",
				 meter->functions[function].name);
	const struct bpf_program *entry =
		program_entry(program, on_return ? "on_return" : "on_entry");

	program_keep_link(program,
			  bpf_program__attach_uprobe_opts(entry, process,
							  location->path,
							  location->offset,
							  &options),
			  action);
	free(action);
}

/* The return comes first, so that no call that we see begin can escape. */
static void set_probes(struct meter *meter, const struct location *location,
		       size_t function, pid_t process)
{
	set_probe(meter, location, function, process, true);
	set_probe(meter, location, function, process, false);
}

/* Whether an earlier process has the same file for this function. */
static bool is_repeat(const struct location *locations, size_t index,
		      size_t nr_functions)
{
	for (size_t i = index % nr_functions; i < index; i += nr_functions) {
		if (locate_same(&locations[i], &locations[index]))
			return true;
	}
	return false;
}

/* @locations has each function for the first process, then for the next. */
static void attach(struct meter *meter, const struct id_list *processes,
		   const struct location *locations, __u32 mark)
{
	size_t nr_functions = meter->options->nr_functions;
	bool follow = follows_children(meter->options, locations);

	program_set(&meter->program, ".data.follow", &follow, sizeof(follow));
	program_attach_tracepoints(&meter->program);
	for (size_t i = 0; i < processes->count * nr_functions; i++) {
		if (!follow)
			set_probes(meter, &locations[i], i % nr_functions,
				   processes->ids[i / nr_functions]);
		else if (!is_repeat(locations, i, nr_functions))
			set_probes(meter, &locations[i], i % nr_functions,
				   EVERY_PROCESS);
	}
	for (size_t i = 0; i < processes->count; i++)
		mark_process(meter, processes->ids[i], mark);
}

static void *meter_open(const struct stat_options *options, const char *events,
			pid_t child)
{
	const struct id_list command = { .ids = &child, .count = 1 };
	bool running = options->processes.count;
	const struct id_list *processes = running ? &options->processes :
						    &command;
	size_t nr_functions = options->nr_functions;
	struct meter *meter = zeroed(1, sizeof(*meter));
	struct location *locations;

	if (running)
		target_require_own_proc();
	meter->options = options;
	for (size_t i = 0; i < nr_functions; i++)
		meter->functions[i].name = options->functions[i];

	program_open(&meter->program, FEATURE, function_image_start,
		     function_image_end);
	locations = zeroed(processes->count * nr_functions, sizeof(*locations));
	for (size_t i = 0; i < processes->count; i++)
		locate_all(options, running ? processes->ids[i] : 0,
			   &locations[i * nr_functions]);
	bank_load(&meter->bank, &meter->program);
	bank_open(&meter->bank, events);
	meter->counts = zeroed(nr_functions * cpmu_size(meter->bank.set),
			       sizeof(*meter->counts));
	attach(meter, processes, locations,
	       running ? MARK_MEASURED : MARK_AFTER_EXEC);

	for (size_t i = 0; i < processes->count * nr_functions; i++)
		free(locations[i].path);
	free(locations);
	return meter;
}

static void report_mishaps(const struct meter *meter)
{
	int map = bpf_map__fd(program_map(&meter->program, ".data.mishaps"));
	struct mishaps mishaps;
	__u32 key = 0;

	program_check(&meter->program, bpf_map_lookup_elem(map, &key, &mishaps),
		      "read its results");
	if (mishaps.children && !meter->options->no_inherit)
		complain("child processes (%llu) were not measured: --children includes them",
			 mishaps.children);
	if (mishaps.orphans)
		complain(
			"calls were not seen after the program's first thread had ended: --children includes them");
	if (mishaps.aborts)
		complain(
			"the program aborted inside a measured call: if a C++ exception was leaving it, the return probe is the cause");
}

/* Calls that are under way by now have never returned. */
static void meter_stop(void *state)
{
	struct meter *meter = state;

	program_detach(&meter->program);
	meter->stopped = true;
	report_mishaps(meter);
}

static void add_tally(struct tally *sum, const struct tally *term)
{
	reading_add(&sum->counts, &term->counts);
	sum->entered += term->entered;
	sum->measured += term->measured;
	sum->uncounted += term->uncounted;
	sum->untracked += term->untracked;
}

static void advance(struct function *function, const struct tally *now)
{
	struct tally *latest = &function->latest;

	*latest = *now;
	reading_subtract(&latest->counts, &function->so_far.counts);
	latest->entered -= function->so_far.entered;
	latest->measured -= function->so_far.measured;
	latest->uncounted -= function->so_far.uncounted;
	latest->untracked -= function->so_far.untracked;
	function->so_far = *now;
}

static uint64_t calls_of(const struct tally *tally)
{
	return tally->measured + tally->uncounted + tally->untracked;
}

/* @bad_cpu is one whose counters failed while BPF could still read them. */
static void judge(struct function *function, int bad_cpu)
{
	const struct tally *tally = &function->latest;
	unsigned long long calls = calls_of(tally);

	free(function->reason);
	function->reason = NULL;
	function->status = CPMU_NOT_COUNTED;
	if (!calls) {
		function->reason =
			formatted("%s", tally->entered ?
						"no call returned" :
						"the function was not called");
	} else if (bad_cpu >= 0) {
		function->reason = formatted(
			"CPU %d lost its counters, or they stood still",
			bad_cpu);
	} else if (tally->measured == calls) {
		function->status = CPMU_EXACT;
	} else {
		if (tally->measured)
			function->status = CPMU_ESTIMATED;
		function->reason = formatted(
			"%llu of %llu calls %s", calls - tally->measured, calls,
			tally->uncounted >= tally->untracked ?
				"ran on a CPU without counters" :
				"could not be followed, as when probed calls nest over 64 deep");
	}
}

/* Takes in the calls that have returned since the last time. */
static void update(struct meter *meter)
{
	int map = bpf_map__fd(program_map(&meter->program, "tallies"));
	int nr_cpus = libbpf_num_possible_cpus();
	struct tally *tallies = zeroed(nr_cpus, sizeof(*tallies));

	bank_check(&meter->bank);
	for (__u32 i = 0; i < meter->options->nr_functions; i++) {
		struct tally sum = {};
		int bad_cpu = -1;

		program_check(&meter->program,
			      bpf_map_lookup_elem(map, &i, tallies),
			      "read its results");
		for (int cpu = 0; cpu < nr_cpus; cpu++) {
			enum cpmu_status status = bank_status(&meter->bank,
							      cpu);

			add_tally(&sum, &tallies[cpu]);
			if (status == CPMU_ESTIMATED ||
			    (status != CPMU_EXACT && tallies[cpu].measured))
				bad_cpu = cpu;
		}
		advance(&meter->functions[i], &sum);
		judge(&meter->functions[i], bad_cpu);
	}
	free(tallies);
}

/* From the calls that were measured to all of them */
static uint64_t scaled(const struct tally *tally, uint64_t amount)
{
	return (unsigned __int128)amount * calls_of(tally) / tally->measured;
}

static struct report_count count_of(const struct meter *meter, size_t function,
				    size_t event)
{
	const struct cpmu_value *known = cpmu_get(meter->bank.set, event);
	const struct function *own = &meter->functions[function];
	const struct tally *tally = &own->latest, *all = &own->so_far;
	int slot = bank_slot(&meter->bank, event);
	struct report_count count = {
		.scope.function = own->name,
		.scope.calls = calls_of(tally),
		.value = *known,
		.time = meter->bank.set->list.events[event].time,
	};
	struct cpmu_value *value = &count.value;

	if (meter->stopped)
		count.scope.unreturned = all->entered - calls_of(all);
	if (slot == NO_SLOT)
		return count;

	*value = (struct cpmu_value){
		.name = known->name,
		.unit = known->unit,
		.note = known->note,
		.status = own->status,
		.reason = own->reason,
		.has_count = own->status != CPMU_NOT_COUNTED,
	};
	if (value->has_count) {
		value->raw = tally->counts.slot[slot];
		value->count = scaled(tally, value->raw);
		value->time_running = tally->counts.slot[TIME_SLOT];
		value->time_enabled = scaled(tally, value->time_running);
	}
	return count;
}

static size_t meter_read(void *state, struct report *report)
{
	struct meter *meter = state;
	size_t nr_events = cpmu_size(meter->bank.set);

	update(meter);
	report->counts = meter->counts;
	report->nr_counts = meter->options->nr_functions * nr_events;
	for (size_t i = 0; i < report->nr_counts; i++)
		meter->counts[i] = count_of(meter, i / nr_events,
					    i % nr_events);
	return nr_events;
}

static void meter_close(void *state)
{
	struct meter *meter = state;

	bank_close(&meter->bank);
	program_close(&meter->program);
	for (size_t i = 0; i < MAX_FUNCTIONS; i++)
		free(meter->functions[i].reason);
	free(meter->counts);
	free(meter);
}

static const struct stat_source source = {
	.open = meter_open,
	.stop = meter_stop,
	.read = meter_read,
	.close = meter_close,
	.most_events = MAX_COUNTERS,
};

void meter_select(struct stat_options *options)
{
	if (options->cpus.count || options->threads.count ||
	    options->per_thread)
		die("--function takes a command or -p, and does not go with -a, -C, -G, -t or --per-thread");
	if (options->delay_ms || options->control)
		die("--function chooses when to count, and does not go with -D or --control");
	if (options->mode)
		die("--function does not go with --all-user or --all-kernel: give the events :u or :k");
	if (options->nr_functions > MAX_FUNCTIONS)
		die("--function can be given %d times at most", MAX_FUNCTIONS);
	if (options->children && options->no_inherit)
		die("choose one of --children and --no-inherit");
	program_require(FEATURE);
	if (!options->events && !options->metrics) {
		for (size_t i = 0; options->passes && default_events[i]; i++)
			append_item(&options->events, default_events[i]);
		if (!options->passes)
			options->events = bank_choose_events(default_events, 0);
	}
	options->source = &source;
}
