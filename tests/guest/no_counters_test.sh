#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 cpu=neoverse-n1,pmu=off
# guest: amd64 cpu=qemu64
# guest-all: amd64 cpu=Skylake-Server|EPYC,pmu=off
# module: none
# Machines on which the module must refuse to load, and say why.
# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

test_the_module_refuses_to_load() {
	check_fails insmod "$MODULE"
	check_grep 'No such device' output
	check test ! -e $PMU
	dmesg >log
	if on_arm; then
		check_grep 'custom_pmu: .*PMUv3' log
	else
		check_grep 'custom_pmu: .*(Family 17h|no counters)' log
	fi
}

test_cpmu_counts_what_it_can() {
	cpmu_stat -e page-faults,cycles true
	# An AMD that is too old for the module, but not for the kernel
	if [ "$CPU" = qemu64 ]; then
		check_json '.pmu == "cpu" and all(.events[]; .status == "exact" and .count > 0)'
		return
	fi
	check_json '.pmu == "software" and (.events[0] | .status == "exact" and .count > 0) and
		(.events[1] | .status == "not supported" and (.reason | test("no hardware")))'
}

run_tests "$@"
