#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# cpmu stat counts all of a target for all of the time, or says that it did not.
# shellcheck shell=dash
# shellcheck disable=SC2016 # inner shells expand their own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# CSV, as jq takes longer to start than these cases to run.
STAT='cpmu stat -x; -o csv'
WORK='loop straight 10000'

# check_rows PATTERN: the file "csv" has rows, and each of them matches.
check_rows() {
	awk -v pattern="$1" 'NR > 1 && $0 !~ pattern { bad = 1 }
		END { exit bad || NR < 2 }' csv || fail "not all '$1' in $(cat csv)"
	check true
}

check_marked() {
	check_rows ";estimated;.*incomplete: .*$1"
}

make_setuid_loop() {
	tweak $SYSCTL/perf_event_paranoid 2
	cp "$(command -v loop)" setuid
	chmod 4755 setuid
	chmod 777 .
}

user_stat() {
	# shellcheck disable=SC2086 # a command and its arguments
	check as-user $STAT "$@"
}

# A leader leaves a CPU in three ways: alone, carrying, or with enabled siblings.
test_an_exec_of_a_setuid_program() {
	need_module
	make_setuid_loop
	for events in instructions,page-faults instructions:D '{instructions,task-clock}'; do
		user_stat -e "$events" ./setuid straight 10000
		check_marked setuid
		user_stat -e "$events" sh -c './setuid straight 10000; :'
		check_marked setuid
	done
	# After a first switch, a leader with no siblings takes a shorter path.
	user_stat -i -e instructions:D sh -c '/bin/true; exec ./setuid straight 10000'
	check_marked setuid
}

test_other_execs_drop_nothing() {
	make_setuid_loop
	user_stat -e instructions,instructions:D sh -c "$WORK; :"
	check_rows ';exact;'
	$STAT -e instructions ./setuid straight 10000
	check_rows ';exact;'
}

test_software_events_miss_the_cpu_time() {
	make_setuid_loop
	user_stat -e task-clock ./setuid straight 4000000
	check_marked 'CPU time'
	user_stat -e task-clock loop straight 4000000
	check_rows ';exact;'
}

test_pinned_events_that_lose_their_counters_before_an_exit() {
	local rival="cpmu stat -o /dev/null -a -e '{branches,branches}:D' true"

	set_parameter max_counters 2
	for events in instructions:D,branches:D '{instructions,branches}:D'; do
		$STAT -e "$events" sh -c "$WORK; $rival; $WORK; :"
		check_marked 'lost its counter'
	done
}

# breed ARGUMENT...: sets $breeder, whose further lines are on descriptor 4.
breed() {
	mkfifo lines
	breeder "$@" >lines &
	breeder=$!
	at_end "kill $breeder"
	exec 4<lines
	read -r _ <&4
}

# No worker is missed, and none is counted twice.
test_threads_that_are_born_during_the_attach() {
	breed workers 100
	$STAT -p "$breeder" -e instructions:u,instructions:uD,task-clock \
		sh -c "kill -USR1 $breeder; head -n 1 <&4 >workers"
	[ -e "$PMU" ] || {
		check_marked 'born faster'
		return
	}
	check_rows ';exact;'
	check_eq 'the workers in both counts' \
		"$(awk -F ';' '/instructions/ { print int($1 / 320000) }' csv | uniq)" \
		"$(cat workers)"
}

test_threads_that_come_and_go_quickly() {
	need_module
	breed churn
	for _ in 1 2; do
		$STAT -p "$breeder" -e "$(copies 12 instructions),task-clock" \
			sleep 0.002
		check_fails grep incomplete csv
		check_grep 'task-clock.*;exact;' csv
	done
}

test_threads_that_end_before_they_can_be_attached() {
	breed relay
	$STAT -p "$breeder" -e instructions:u sleep 0.2
	check_rows 'CPU time|born faster'
}

test_a_proc_of_another_pid_namespace_is_refused() {
	check_status 125 unshare -pf cpmu stat -p 1 true
	check_grep 'not that of our PID namespace' output
	check unshare -pf --mount-proc cpmu stat -o /dev/null -e instructions -p 1 true
}

test_a_pid_namespace_hides_the_systems_threads() {
	# shellcheck disable=SC2086 # a command and its arguments
	unshare -pf --mount-proc $STAT -e instructions -a --per-thread true
	check_marked 'PID namespace'
	$STAT -e instructions -a --per-thread true
	check_rows ';exact;'
}

run_tests "$@"
