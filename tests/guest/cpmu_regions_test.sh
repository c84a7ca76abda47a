#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# cpmu stat --regions
# shellcheck disable=SC2016 # jq and sh expand these

. cpmu.sh

NESTED='+outer 200000 +inner 400000 -inner -outer'

# check_rows REGION PART FILTER: it is true of each total's row, and there is one.
check_rows() {
	check_json "[.events[] | select(.region == \"$1\" and .part == \"$2\" and
		.thread == null)] | length > 0 and all($3)"
}

allow_user_reads() {
	! on_arm || tweak $SYSCTL/perf_user_access 1
}

test_the_default_is_read_in_user_mode() {
	allow_user_reads
	# shellcheck disable=SC2086
	cpmu stat --regions -o table -- marked $NESTED
	check_grep 'outer +1 +calls' table
	check_grep 'outer \(exclusive\) +[0-9.]+ +ipc +exact' table
	check_grep 'Reads: user mode$' table
	check_fails grep 'inner (exclusive)' table
}

test_counts_and_metrics_in_json_and_csv() {
	# shellcheck disable=SC2086
	cpmu_stat --regions -e instructions:u -M 'half=instructions:u/2' -- marked $NESTED
	check_rows outer inclusive '.status == "exact" and (.count | near(12e5; 0.005))'
	check_rows outer exclusive '.calls == 1 and (.count | near(4e5; 0.005))'
	check_json '.metrics[] | select(.region == "inner" and .part == "inclusive").value |
		near(4e5; 0.005)'
	cpmu stat --regions -e instructions:u -x, -o csv -- marked +=a,b 1 -=a,b -c
	check_grep ',note,region,part,unended,unmatched,reads$' csv
	check_grep ",\"'=a,b\",inclusive,0,0," csv
	check_grep ',no call has ended,.*,c,exclusive,0,1,' csv
}

test_children_and_threads_add_up() {
	cpmu_stat --regions --per-thread -e instructions:u -- \
		sh -c 'marked +all fork -all thread +work 200000 -work; marked +work 200000 -work'
	check_rows work inclusive '.calls == 5 and (.count | near(2e6; 0.005))'
	check_rows all inclusive '.calls == 1 and .unmatched == 0'
	check_json '[.events[] | select(.region == "work").thread // empty] | unique | length == 5'
}

# Two sets of four would not fit on the counters.
test_a_library_shares_the_programs_profile() {
	cpmu_stat --regions -e "$(copies 4 instructions:u)" -- \
		marked +program 100000 open +library 200000 -library close 100000 -program
	check_rows library inclusive '.status == "exact" and (.count | near(4e5; 0.005))'
	check_rows program exclusive '.status == "exact" and (.count | near(4e5; 0.02))'
}

test_a_killed_command_keeps_its_report() {
	check_status 137 cpmu stat --regions -e instructions:u -jo json -- \
		marked +outer +inner 200000 -inner kill
	check_rows inner inclusive '.count | near(4e5; 0.005)'
	check_rows outer inclusive '.unended == 1 and .status == "not counted"'
}

test_passes_are_exact_and_may_differ_in_regions() {
	cpmu_stat --regions --passes -e "$(copies 8 instructions:u)" -- sh -c '
		marked +both 200000 -both
		if [ -e ran ]; then marked +late 1 -late; else marked +early 1 -early; fi
		: >ran'
	check_json '.passes.each | length > 1'
	check_rows both inclusive '.status == "exact" and (.count | near(4e5; 0.005))'
	check_rows late inclusive '(.reason == "the region was not entered in its pass") == (.pass == 1)'
	check_rows early inclusive '(.status == "exact") == (.pass == 1)'
}

# The kernel moves its events on by one at each tick, so a round takes 32 ms.
test_too_many_events_are_estimated_and_say_so() {
	cpmu_stat --regions -e "$(copies 8 instructions:u)" -- marked +long 20000000 -long
	check_rows long inclusive '.status == "estimated" and (.count | near(4e7; 0.1)) and
		(.note | test("--passes"))'
}

test_a_command_without_regions_is_named_so() {
	check_status 123 cpmu stat --regions --strict -- true
	check_grep 'Warning: the command opened no profile' output
	cpmu_stat --regions --passes -- marked
	check_json '.events == [] and .warnings == ["the command entered no region"]'
}

test_other_targets_and_times_are_refused() {
	check_refused 'takes a command' --regions -a
	check_refused 'reports once' --regions -r 2
	check_refused 'unknown event' --regions -e nonsense
}

run_tests "$@"
