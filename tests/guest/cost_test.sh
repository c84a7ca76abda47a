#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# guest: icount
# module: seed=1
# The targets of docs/cost.md for a round trip, through the tools.

. cost.sh

# check_ratios EVENTS READER...
check_ratios() {
	local events="$1" reader stock ours

	[ "$KERNEL" = 6.12 ] || skip "the targets are for Linux 6.12"
	shift
	stock=$(round_trip stock "$events")
	for reader; do
		ours=$(round_trip "$reader" "$events")
		judge "$reader's ${ours%% *} instructions over stock's ${stock%% *}" \
			"$(calculate %.3f "${ours%% *} / ${stock%% *}")" \
			"$(round_trip_target "$reader" "$events")" \
			"$(known_round_trip "$reader" "$events")"
	done
	check_judged
}

test_4_events_cost_less_than_stock() {
	check_ratios 4 cpmu perf
}

test_12_events_cost_less_than_stock() {
	check_ratios 12 cpmu
}

test_20_events_meet_their_targets() {
	check_ratios 20 cpmu perf
}

test_roots_4_events_write_no_register() {
	[ "$KERNEL" != 6.1 ] || skip "Linux 6.1 pauses its own PMU at each switch"
	for reader in cpmu perf; do
		cost=$(round_trip $reader 4)
		check_eq "the writes under $reader" "${cost##* }" 0.00
	done
}

test_an_event_takes_at_most_2_descriptors() {
	for events in 1 4 20; do
		judge_descriptors $events
	done
	check_judged
}

run_tests "$@"
