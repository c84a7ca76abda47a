#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 6.1 icount
# guest: amd64 icount
# guest-all: icount
# module: none
# Loading and unloading, and what the kernel's own perf sees of it.
# shellcheck source=tests/guest/lib/guest.sh
. guest.sh

# cpmu starts far sooner than perf does.
count() {
	cpmu stat -o report -e instructions:u "$@"
}

load() {
	at_end "[ ! -e $PMU ] || rmmod custom_pmu"
	insmod "$MODULE" "$@"
}

is_asleep() {
	grep -q '(sleep) S' "/proc/$1/stat"
}

# Count a bare name, and a group that needs every other free counter.
plain_perf() {
	if on_arm; then
		events='inst_retired:u,{r8,r8,r8,r8,r8}:u' rows=6
	else
		events='ex_ret_instr:u,{rc0,rc0,rc0,rc0}:u' rows=5
	fi
	perf_stat -e "$events" loop spin 100000
	check_eq "the rows" "$(grep -c ';100.00;' stat)" $rows
}

test_plain_perf_gives_the_same_numbers() {
	plain_perf
	without=$(stat_count 1)

	load
	count -- true
	wait_until no_leases
	plain_perf
	# A program's start varies a little from run to run.
	check_near "the bare name" "$(stat_count 1)" "$without" 2000
	check_eq "the group" "$(stat_count 2)" "$(stat_count 1)"
}

test_rmmod_is_refused_while_an_event_is_open() {
	load
	count -- sh -c '! rmmod custom_pmu 2>output'
	check_grep rmmod output
	# At once, while the leases may still be on their way back.
	check rmmod custom_pmu
}

traces() {
	ls /sys/bus/event_source/devices /sys/module /sys/kernel/debug
	find /sys/kernel/slab -maxdepth 1 -name 'custom_pmu*'
	cat /sys/devices/system/cpu/hotplug/states
}

test_rmmod_leaves_nothing_behind() {
	traces >before
	load
	count -a -- true
	rmmod custom_pmu
	traces >after
	check diff before after
}

# On 6.1 the task's context would still point at our struct pmu.
test_a_task_that_we_measured_outlives_the_module() {
	sleep 1000 &
	first=$!
	sleep 1000 &
	second=$!
	wait_until is_asleep $first
	wait_until is_asleep $second
	load
	count -p $first,$second -- true
	check rmmod custom_pmu

	perf_stat -e instructions -p $second -- true
	kill $first $second
	wait
}

test_parameters_apply_from_the_load() {
	load max_counters=1 lease_cpus=0
	check_eq lease_cpus "$(cat $PARAMETERS/lease_cpus)" 0
	count -- cp $PMU/leases .
	check_eq leases "$(cat leases)" '0 1 1'
}

test_counters_that_never_count_are_named() {
	check_fails frozen insmod "$MODULE"
	check test ! -e $PMU
	dmesg | tail -n 3 >log
	check_grep 'custom_pmu: .*never count' log
	check load
}

run_tests "$@"
