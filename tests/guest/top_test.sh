#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu top, on one CPU. programs/tasks.c has the workloads.
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
. cpmu.sh
. top.sh

test_processes_share_the_work_three_to_one() {
	start_top -e instructions:u
	tasks share
	tasks threads
	stop_top
	check_near heavy "$(sum_rows '.name == "heavy"')" 30000000 300000
	check_near light "$(sum_rows '.name == "light"')" 10000000 100000
	check_eq 'rows of threads' "$(sum_rows '.name == "first"')" null
	check_range 'their process' "$(sum_rows '.name == "tasks"')" \
		6000000 8000000
	check_totals
}

test_rows_add_up_to_the_system_wide_count() {
	check_system_wide_sum ''
}

test_by_thread() {
	start_top -e instructions:u --group ' Thread'
	tasks threads
	tasks named "$(printf '\033[2J"\n\377')"
	stop_top
	check_near first "$(sum_rows '.name == "first" and .tid != .pid')" \
		2000000 20000
	check_near second "$(sum_rows '.name == "second"')" 4000000 40000
	check_range 'the odd name' \
		"$(sum_rows '.name == "\u001b[2J\"\n\\xff"')" 1000000 2000000
}

test_by_cgroup() {
	local group=/sys/fs/cgroup/outer/inner

	mkdir -p $group
	at_end "rmdir $group ${group%/*}"
	start_top -e instructions:u --group cgroup
	sh -c "echo 0 >$group/cgroup.procs; exec tasks share"
	stop_top
	check_range 'the cgroup' "$(sum_rows '.name == "/outer/inner"')" \
		40000000 42000000
	check_totals
}

test_a_full_table_is_reported() {
	start_top -e instructions:u --table-size 8
	tasks swarm 100
	stop_top
	check_grep '"table_full": true' reports
	check_range 'what overflowed' "$(sum_rows '.kind == "overflow"')" \
		200000 5000000
	check_totals
}

test_batch() {
	(
		sleep 0.01
		while :; do
			tasks named "$(printf 'a\033[2Jb')"
			tasks swarm 20
			sleep 0.05
		done
	) &
	at_end "kill $!"
	check cpmu top -n 2 -I 100 --sort name --reverse >text
	check_eq reports "$(grep -c '^# .* processes ran in 0.1' text)" 2
	check_grep '^ *PID +%CPU +cycles +instructions .*IPC +NAME$' text
	check_grep '^ *- +(99|100)\.[0-9] .* \[total\]$' text
	check_grep ' a\\x1b\[2Jb$' text
	awk '/^$/ { exit } !/^#/ && ++line > 2 { print $NF }' text >names
	check env LC_ALL=C sort -cr names

	check cpmu top --batch -n 1 -I 100 --table-size 2 >text
	check_grep '^# The table of 2 threads is full' text
	check_grep '\[table full\]$' text
}

test_refusals() {
	check_fails cpmu top -g user
	check_grep 'process, thread or cgroup' output
	check_fails cpmu top -I 0
	check_grep 'from 1 to' output
	check_fails cpmu top -n 1 -e instructions --sort ipc
	check_grep "no column 'ipc'.*PID,NAME,%CPU,instructions" output
	check_fails as-user cpmu top -n 1
	check_grep 'needs root' output

	leave_counters 1
	check_fails cpmu top -n 1 -e instructions:u,instructions:k
	check_grep 'only 1 of these 2 fit' output

	mount -t tmpfs none /sys/kernel/btf
	at_end 'umount /sys/kernel/btf'
	check_fails cpmu top -n 1
	check_grep CONFIG_DEBUG_INFO_BTF output
}

run_tests "$@"
