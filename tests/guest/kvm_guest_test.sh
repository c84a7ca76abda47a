#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 kvm icount
# The tools on KVM's PMU, where a new selector is a new event on the host.

. cpmu.sh
. readers.sh
. record.sh

test_distinct_events_rotate_and_keep_their_counts_apart() {
	# Events that never happen in the emulator
	silent=$(printf ',custom_pmu/config=0x4%d/u' 1 2 3 4 5 6 7 8 9)
	count_with cpmu "$INSTRUCTIONS$silent" -- loop straight 3125000
	read -r count percent _ <counts
	check_near instructions "$count" 100000000 5000000
	check_range "their share of the time" "${percent%.*}" 20 80
	check_eq "the other events that ran and counted nothing" \
		"$(awk '$1 == 0 && $2 > 0' counts | wc -l)" 9
}

test_each_thread_gets_its_share_of_the_samples() {
	hide_kernel_symbols
	record -e $INSTRUCTIONS -c 400000 turns 40 400000
	script -F comm
	check_near "major's samples" "$(lines_with major)" 30 1
	check_near "minor's samples" "$(lines_with minor)" 10 1
}

test_doctor_finds_that_counting_works() {
	check_status 0 cpmu doctor --json
	mv output json
	check_json '.counting_works and (INDEX(.checks[]; .name) |
		all(.instructions, .rotation, .samples; .status == "ok") and
		(.hypervisor.text | test("virtual machine")))'
}

run_tests "$@"
