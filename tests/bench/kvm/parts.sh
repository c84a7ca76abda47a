#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Usage: parts.sh [PART]...
# The guest's half of the KVM benchmark. Each part is a test case, which fails if
# it misses a target. Costs are the emulator's instructions, so they include the
# host's work on each trap.
# shellcheck shell=dash

. cost.sh

STRICT=1
# 0.3 s of turns that have 32 instructions
LOOP='loop straight 9375000'
MOST_SLOWDOWN=5

# slowdown READER: a percentage.
slowdown() {
	local cost

	# shellcheck disable=SC2086 # a command line
	count_with "$1" "$(distinct_events "$1" 10)" -- timed $LOOP >measured
	awk '$2 == 0 || $2 == 100 { exit 1 }' counts ||
		fail "the events of $1 did not all rotate: $(cat stat)"
	cost=$(added bare measured)
	calculate %.2f "100 * ${cost%% *} / $(cut -d ' ' -f 1 bare)"
}

test_rotation() {
	# The first run also maps pages.
	timed loop straight 1 >bare
	# shellcheck disable=SC2086 # a command line
	timed $LOOP >bare
	stock=$(slowdown stock)
	note "slowdown with 10 events (%), stock: $stock"
	for reader in perf cpmu; do
		ours=$(slowdown $reader)
		judge "slowdown with 10 events (%), $reader" "$ours" $MOST_SLOWDOWN
		judge "the same, against stock's" "$ours" "$stock"
	done
	check_judged
}

judge_round_trips() {
	local stock ours reader what="round trip with 4 events (instructions)"

	stock=$(round_trip stock 4)
	note "$what, stock: ${stock%% *}"
	for reader in perf cpmu; do
		ours=$(round_trip $reader 4)
		judge "$what, $reader" "${ours%% *}" "${stock%% *}"
	done
	check_judged
}

test_round_trips() {
	judge_round_trips
}

test_round_trips_of_a_user() {
	become_user
	judge_round_trips
}

# A trip takes dozens of traps, which are slow to emulate.
TRIPS=100
run_tests "$@"
