#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: icount
# timeout: 1800
# Each way of using Debian's perf to sample, with and without rotation.

# shellcheck source=tests/guest/lib/guest.sh
. guest.sh
# shellcheck source=tests/guest/lib/record.sh
. record.sh

# in_each_setting FUNCTION: it gets the option that chooses what is sampled.
in_each_setting() {
	for BESIDE in '' rival; do
		for scope in --inherit --all-cpus; do
			note "$scope ${BESIDE:-alone}"
			"$1" $scope
		done
	done
}

# check_scaled WHAT VALUE WHOLE: rotation leaves half of it.
check_scaled() {
	if [ -n "$BESIDE" ]; then
		check_near "$1" "$2" $(($3 / 2)) $(($3 / 20))
	else
		check_near "$1" "$2" "$3" $(($3 / 50))
	fi
}

with_a_period() {
	record -e $INSTRUCTIONS -c 20000 -g "$1" shares 40
	report --no-children --sort symbol -g folded,0,caller
	check_shares report 4
	check_grep 'main;alternate;heavy$' report
	check_grep 'main;alternate;light$' report
	script -F period,ip,sym -G
	check_scaled "samples in heavy() and light()" \
		"$(grep -Ec '^ *20000 .* (heavy|light)$' script)" 2000
}

test_a_fixed_period_with_call_graphs() {
	hide_kernel_symbols
	in_each_setting with_a_period
}

with_a_frequency() {
	record -e $INSTRUCTIONS -F 10000 -g "$1" shares 100
	report --no-children --sort symbol -g folded,0,caller
	check_shares report 5
	check_grep 'main;alternate;heavy$' report
	script -F time --comms shares
	check_rate 10000
}

test_a_frequency_with_call_graphs() {
	hide_kernel_symbols
	in_each_setting with_a_frequency
}

# sum_of EVENT: the periods of its lines in "script".
sum_of() {
	awk -v event="$1" '$2 ~ event { sum += $1 } END { print sum + 0 }' script
}

with_a_leader() {
	record -e "{$INSTRUCTIONS,$CYCLES}:S" -c 100000 "$1" shares 40
	script -F period,event,ip,sym --symbols heavy,light
	check_scaled "the leader's events" "$(sum_of instructions)" 40000000
	check_near "the member's" "$(sum_of cycles)" "$(sum_of instructions)" 40000
}

test_leader_sampling() {
	hide_kernel_symbols
	in_each_setting with_a_leader
}

test_ten_events_rotate_among_themselves() {
	hide_kernel_symbols
	events=$INSTRUCTIONS
	for i in 1 2 3 4 5 6 7 8 9; do
		events=$events,custom_pmu/instructions,name=copy$i/u
	done
	set_parameter max_counters 2
	record -e "$events" -c 50000 shares 100
	script -F event
	for i in 1 2 3 4 5 6 7 8 9; do
		check_near "samples of copy$i" "$(lines_with copy$i)" 400 40
	done
}

test_threads_keep_their_shares_under_rotation() {
	hide_kernel_symbols
	set_parameter max_counters 1
	record -e $INSTRUCTIONS,custom_pmu/instructions,name=other,period=1000000000/u \
		-c 400000 turns 400 400000
	script -F comm
	check_near "major's samples" "$(lines_with major)" 150 20
	check_near "minor's samples" "$(lines_with minor)" 50 10
}

test_dwarf_call_graphs() {
	hide_kernel_symbols
	record -e $INSTRUCTIONS -c 200000 --call-graph dwarf,2048 shares 10
	script -F ip,sym --no-inline
	check_near "samples under alternate()" "$(lines_with alternate)" 50 2
}

test_the_kernel_is_sampled_with_its_call_graphs() {
	for BESIDE in '' rival; do
		record -e custom_pmu/instructions/k -c 50000 -g \
			dd if=/dev/zero of=/dev/null bs=1 count=10000
		script -F ip,sym
		check_range "samples under vfs_read()" "$(lines_with vfs_read)" 5 1000
	done
}

test_an_ordinary_user_can_record() {
	hide_kernel_symbols
	tweak $SYSCTL/perf_event_paranoid 2
	chmod 755 "$CASE" && chmod 777 .
	BESIDE=as-user
	record -e $INSTRUCTIONS -c 20000 shares 30
	report --force --sort symbol
	check_shares report 3
}

run_tests "$@"
