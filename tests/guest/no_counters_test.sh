#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 cpu=neoverse-n1,pmu=off
# guest: amd64 cpu=qemu64
# guest-all: amd64 cpu=Skylake-Server|EPYC,pmu=off
# module: none
# Machines on which the module must refuse to load, and say why.
# shellcheck source=tests/guest/lib/guest.sh
. guest.sh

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

run_tests "$@"
