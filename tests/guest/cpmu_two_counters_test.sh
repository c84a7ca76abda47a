#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: amd64 cpu=EPYC-Genoa,counters=2 icount
# guest-all: arm64 cpu=neoverse-n1,counters=2 icount
# guest-all: arm64 6.12 cpu=neoverse-n1,counters=2 icount no-module
# cpmu with only two counters, as on small cloud machines.
# shellcheck shell=dash

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

free_both() {
	on_arm || tweak "$SYSCTL/nmi_watchdog" 0
}

test_doctor_passes() {
	need_module
	free_both
	check_status 0 cpmu doctor --json
	jq 'INDEX(.checks[]; .name)' output >json
	check_json 'all(.branches, .rotation, .leaks, .tick; .status == "ok") and
		(.["each-counter"].text | startswith("2 of 2 "))'
}

test_passes() {
	free_both
	cpmu_stat --passes -e branches:u,branches:u -M ipc:u loop branchy 100000
	check_json 'all(.events[], .metrics[]; .status == "exact") and
		all(.events[:2][]; .count | near(3.1e5; 0.05)) and
		.passes.difference < 0.001 and
		.events[2].pass == .events[3].pass'
}

test_a_refusal_blames_no_spare_counter() {
	free_both
	check_refused "only 2 fit: (custom_pmu can have 2 of the CPU's 2|the kernel's PMU has no more to give)$" \
		-e "{$(copies 3 instructions)}"
}

run_tests "$@"
