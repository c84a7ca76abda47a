#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu stat --function, with threads that run at once and move between CPUs.
# guest: cpus=2
# guest-all: cpus=2 no-module
. guest.sh
. function.sh

test_four_threads_and_migration() {
	measure --per-thread --function work --function wander -- \
		calls threads wander
	check_eq 'calls and units of each thread' \
		"$(field work '"\(.calls):\(.count / 20000 | round)"' | xargs)" \
		'50:50 50:50 50:50 50:50'
	check_eq threads "$(field work .thread | sort -u | wc -l)" 4
	check_function wander 50 50
}

# Its file is replaced meanwhile, as by an upgrade.
test_a_running_process() {
	cp "$(command -v calls)" service
	./service waiting >ready &
	local service=$!

	wait_until [ -s ready ]
	rm service
	measure --function work -I 200 -p $service &
	wait_until [ -s report ]
	kill -USR1 $service
	wait $!
	check_eq calls "$(jq -s '[.[].events[0].calls] | add' report)" 200
	check_near instructions \
		"$(jq -s '[.[].events[0].count] | add' report)" 4000000 40000
}

test_a_cpu_without_counters() {
	set_parameter lease_cpus 0
	measure --function work -- calls halves
	check_eq status "$(field work '"\(.status): \(.reason)"')" \
		'estimated: 10 of 40 calls ran on a CPU without counters'
	check_near 'the measured calls' "$(field work .raw)" 600000 6000
	check_near 'all calls' "$(field work .count)" 800000 8000
}

run_tests "$@"
