#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: icount
# timeout: 900
# Debian's perf top.

# shellcheck source=tests/guest/lib/guest.sh
. guest.sh
# shellcheck source=tests/guest/lib/record.sh
. record.sh

# The kernel's symbols stay: without them, top stalls at a sample that skids there.
start_workload() {
	shares 20 250 &
	workload=$!
	at_end "kill $workload"
}

# check_top ARGUMENT...: on its first screen that has samples.
check_top() {
	rm -f keys
	mkfifo keys
	$BESIDE perf top --stdio -d 1 -E 10 --sort symbol \
		-e $INSTRUCTIONS "$@" <keys >screen 2>log &
	exec 4>keys
	sleep 5
	printf qq >&4
	exec 4>&-
	wait $! || fail "failed: perf top $*: $(cat log screen)"
	check_shares screen 7
}

test_a_process_and_the_system() {
	start_workload
	check_top -p $workload -F 20000
	check_top -c 50000
}

test_both_under_rotation() {
	start_workload
	BESIDE=rival
	check_top -p $workload -c 50000
	check_top -F 20000
}

run_tests "$@"
