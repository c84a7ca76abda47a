// SPDX-License-Identifier: GPL-2.0-only
#include "window.h"

#include <sys/param.h>

#include "control.h"

void window_open(struct window *window, const struct stat_options *options,
		 const char *events, void *state, struct run *run)
{
	*window = (struct window){ .options = options,
				   .state = state,
				   .run = run,
				   .delaying = options->delay_ms > 0,
				   .on = !options->delay_ms,
				   .was_on = !options->delay_ms };
	if (options->control)
		run->watched = &options->control->input;
	times_begin(&window->times, options, events, run);
	if (options->source->start)
		options->source->start(state);
	run_start(run);
	window->noted_ns = run->start_ns;
	window->origin_ns = run->start_ns +
			    NS_PER_MS * MAX(options->delay_ms, 0);
}

static void note_time(struct window *window)
{
	uint64_t now = now_ns();

	if (window->on)
		window->on_ns += now - window->noted_ns;
	window->noted_ns = now;
}

static void turn(struct window *window, bool on)
{
	if (on == window->on)
		return;
	if (on) {
		times_sample(&window->times, false);
		note_time(window);
	}
	window->options->source->enable(window->state, on);
	if (!on) {
		note_time(window);
		times_sample(&window->times, true);
	}
	window->on = on;
	window->was_on |= on;
	if (window->options->verbose)
		complain("events %s", on ? "enabled" : "disabled");
}

/* Returns whether it was told to enable or disable. */
static bool obey(struct window *window)
{
	struct control *control = window->options->control;
	enum control_command command = control ? control_take(control) :
						 CONTROL_NONE;
	bool turns = command == CONTROL_ENABLE || command == CONTROL_DISABLE;

	if (turns)
		turn(window, command == CONTROL_ENABLE);
	if (command)
		control_ack(control);
	return turns;
}

static uint64_t next_deadline(const struct window *window)
{
	const struct stat_options *options = window->options;
	uint64_t now = now_ns();

	if (window->delaying)
		return window->origin_ns;
	if (options->timeout_ns)
		return window->origin_ns + options->timeout_ns;
	if (!options->interval_ns)
		return RUN_FOREVER;
	/* A multiple of the interval, so that lateness does not add up. */
	return now + options->interval_ns -
	       (now - window->origin_ns) % options->interval_ns;
}

static enum window_end await_report(struct window *window)
{
	const struct stat_options *options = window->options;
	uint64_t deadline = next_deadline(window);

	while (!run_wait(window->run, deadline)) {
		bool turned = obey(window);

		if (now_ns() < deadline) {
			if (turned && options->interval_ns && !window->delaying)
				return WINDOW_INTERVAL;
		} else if (window->delaying) {
			window->delaying = false;
			turn(window, true);
			deadline = next_deadline(window);
		} else if (options->timeout_ns) {
			return WINDOW_TIMEOUT;
		} else {
			return ++window->intervals == options->interval_count ?
				       WINDOW_LAST_INTERVAL :
				       WINDOW_INTERVAL;
		}
	}
	return WINDOW_RUN_OVER;
}

/* To the library, it looks as if the target had slept. */
static void blame_window(const struct window *window, struct report *report)
{
	for (size_t i = 0; i < report->nr_counts; i++) {
		struct cpmu_value *value = &report->counts[i].value;

		if (value->status == CPMU_NOT_COUNTED)
			value->reason =
				window->delaying ?
					"the run ended before the delay" :
					"the events were disabled";
	}
}

enum window_end window_next(struct window *window, struct report *report,
			    size_t *nr_events)
{
	const struct stat_source *source = window->options->source;
	enum window_end end = await_report(window);

	note_time(window);
	report->elapsed_ns = window->on_ns;
	if (window->options->interval_ns)
		report->time_ns = MAX(window->noted_ns, window->origin_ns + 1) -
				  window->origin_ns;
	if (end != WINDOW_INTERVAL && source->stop)
		source->stop(window->state);
	*nr_events = source->read(window->state, report);
	times_sample(&window->times, window->on);
	times_fill(&window->times, report);
	if (!window->was_on)
		blame_window(window, report);
	window->on_ns = 0;
	window->was_on = window->on;
	return end;
}

void window_close(struct window *window)
{
	window->options->source->close(window->state);
	times_free(&window->times);
}
