// SPDX-License-Identifier: GPL-2.0-only
#include "meter.h"

#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "../../lib/batch_room.h"
#include "../bpf/bank.h"
#include "../function/attach.h"
#include "../function/ledger.h"
#include "../report/phrase.h"
#include "../util.h"

#define FEATURE "--function"

PROGRAM_IMAGE(function_image, "function/function.bpf.o");

static const char *const default_events[] = {
	"cycles", "instructions", "branches", "branch-misses", NULL,
};

struct meter {
	const struct stat_options *options;
	struct program program;
	struct bank bank;
	struct settings settings;
	struct ledger ledger;
	struct report_count *counts;
};

/*
 * A child can be followed only by probes in every process that has the file.
 * For a library or a running service, that would slow down bystanders.
 */
static bool follows_children(const struct stat_options *options,
			     const struct probes *probes)
{
	return options->children ||
	       !(options->no_inherit || options->processes.count ||
		 sites_in_library(probes));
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

static void send_settings(const struct meter *meter)
{
	program_set(&meter->program, ".data.settings", &meter->settings,
		    sizeof(meter->settings));
}

static void choose_settings(struct meter *meter, const struct probes *probes)
{
	struct stat namespace = {};

	stat("/proc/self/ns/pid", &namespace);
	meter->settings = (struct settings){
		.follow_children = follows_children(meter->options, probes),
		.per_thread = meter->options->per_thread,
		.namespace_device = namespace.st_dev,
		.namespace_inode = namespace.st_ino,
	};
}

static void *meter_open(const struct stat_options *options, const char *events,
			pid_t child)
{
	const struct id_list command = { .ids = &child, .count = 1 };
	bool running = options->processes.count;
	const struct id_list *processes = running ? &options->processes :
						    &command;
	struct objects *objects = zeroed(processes->count, sizeof(*objects));
	struct meter *meter = zeroed(1, sizeof(*meter));
	struct probes probes = {};

	if (running)
		target_require_own_proc();
	meter->options = options;
	for (size_t i = 0; i < processes->count; i++) {
		if (running)
			objects_of_process(&objects[i], processes->ids[i]);
		else
			objects_of_command(&objects[i], options->command[0]);
		sites_add(&probes, &objects[i], processes->ids[i],
			  options->functions, options->nr_functions);
	}
	meter->ledger.lacking = probes.lacking;
	choose_settings(meter, &probes);
	if (meter->settings.follow_children)
		sites_widen(&probes, options->children);

	program_open(&meter->program, FEATURE, function_image_start,
		     function_image_end);
	attach_prepare(&meter->program, &probes);
	bank_load(&meter->bank, &meter->program);
	meter->bank.prefers_user_mode = options->spares_probes;
	bank_open(&meter->bank, events);
	send_settings(meter);
	program_attach_tracepoints(&meter->program);
	attach_probes(&meter->program, &probes);
	/* Only now, so that no call that we see begin can escape. */
	for (size_t i = 0; i < processes->count; i++) {
		mark_process(meter, processes->ids[i],
			     running ? MARK_MEASURED : MARK_AFTER_EXEC);
		objects_free(&objects[i]);
	}
	free(objects);
	free(probes.list);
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
	if (mishaps.orphans && !attach_outlasts_first_thread())
		complain(
			"calls were not seen after the program's first thread had ended: --children includes them");
}

/* Calls that are under way by now have never returned. */
static void meter_stop(void *state)
{
	struct meter *meter = state;

	meter->settings.stopped = true;
	send_settings(meter);
	program_detach(&meter->program);
	report_mishaps(meter);
}

/* Which mode was counted, where the event's name does not warn of it */
static const char *note_of(const struct meter *meter, size_t event)
{
	const struct cpmu_event *own = &meter->bank.set->list.events[event];

	if (cpmu_event_is_clock(own))
		return "includes the time that the probes take";
	if (bank_counts_kernel(&meter->bank, event))
		return "includes the kernel's work for the probes, which :u leaves out";
	if (meter->options->spares_probes && cpmu_event_takes_counter(own))
		return "in user mode only, to leave out the probes";
	return NULL;
}

static struct report_count count_of(const struct meter *meter,
				    const struct account *account, size_t event)
{
	const struct cpmu_value *known = cpmu_get(meter->bank.set, event);
	const struct tally *tally = &account->latest, *all = &account->so_far;
	int slot = bank_slot(&meter->bank, event);
	struct report_count count = {
		.scope.function =
			meter->options->functions[account->key.function],
		.scope.thread = (pid_t)account->key.thread,
		.scope.comm = account->comm,
		.scope.calls = tally_calls(tally),
		.value = *known,
		.time = meter->bank.set->list.events[event].time,
	};
	struct cpmu_value *value = &count.value;

	if (meter->settings.stopped)
		count.scope.unreturned = all->entered - tally_calls(all);
	if (slot == NO_SLOT)
		return count;

	*value = (struct cpmu_value){
		.name = known->name,
		.unit = known->unit,
		.note = interned(phrase_join(known->note,
					     note_of(meter, event))),
		.status = account->status,
		.reason = account->reason,
		.incomplete = account->incomplete,
		.has_count = account->status != CPMU_NOT_COUNTED,
	};
	if (value->has_count) {
		value->raw = tally->counts.slot[slot];
		value->count = tally_scaled(tally, value->raw);
		value->time_running = tally->counts.slot[TIME_SLOT];
		value->time_enabled = tally_scaled(tally, value->time_running);
	}
	return count;
}

static size_t meter_read(void *state, struct report *report)
{
	struct meter *meter = state;
	struct ledger *ledger = &meter->ledger;
	size_t nr_events = cpmu_size(meter->bank.set), count = 0;

	ledger_update(ledger, &meter->bank, meter->options->nr_functions);
	meter->counts = resized(meter->counts, ledger->count * nr_events,
				sizeof(*meter->counts));
	for (size_t i = 0; i < ledger->count; i++) {
		if (!ledger_is_shown(ledger, i, meter->settings.stopped))
			continue;
		for (size_t event = 0; event < nr_events; event++)
			meter->counts[count++] =
				count_of(meter, &ledger->accounts[i], event);
	}
	report->counts = meter->counts;
	report->nr_counts = count;
	return nr_events;
}

static void meter_close(void *state)
{
	struct meter *meter = state;

	bank_close(&meter->bank);
	program_close(&meter->program);
	ledger_free(&meter->ledger);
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
	if (options->cpus.count || options->threads.count)
		die("--function takes a command or -p, and does not go with -a, -C, -G or -t");
	if (options->delay_ms || options->control)
		die("--function chooses when to count, and does not go with -D or --control");
	if (options->mode)
		die("--function does not go with --all-user or --all-kernel: give the events :u or :k");
	if (options->nr_functions > MAX_FUNCTIONS)
		die("--function can be given %d times at most", MAX_FUNCTIONS);
	if (options->children && options->no_inherit)
		die("choose one of --children and --no-inherit");
	program_require(FEATURE);
	options->spares_probes = !options->events;
	if (!options->events && !options->metrics) {
		for (size_t i = 0; options->passes && default_events[i]; i++)
			append_item(&options->events, default_events[i]);
		if (!options->passes)
			options->events = bank_choose_events(default_events, 0);
	}
	options->source = &source;
}
