#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# cpmu stat --passes. Two counters hold the instructions and one other event.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq and inner shells expand their own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

THREE_PASSES=branches:u,branches:u,branches:u

# To 0.1%: the address layout moves a count by a few, and on AMD so do interrupts.
test_every_count_is_exact() {
	cpmu_stat -e branches:u,instructions:u loop branchy 10000
	mv json single
	leave_counters 2
	cpmu_stat --passes -r 2 -e "cs,{branches,branches/name=b/}:u" -M ipc:u \
		loop branchy 10000
	cat single >>json
	check_json 'input.events as [$branches, $instructions] |
		[.events[].name] == ["cs", "branches:u", "b", "instructions:u", "cycles:u"] and
		all(.events[], .metrics[]; .status == "exact" and .spread.runs == 2) and
		all(.events[1, 2]; (.count | near($branches.count; 0.001)) and
			(.note | test("split"))) and
		all(.passes.each[]; .instructions | near($instructions.count; 0.001)) and
		.events[3].pass == .events[4].pass and .metrics[0].note == null and
		.passes.difference < 0.001 and .warnings == []'
}

test_groups_stay_together_where_they_fit() {
	leave_counters 3
	cpmu_stat --passes -e 'branches:u,{branches:k,branches},branches:u' true
	check_json '[.events[].pass] == [2, 1, 1, 2] and all(.events[]; .note == null) and
		.passes.compared_by == "instructions"'
}

test_unlike_and_failing_passes() {
	leave_counters 2
	check_status 3 cpmu stat --passes -e $THREE_PASSES sh -c \
		'[ ! -e done ] || exit 3; : >done; loop straight 10000'
	check_grep '^ +[0-9,]+ +branches:u +exact; pass 3$' output
	check_grep 'passes differ by [0-9]{3,}% in instructions:u' output
	check_grep 'Warning: 2 of 3 passes failed, starting with pass 2' output
	check_grep 'Warning: the passes did different work' output
}

test_each_pass_reads_the_same_file() {
	leave_counters 2
	seq 2 >lines
	{ read -r _ && cpmu_stat --passes -e $THREE_PASSES cat; } <lines >copies
	check_eq 'what they read' "$(xargs <copies)" '2 2 2'
	check_json '.warnings == []'
}

test_a_signal_ends_the_passes() {
	leave_counters 2
	check_status 143 cpmu stat --json -o json --passes -e $THREE_PASSES sh -c \
		'[ ! -e done ] || { kill $PPID; exec sleep 1000; }; : >done'
	check_json '[.events[] | .status, .incomplete, .reason] == ["exact", false, null,
		"estimated", true, "incomplete: its pass was interrupted",
		"not counted", false, "its pass was not run"]'
}

test_one_counter_leaves_no_comparison() {
	leave_counters 1
	cpmu_stat --passes -e cs,branches:u -M ipc:u true
	on_arm || check_json '.metrics[0].note | test("different passes")'
	check_json 'all(.events[]; .status == "exact") and
		(.passes | .difference == null and
			(.reason | test("no counter was left.*(max_counters=1|has 1 free)")))'
}

test_ordinary_user() {
	leave_counters 2
	tweak "$SYSCTL/perf_event_paranoid" 2
	as-user cpmu stat --json --passes -e branches,cs,branches,branches true 2>json
	check_json '.passes.compared_by == "instructions:u" and (.events[:3] | map([.name, .status]) ==
		[["branches:u", "exact"], ["cs", "not counted"], ["branches:u", "exact"]] and
		all(.note | test("paranoid is 2")))'
}

run_tests "$@"
