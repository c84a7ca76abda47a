#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 kvm-host icount
# guest-all: amd64 6.12 kvm-host icount
# timeout: 600
# A KVM guest keeps its counters while we measure on its host.
# shellcheck shell=dash

# shellcheck source=tests/guest/lib/readers.sh
. readers.sh

# A line for each round of the one guest that all cases share
ROUNDS=$PWD/rounds
LEAST_ROUNDS=3

rounds() {
	wc -l <"$ROUNDS"
}

has_rounds() {
	[ "$(rounds)" -ge "$1" ]
}

# check_guest_during COMMAND...: every round that overlaps it is exact.
check_guest_during() {
	local first last

	# A round that an earlier case spoiled may be under way.
	first=$(($(rounds) + 2))
	wait_until has_rounds $first
	"$@"
	last=$(($(rounds) + 1))
	wait_until has_rounds $last
	check test $((last - first)) -ge $LEAST_ROUNDS
	sed -n "$((first + 1)),${last}p" "$ROUNDS" >overlapping
	grep -vx exact overlapping >spoiled ||
		note "all $((last - first)) rounds were exact"
	[ ! -s spoiled ] ||
		fail "$(wc -l <spoiled) of $((last - first)) rounds were wrong:" \
			"$(uniq spoiled)"
}

test_while_we_have_no_event() {
	check_guest_during sleep 0.05
}

test_while_we_count_one_event_of_a_task() {
	check_guest_during count_with perf custom_pmu/instructions/ sleep 0.05
}

test_while_we_rotate_ten_events_on_every_cpu() {
	check_guest_during count_with perf "$(distinct_events perf 10)" -a sleep 0.05
	check_range "the events that rotated" \
		"$(awk '$2 > 0 && $2 < 100' counts | wc -l)" 1 10
}

: >"$ROUNDS"
kvm-guest steady >>"$ROUNDS" 2>&1 &
until has_rounds 1; do
	sleep 0.1
done
if [ "$(head -n 1 "$ROUNDS")" != exact ]; then
	cat "$ROUNDS"
	exit 1
fi
run_tests "$@"
