#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# guest-all: amd64 cpu=EPYC,family=21 icount
# module: none
# cpmu on the kernel's own PMU. tests/unit/host_counters_test.sh runs this on real
# machines too, so it changes no setting, and assumes no number of counters.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# 32 instructions and one branch in each turn; a real libc starts in under a million.
test_a_loop_counts_right() {
	cpmu_stat -e task-clock,branches:u -M ipc:u loop straight 1000000
	check_json '(.pmu | IN("custom_pmu", "software") | not) and
		all(.events[], .metrics[]; .status == "exact") and
		(.events[1].count | . > 1e6 and . < 1.2e6) and
		(.events[] | select(.name == "instructions:u").count | . > 32e6 and . < 33e6)'
}

# By the clock, so that a real CPU sees some ticks too. Some events get no turn.
test_rotation_has_no_interval_and_says_what_would() {
	cpmu stat --json -o json --timeout 40 -e "$(copies 33 instructions:u)" \
		loop straight 1000000000000 || :
	check_json 'any(.events[]; .status == "estimated" and .count > .raw) and
		all(.events[] | select(.status != "exact"); .ci95 == null and
			(.reason | test("--passes") and test("custom_pmu module")))'
}

test_passes_fit_beside_the_watchdog() {
	cpmu_stat --passes -e "$(copies 12 instructions/usr/)" loop straight 1000
	check_json 'all(.events[]; .status == "exact")'
}

test_a_group_that_is_too_large_is_refused() {
	check_refused 'has 33 events that need counters at once' \
		-e "{$(copies 33 instructions:u)}"
}

test_csv_names_the_pmu() {
	cpmu stat -x , -o csv -e instructions:u true
	check_grep ',exact,.*,PMU: (cpu|arm)' csv
}

test_the_module_is_never_stood_in_for() {
	check_refused 'module is not loaded' -e custom_pmu/instructions/u
	check_refused 'module is not loaded' --pmu custom_pmu -e instructions:u
}

test_all_that_is_listed_opens() {
	cpmu list --json generic >json
	check_json '.pmu != "software" and any(.events[]; .name == "instructions")'
	cpmu_stat --passes -e "$(jq -r '.events[].name + ":u"' json)" true
	# Of big and little cores, one kind may lack what the other has.
	check_json '(.pmu | test("[+]")) or all(.events[]; .status == "exact")'
}

run_tests "$@"
