#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How cpmu stat runs a command and writes its report. The times need no PMU.
# shellcheck disable=SC2016 # inner shells expand their own

PATH=$PWD/tests/guest/lib:$PATH
# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

timed() {
	cpmu stat -e duration_time "$@"
}

# Leaves its number in the file "pid", and runs until it is ended.
SLEEPER=(sh -c 'echo $$ >pid; exec sleep 100')

# The same, as the child of a script
NESTED_SLEEPER=(sh -c '"$@"; :' sh "${SLEEPER[@]}")

check_gone() {
	check_fails kill -0 "$(cat pid)"
}

# An orphan stays a zombie until init gets round to it.
has_ended() {
	! grep -qs ') [^Z] ' "/proc/$(cat pid)/stat"
}

# value_of NAME: in the CSV file "csv"
value_of() {
	awk -F , -v name="$1" '$3 == name { sum += $1 } END { printf "%.0f", sum }' csv
}

test_file_is_kept_until_there_is_a_report() {
	seq 1000 >old
	check_status 127 timed -o old no-such-program
	check_eq "the older report" "$(cat old)" "$(seq 1000)"
	check_status 127 timed -o new no-such-program
	check test ! -e new
	timed -x , -o old true
	check_eq lines "$(wc -l <old)" 2
}

test_where_the_report_goes() {
	timed -x , -o - true >csv
	check test ! -e ./-
	timed -x , -o csv --append true
	timed -x , --log-fd 5 --append true 5>>csv
	check_eq rows "$(cut -d , -f 3 csv | xargs)" \
		'name duration_time duration_time duration_time'
}

test_metric_without_inputs_spares_the_events() {
	timed -M x=1+1 -x , -o csv true
	check_eq x "$(value_of x)" 2
	check_status 125 cpmu stat -M x=1+1 true
	check_grep "nothing to count for 'x'" output
}

test_hangup_gives_the_report() {
	env --default-signal=HUP cpmu stat -e duration_time -o table "${SLEEPER[@]}" &
	wait_until test -s pid
	kill -HUP $!
	check_status 129 wait $!
	check_grep 'duration_time +exact' table
	check_gone
}

test_nohup_still_works() {
	check_status 0 nohup cpmu stat -e duration_time sh -c 'kill -HUP $PPID; sleep 0.05'
}

test_closed_pipe_ends_the_command() {
	timed -I 10 -x , -o - "${SLEEPER[@]}" 2>errors | wait_until test -s pid
	check_eq status "${PIPESTATUS[0]}" 141
	check_eq errors "$(cat errors)" ''
	check_gone
}

test_a_scripts_children_are_ended_too() {
	timed -I 10 -x , -o - "${NESTED_SLEEPER[@]}" | wait_until test -s pid
	check has_ended
	rm pid
	env --default-signal=HUP cpmu stat -e duration_time -o table "${NESTED_SLEEPER[@]}" &
	wait_until test -s pid
	kill -HUP $!
	wait_until has_ended
}

test_full_disk_ends_even_a_stubborn_command() {
	mkfifo ctl
	check_status 125 timed -I 100000 --control fifo:ctl -o /dev/full \
		sh -c 'trap "" TERM; echo $$ >pid; echo disable >ctl; exec sleep 100'
	check_grep 'cannot write /dev/full: No space' output
	check_gone
}

test_timeout() {
	check_status 0 timed --timeout 30 -r 2 -x , -o csv sleep 100
	check_range duration "$(value_of duration_time)" 30000000 50000000000
	check_status 7 timed --timeout 100000 sh -c 'exit 7'
	check_status 143 timed --timeout 100000 sh -c 'kill $$'
}

test_command_outlives_the_intervals() {
	check_status 7 timed -I 1 --interval-count 3 -x , -o csv \
		sh -c 'until [ "$(wc -l <csv)" -ge 4 ]; do :; done; sleep 0.02; exit 7'
	check_eq lines "$(wc -l <csv)" 4
}

test_pre_and_post() {
	local hooks=(--pre 'echo pre >>log' --post 'echo post >>log')

	check_status 0 timed -r 2 "${hooks[@]}" sh -c 'echo run >>log'
	check_status 1 timed "${hooks[@]}" false
	check_refused 'unknown event' -e no-such-event "${hooks[@]}"
	check_eq order "$(xargs <log)" 'pre run post pre run post pre'

	check_status 3 timed --pre 'exit 3' touch ran
	check_eq output "$(cat output)" 'cpmu: --pre failed with status 3: exit 3'
	check test ! -e ran
	check_status 1 timed -r 9 --passes --pre 'echo >>runs; [ $(wc -l <runs) -lt 3 ]' true
	check_grep 'the median of 2 runs' output
}

test_control_speaks_perfs_protocol() {
	mkfifo ctl ack
	exec 5<>ctl 6<>ack
	check_status 0 timed -v -D -1 --control fd:5,6 sh -c '
		printf "nonsense\nping\nenable cs\n Enable\r\n" >&5; head -c 15 <&6 >acks
		printf disable >&5; head -c 5 <&6 >>acks'
	check cmp acks <(printf 'ack\n\0%.0s' 1 2 3 4)
	check_eq messages "$(grep -Eo "ignored '.*|events .*abled" output | paste -sd ';')" \
		"ignored 'nonsense';ignored 'enable cs';events enabled;events disabled"
	check_status 123 timed --strict -D -1 --control fd:0 true </dev/null
	check_grep 'not counted +duration_time +the events were disabled' output
	check_status 0 timed -D 100000 true
	check_grep 'ended before the delay' output
}

test_times_and_memory_are_the_commands() {
	local work=(dd if=/dev/zero of=/dev/null bs=40M count=2 status=none)

	cpmu stat -e user_time,System_Time -o table "${work[@]}"
	check_grep '^  4[0-9]\.[0-9] MiB peak memory$' table
	check_grep '^  (0\.[0-9]+|1\.00) CPUs used$' table
	# The events are in milliseconds, and the ending in seconds.
	check awk '$3 ~ /_[Tt]ime$/ { ms[++events] = $1 }
		/seconds (user|system)/ { bad += (ms[++lines] - 1000 * $1) ^ 2 > 0.0001 }
		END { exit bad || lines != 2 || ms[1] + ms[2] == 0 }' table
	timed -o table true
	check_grep ' MiB peak memory, or less$' table
	timed -C 0 -o table true || skip 'may not watch a CPU'
	check_fails grep peak table
}

test_long_list_of_cpus_is_answered() {
	check_status 125 timeout 20 cpmu stat -C 0-65535 -e duration_time true
}

run_tests "$@"
