#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: amd64 icount
# cpmu under a host that is slow, filters events or starves counters.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# diagnose STATUS HOW NUMBER: the checks go to "json", by their names.
diagnose() {
	check_status "$1" hosted "$2" "$3" cpmu doctor --json
	jq 'INDEX(.checks[]; .name)' output >json
}

test_a_filtered_event_has_a_note() {
	hosted filter 0xc2 cpmu stat --json -o json -e branches,instructions true
	check_json '(.events[0] | .status == "exact" and .count == 0 and
		(.note | test("event filter"))) and .events[1].note == null'
}

test_starved_counters_are_named() {
	hosted starve 0x3f cpmu stat --json -o json -e instructions:u loop straight 100000
	check_json '.events[0] | .count == null and (.reason | test("hypervisor starves"))'
}

test_doctor_notices_one_starved_counter() {
	for mask in 0x4 0x20; do
		diagnose 0 starve $mask
		check_json '.["each-counter"] | .status == "advice" and
			(.text | test("^4 of 4 .*starves 1 more"))'
	done
}

test_doctor_passes_with_long_slices() {
	diagnose 0 slow 100000
	check_json 'all(.rotation, .leaks, .tick, .["each-counter"]; .status == "ok") and
		(.tick.text | capture("slices of (?<ms>[0-9.]+)").ms | tonumber > 5)'
}

test_doctor_advises_a_budget_for_dear_ticks() {
	set_parameter tick_budget 0
	diagnose 0 slow 5000
	check_json '.tick | .status == "advice" and (.fix | test("tick_budget"))'
}

run_tests "$@"
