#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# Choosing a PMU, the kernel's spellings, and the events of other PMUs.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq and inner shells expand their own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

if on_arm; then
	SPELLINGS=cpu/event=0x8/u,armv8_pmuv3_0/inst_retired/u,r8:u
else
	SPELLINGS=cpu/event=0xc0,umask=0/u,cpu/ex_ret_instr/u,r5300c0:u
fi

test_every_spelling_counts_the_same_on_both() {
	cpmu_stat --pmu kernel -e "instructions:u,$SPELLINGS" loop straight 10000
	mv json kernels
	cpmu_stat -e "instructions:u,$SPELLINGS" loop straight 10000
	cat kernels >>json
	check_json '[., input] | .[0].events[0].count as $truth |
		.[0].pmu == "custom_pmu" and (.[1].pmu | test("^(cpu|armv8_)")) and
		all(.[].events[]; .status == "exact" and (.count | near($truth; 0.001)))'
	check_refused 'for the module alone' --pmu kernel -e custom_pmu/cycles/
}

# With no exec to start it, Arm's driver would admit it, and never run it.
test_a_group_of_one_too_many() {
	check_refused 'only [56] fit' --pmu kernel -a -e "{$(copies 7 instructions)}"
}

test_a_common_event_that_the_core_lacks_is_no_zero() {
	on_arm || skip "AMD does not say what it lacks"
	cpmu_stat --pmu kernel -e r32,ll_cache true
	check_json 'all(.events[]; .status == "not supported")'
}

test_tracepoints() {
	cpmu_stat -e 'instructions,{sched:sched_process_ex?c,branches},' \
		-e 'SCHED:sched_process_fork # and a comment' -M ipc \
		sh -c '/bin/true; /bin/true; :'
	check_json 'all(.events[]; .status == "exact") and
		(.events | [.[1, 3] | .name, .count]) ==
		["sched:sched_process_exec", 3, "sched:sched_process_fork", 2]'
}

# Without KVM the time stamp counter ticks once a nanosecond.
test_another_pmus_event() {
	! on_arm || skip "needs the msr PMU"
	cpmu_stat -e msr/tsc/,task-clock loop straight 100000
	check_json '.events[1].count as $ns | .events[0] |
		.status == "exact" and (.count | near($ns; 0.05))'
}

# The software PMU, disguised. Its event 2 is page-faults.
test_a_packages_event_is_not_counted_for_a_thread() {
	local pmu="${PMU%/*}/power"

	mount -t tmpfs none "${PMU%/*}"
	at_end "umount ${PMU%/*}"
	mkdir -p "$pmu/events"
	echo 1 >"$pmu/type"
	echo 0 >"$pmu/cpumask"
	echo config=2 >"$pmu/events/energy-pkg"
	echo 0.25 >"$pmu/events/energy-pkg.scale"
	echo Joules >"$pmu/events/energy-pkg.unit"
	cpmu_stat -e power/energy-pkg/ true
	check_json '.events[0] | .count == null and (.reason | test("use -a"))'
	cpmu_stat -a -e power/energy-pkg/,page-faults true
	check_json '.events[1].count as $faults | .events[0] |
		(.count | near($faults; 0.1)) and .note == "each count is 0.25 Joules"'
}

test_top_and_function_on_the_kernels_pmu() {
	cpmu top --pmu kernel --json -n 1 -I 10 >json
	check_json '.pmu != "custom_pmu" and .total.counts.instructions > 0'
	cpmu_stat --pmu kernel --function main -e instructions:u loop straight 100000
	check_json '.events[0] | .calls == 1 and (.count | near(3.2e6; 0.01))'
}

run_tests "$@"
