#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: amd64 cpu=EPYC-Genoa icount
# guest-all: amd64 6.12 cpu=EPYC-Genoa icount no-module
# module: seed=1
# cpmu stat --topdown, and metrics of the user's, on a pipeline of known shares.
# shellcheck disable=SC2016,SC2086 # jq expands its own; rates are several words

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh
# shellcheck source=tests/guest/lib/pipelines.sh
. pipelines.sh

LOOP='loop spin 10000000'

# The shares of ZEN4_STEADY, in the order of the tree
SHARES='[30, 27, 3, 10, 7.5, 2.5, 15, 10, 5, 40, 30, 10, 5]'

steady() {
	with-rates $ZEN4_STEADY -- "$@" || fail "failed: $*"
}

# check_shares STATUS [FACTOR]: of the file "json". Each is within 2%, and bad
# speculation within FACTOR times that.
check_shares() {
	check_json '[.metrics, '"$SHARES"'] | transpose | all(.[1] as $share | .[0] |
		(if .name | test("bad-spec") then '"${2:-1}"' else 1 end) as $factor |
		.status == "'"$1"'" and (.value | near($share; 0.02 * $factor)) and
		(.status == "exact" or .ci95 == null or .ci95[0] <= $share and $share <= .ci95[1]))'
	[ "$1" = exact ] ||
		check_json '(.pmu == "custom_pmu") as $ours | all(.metrics[]; (.ci95 != null) == $ours)'
}

test_table() {
	need_module
	steady cpmu stat --topdown -o table $LOOP
	check_grep '^ +backend-bound +~(39\.9|40\.[01])% +[0-9.]+ to [0-9.]+ +████████' table
	check_grep '^ +Largest: backend-bound, and in it memory$' table
	check_grep '^ +Next: cpmu stat -M l1_dcache,l2_cache$' table
	check_fails grep 'told apart\|ls_not_halted_cyc' table
}

test_the_kernels_rotation_is_named_once() {
	steady cpmu stat --pmu cpu --topdown -o table $LOOP
	check_grep '^ +backend-bound +~(39\.9|40\.[01])% +████████[^ ]* +The back end' table
	check_eq 'the reasons' "$(grep -c 'kernel rotated.*--passes' table)" 1
	check_fails grep 'told apart' table
}

test_on_two_counters() {
	set_parameter max_counters 2
	steady cpmu stat --topdown --json -o json $LOOP
	# Its 10% is 40% less 30%, and its three inputs cannot take turns together.
	check_shares estimated 4
	check_json '[.metrics[] | select(.topdown.largest).name] ==
		["topdown.backend-bound", "topdown.backend-bound.memory"]'
}

test_in_passes() {
	steady cpmu stat --topdown --passes --json -o json loop spin 100000
	check_shares exact
}

test_on_all_cpus_in_intervals() {
	steady cpmu stat --topdown -a -I 15 --json -o reports loop spin 20000000
	sed -n 2p reports >json
	check_shares estimated
}

test_equal_shares_of_a_process_as_csv() {
	loop spin 10000000000 &
	at_end "kill $!"
	# The back end loses 30% too.
	with-rates $ZEN4_STEADY 0x100001ea0=1.8/cycle -- \
		cpmu stat --topdown -p $! -x ';' -o csv sleep 0.03
	check_grep ';topdown.(retiring|backend-bound);.*cannot be told from topdown.(retiring|backend-bound); the largest' csv
}

# The phases move both counts by the same factor. "branches" would not do as the
# divisor, as it counts interrupts too.
test_ratio_within_a_group_is_narrow() {
	need_module
	with-rates 0xc1=3/branch 0xc3=1/branch -- \
		cpmu stat --json -o json -e "$(copies 12 branches)" \
		-M 'three:u=ex_ret_ops/branch-misses' rhythm exponential 2000 60
	check_json '(.events[-1] | (.ci95[1] - .ci95[0]) / .count) as $count |
		.metrics[0] | .ci95[0] <= 3 and 3 <= .ci95[1] and
		(.ci95[1] - .ci95[0]) / 3 < $count / 8'
}

test_events_and_metrics_of_a_directory() {
	mkdir cpu
	echo '[{"EventName": "new.a", "EventCode": "0x1f3", "UMask": "0x2"}]' >cpu/a.json
	echo '[{"MetricName": "m", "MetricExpr": "new.a / instructions",
		"MetricGroup": "Mine", "ScaleUnit": "1e3per_k"}]' >cpu/b.json
	with-rates 0x1000002f3=0.25/instruction -- cpmu stat --json -o json \
		--metrics-file cpu -e new.a:u -M mine:u loop spin 1000000
	check_json '(.events[0] | .name == "new.a:u" and (.count | near(5e5; 0.1))) and
		(.metrics[0] | .unit == "per_k" and (.value | near(250; 0.001)))'
	check_eq listed "$(cpmu list --metrics-file cpu --names file mine | xargs)" 'new.a Mine'
	check_refused 'larger than 4194304 bytes' --metrics-file /dev/zero
}

run_tests "$@"
