#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu stat --function on a kernel that can preempt a probe's BPF program.
# guest: 7.3 icount
. guest.sh
. function.sh

test_a_probe_that_preempts_a_probe() {
	measure --function work -- calls interrupted
	check_function work 2000 2000
	check_eq 'calls that never returned' "$(field work .unreturned)" 0
}

run_tests "$@"
