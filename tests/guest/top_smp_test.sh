#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu top, on two CPUs.
# guest: amd64 cpus=2
# guest-all: arm64 cpus=2
# guest-all: cpus=2 no-module
. guest.sh
. top.sh

# Without icount, the ticks at the edges of the window depend on the host.
test_rows_add_up_to_the_system_wide_count() {
	check_system_wide_sum :u
}

# The kernel takes the CPU from it once a second at most.
test_a_process_that_never_leaves_its_cpu() {
	taskset -p 1 "$(sh -c 'echo $PPID')" >/dev/null
	tasks hog 1 &
	at_end "kill $!"
	wait_until grep -q hog /proc/$!/comm
	check cpmu top --json -n 4 -I 250 -e instructions:u >reports
	check_eq 'reports in which it had a CPU to itself' "$(jq -s 'map(
		.elapsed as $elapsed | .rows[] | select(.name == "hog" and
		.time > $elapsed * 0.6 and .counts[] > 100000)) |
		length' reports)" 4
}

reports_after() {
	[ "$(wc -l <reports)" -gt "$1" ]
}

test_a_cpu_that_goes_and_returns() {
	start_top -e instructions:u
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	wait_until reports_after $(($(wc -l <reports) + 2))
	taskset 2 tasks named returned
	stop_top
	check_grep '"uncounted_cpus": \[ 1 \]' reports
	check_range 'work on it' "$(sum_rows '.name == "returned"')" \
		1000000 2000000
	check_totals
}

test_a_cpu_without_counters_is_named() {
	set_parameter lease_cpus 0
	check cpmu top --batch -n 1 -I 50 -e instructions >text
	check_grep '^# Work is left out.* on CPU 1$' text
}

run_tests "$@"
