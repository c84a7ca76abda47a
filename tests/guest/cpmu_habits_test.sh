#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# The options that cpmu stat has from perf stat, and what they do to the counts.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq and inner shells expand their own
# shellcheck disable=SC2086 # $WORK is a command

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# The loop has 3.2 million instructions, and starting it a few hundred thousand.
WORK='loop straight 100000'
IS_WORK='(. > 3.2e6 and . < 4e6)'

test_control_counts_what_perf_counts() {
	set -- -e instructions:u -D -1 --control fifo:ctl,ack sh -c "$WORK
		echo enable >ctl; read -r _ <ack; $WORK
		echo disable >ctl; read -r _ <ack; $WORK"

	mkfifo ctl ack
	perf_stat "$@" 2>/dev/null
	cpmu_stat -e duration_time "$@"
	check_json ".events[0].count == .elapsed_ns and (.events[1] | .status == \"exact\" and
		(.count | $IS_WORK and near($(stat_count 1); 0.01)))"
}

test_rotation_goes_on_after_a_pause() {
	need_module
	mkfifo ctl ack
	cpmu_stat -e "instructions:uD,$(copies 9 instructions:u)" --control fifo:ctl,ack \
		sh -c "loop straight 500000; echo disable >ctl; read -r _ <ack
			loop straight 500000; echo enable >ctl; read -r _ <ack
			loop straight 500000"
	check_json '.events[0].count as $truth | ($truth | near(32.5e6; 0.03)) and
		all(.events[1:][]; .ci95 != null and (.count | near($truth; 0.2)))'
}

test_delay_and_timeout_cut_a_window() {
	cpmu_stat -e instructions:u -D 20 --timeout 30 loop straight 100000000
	# An instruction takes a nanosecond.
	check_json '(.elapsed_ns | near(30e6; 0.05)) and
		(.events[0] | .status == "exact" and (.count | near(30e6; 0.05)))'
}

test_hooks_are_not_counted() {
	cpmu_stat -a -e instructions:u --pre "$WORK" --post "$WORK" $WORK
	check_json ".events[0].count | $IS_WORK"
}

test_modes_add_up() {
	cpmu_stat -e instructions:u,instructions:k $WORK
	mv json apart
	cpmu_stat --all-user -e instructions $WORK
	check_json ".mode == \"user\" and
		(.events[0].count | near($(jq .events[0].count apart); 0.01))"
	cpmu_stat --all-kernel --passes -e instructions $WORK
	check_json ".events[0].count | near($(jq .events[1].count apart); 0.2)"
	check_refused "'cycles:k' names a mode" --all-user -e cycles:k
}

test_detail_has_perfs_events() {
	cpmu_stat -dd -e cs true
	check_json '([.events[].name] | sort) == (["cs"] + (["L1-dcache", "LLC", "L1-icache",
			"dTLB", "iTLB"] | map(. + ("-loads", "-load-misses"))) | sort) and
		(.metrics | length == 5 and .[0].name == "l1d-miss-rate" and .[0].unit == "%")'
}

test_one_thread_uses_one_cpu() {
	cpmu_stat -e task-clock,user_time,system_time true
	check_json '.elapsed_ns as $all | .events | map(.count) as [$clock, $user, $system] |
		$user + $system | . >= $clock and . <= $all * 1.02'
}

test_metric_only() {
	cpmu stat --metric-only -M ipc:u,cpi:u=1/ipc -I 5 --interval-count 2 -o table \
		loop straight 500000
	check_eq table "$(tail -n +4 table | awk '{ print $(NF - 1), $NF }' | xargs)" \
		'ipc:u cpi:u 1.00 1.00 1.00 1.00'
}

run_tests "$@"
