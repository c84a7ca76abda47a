#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The guest's part of tests/bench/regions/run.
# shellcheck shell=dash

# shellcheck source=tests/guest/lib/figures.sh
. figures.sh

STRICT=1
# The emulator counts these on both architectures. PAPI's default is user mode.
export CPMU_EVENTS=cycles:u,instructions:u,branches:u,instructions:k
export PAPI_EVENTS=perf::CYCLES,perf::INSTRUCTIONS,perf::BRANCHES,perf::INSTRUCTIONS:u=0:k=1

# compare ALLOWED: sets $ours and $papi, with reads from user mode allowed or not.
compare() {
	# PAPI turns itself off at Debian's 3, even for root.
	tweak $SYSCTL/perf_event_paranoid 2
	if on_arm; then
		tweak $SYSCTL/perf_user_access "$1"
	else
		tweak /sys/bus/event_source/devices/cpu/rdpmc "$1"
	fi
	ours=$(pair cpmu)
	papi=$(pair papi)
	# Its markers also succeed when they count nothing.
	check_eq "PAPI's events" "$(cat papi_hl_output/* | jq '.threads[].regions["0"] |
		[with_entries(select(.key | startswith("perf::")))[]] | length')" 4
	note "libcpmu: $ours; PAPI: $papi"
}

test_user_mode() {
	compare 1
	judge instructions "$ours" 500
	judge "ratio to PAPI" "$(calculate %.3f "$ours / $papi")" 0.333
	check_judged
}

test_user_mode_forbidden() {
	compare 0
	note "ratio to PAPI: $(calculate %.3f "$ours / $papi")"
}

run_tests "$@"
