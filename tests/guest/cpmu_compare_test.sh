#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# cpmu compare, on counters. tests/unit/compare_test.sh has the rest.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# With about 0.6 million instructions of start-up, these are 0.5% apart.
OLD='loop straight 300000'
NEW='loop straight 301596'

test_half_a_percent_is_found_within_ten_runs() {
	cpmu compare --max-runs 10 --json "$OLD" "$NEW" >json
	note "$(jq -c '.runs, .commands[1].rows[0].change' json)"
	check_json ".pmu == \"$(pmu_in_use)\""
	check_json '.commands[1].rows[0] | .name == "instructions" and .status == "exact" and
		.change.verdict == "worse"'

	# Most of a start-up's noise is in its addresses, which no seed can fix.
	cpmu compare --max-runs 10 --no-aslr --json "$OLD" "$NEW" >json
	check_json 'all(.commands[1].rows[0].change.ci95[]; near(0.005; 0.5))'
}

test_passes_and_metrics() {
	leave_counters 2
	cpmu compare --max-runs 9 --no-aslr --json -e branches:u,branches:u -M ipc:u \
		'loop spin 20000' 'loop spin 10000' >json
	check_json '.passes > 1 and (.commands[1].rows[:3] | all(.status == "exact") and
		all(.[0, 1]; .change | .verdict == "better" and .ci95[1] < -0.2) and
		(.[2].change | .more_is_better and (.estimate | fabs) < 0.01))'
}

test_a_report_of_stat_is_a_baseline() {
	cpmu stat --json -o old -r 5 -e instructions:u -- sh -c "exec $OLD"
	check_status 1 cpmu compare --baseline old --max-runs 6 --fail-above 0.4 --json -o json \
		"sh -c 'exec $NEW'"
	check_json '.commands[0].rows[0].change | .before > 9600000 and all(.ci95[]; near(0.0052; 0.05))'
}

test_so_is_a_detailed_one() {
	cpmu stat --json -o old -r 2 -d true
	cpmu compare --baseline old --max-runs 1 --save new true >/dev/null
	cpmu compare --baseline new --max-runs 1 --json true >json
	check_json 'any(.commands[0].rows[]; .name == "l1d-miss-rate")'
}

run_tests "$@"
