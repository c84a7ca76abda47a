#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: arm64 7.3 cpu=cortex-a53,all-events=on|cortex-a55,all-events=on icount
# guest-all: arm64 7.3 cpu=cortex-a72,all-events=on|cortex-a76,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-n1,all-events=on|neoverse-n2,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-n3,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-v1,all-events=on|neoverse-v2,all-events=on icount
# guest-all: arm64 7.3 cpu=neoverse-v3ae,all-events=on|ampere1,all-events=on icount
# guest-all: amd64 7.3 cpu=EPYC-Milan|EPYC-Genoa|EPYC-Turin|EPYC-Venice icount
# Debian's perf and the module take each model for the same CPU.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# An event of the model's, its config there, and the slots of a cycle.
case ${CPU%%,*} in
EPYC-Milan) EVENT=ls_dc_accesses CONFIG=0x40 ;;
EPYC-Genoa) EVENT=fp_ret_sse_avx_ops.all CONFIG=0x1f03 ;;
EPYC-Turin) EVENT=l2_request_g1.all_no_prefetch CONFIG=0xf160 ;;
EPYC-Venice) EVENT=l2_request_g1.dc_all CONFIG=0xe060 ;;
cortex-a53) EVENT=ext_mem_req CONFIG=0xc0 ;;
cortex-a55) EVENT=stall_frontend_tlb CONFIG=0xe2 ;;
cortex-a7[26] | neoverse-n1) EVENT=l1d_cache_rd CONFIG=0x40 ;;
neoverse-n2) EVENT=stall_backend_mem CONFIG=0x4005 SLOTS=5 ;;
neoverse-n3) EVENT=stall_frontend_tlb CONFIG=0x815c SLOTS=5 ;;
neoverse-v[12]) EVENT=stall_slot CONFIG=0x3f SLOTS=8 ;;
neoverse-v3ae) EVENT=stall_frontend_tlb CONFIG=0x815c SLOTS=10 ;;
ampere1) EVENT=stall_frontend_tlb CONFIG=0xd20c SLOTS=4 ;;
esac

test_both_count_a_named_event_at_its_rate() {
	local rated="with-rates $CONFIG=0.5/instruction+4/branch --"

	$rated perf stat -x ';' -o stat -e "$EVENT:u" loop straight 2000000
	check_near "perf's count" "$(stat_count 1)" 40000000 400000
	$rated cpmu stat --json -o json -e "$EVENT:u" loop straight 2000000
	check_json '.events[0].count | near(4e7; 0.01)'
}

test_the_module_has_every_event_of_perf() {
	perf list --json --details pmu | jq '
		def number: if startswith("0x") | not then tonumber else
			reduce (.[2:] | explode[]) as $c (0; 16 * . + ($c - 48) % 39) end;
		def code: [.Encoding | scan("(event|umask)=(\\w+)") |
			(.[1] | number) * {event: 256, umask: 1}[.[0]]] | add;
		INDEX(.[] | select(.Unit == "custom_pmu"); .EventName | split("/")[1]) as $ours |
		map(select((.Topic // "legacy" | startswith("legacy") | not) and
			(.Encoding // "" | test("^(cpu|armv8_\\w+)/event=")))) |
		{ compared: length, wrong: map(
			($ours["amd_" + .EventName] // $ours["arm_" + .EventName]) as $our |
			select($our == null or ($our | code) != code) | .EventName) }' >json
	note "$(jq .compared json) events"
	check_json '.compared >= 30 and .wrong == []'
}

test_the_kernel_knows_the_slots() {
	on_arm || skip "only Arm has a register for them"
	check_eq slots $(($(cat "${PMU%/*}"/armv8_*/caps/slots))) "${SLOTS:-0}"
}

run_tests "$@"
