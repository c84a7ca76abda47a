#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 cpus=2
# guest-all: amd64 cpus=2
# guest-all: cpus=2 no-module
# cpmu stat on processes, threads, CPUs and cgroups.
# shellcheck disable=SC2016 # jq and inner shells expand their own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# The loop has 32 million instructions, and the programs around it a few.
WORK='loop straight 1000000'
IS_WORK='(. > 32e6 and . < 35e6)'
CPU1=/sys/devices/system/cpu/cpu1/online

# watch_held ARGUMENT...: let the process $held go once cpmu counts.
watch_held() {
	cpmu stat --json -o json -e instructions:u "$@" &
	wait_until is_counting $!
	echo >gate
	check wait $!
}

hold() {
	mkfifo gate
	sh -c "$1"' read -r go <gate; '"$WORK; :" &
	held=$!
}

test_process_until_its_death() {
	hold ''
	watch_held -p "$held"
	check_json ".events[0] | .status == \"exact\" and (.count | $IS_WORK)"
}

test_no_inherit_leaves_out_children() {
	hold ''
	watch_held -i -t "$held"
	check_json '.events[0].count | . > 0 and . < 1e6'
}

test_threads_are_told_apart() {
	hold 'printf "a,\"b\033" >/proc/$$/comm;'
	wait_until grep -q '^a,' "/proc/$held/comm"
	sleep 1000 &
	at_end "kill $!"
	watch_held --per-thread -t "$held,$!" \
		sh -c "while grep -qs ') [^Z] ' /proc/$held/stat; do sleep 0.1; done"
	check_json ".events | length == 2 and .[0].thread == $held and
		.[0].comm == \"a,\\\"b\\u001b\" and (.[0].count | $IS_WORK) and
		.[1].count < 1e6"
}

# Sets $worker to the child of $1, and succeeds once it has three more threads.
has_threads() {
	worker=$(grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d / -f 3)
	grep -qs '^Threads:.4$' "/proc/$worker/status"
}

test_every_thread_of_a_process() {
	family 1 3 1000000000000 >/dev/null &
	wait_until has_threads $!
	cpmu_stat --per-thread -p "$worker" -e instructions:u sleep 0.3
	kill $! "$worker"
	check_json '.events | length == 4 and
		(map(select(.count > 0)) | length == 3)'
}

test_cpus() {
	# shellcheck disable=SC2086 # a command and its arguments
	{
		cpmu_stat -a -A -e instructions:u taskset 2 $WORK
		check_json "[.events[].cpu] == [0, 1] and
			.events[0].count < 3e6 and (.events[1].count | $IS_WORK)"
		cpmu_stat -C 0 -e instructions:u taskset 2 $WORK
		check_json '.events | length == 1 and .[0].count < 3e6'
	}
	check_refused 'there is no CPU 2' -C 0-2
	check_refused 'there is no process 99999' -p 99999
}

test_whole_system_until_interrupted() {
	cpmu stat --json -o json -e instructions:u &
	wait_until is_counting $!
	$WORK
	kill -INT $!
	check wait $!
	check_json '.events[0].count > 32e6'
}

test_cpu_goes_offline_meanwhile() {
	at_end "echo 1 >$CPU1"
	cpmu_stat -C 1 -e '{instructions:u,branches:u},instructions:u' \
		sh -c "taskset 2 $WORK; echo 0 >$CPU1"
	check_json 'all(.events[]; .status == "exact")'
	check_json "(.events[0].count | $IS_WORK) and .events[1].count > 1e6"
	check_refused 'CPU 1 is offline' -C 1
}

# come_and_work 'COMMAND' ARGUMENT...: run that, bring CPU 1 online, and work there
# once the thread of cpmu that hears of it has opened events and sleeps again.
come_and_work() {
	cat >script <<-EOF
		$1
		sleeps() { cat /proc/\$PPID/task/*/wchan | grep -q poll; }
		echo 1 >$CPU1
		for _ in \$(seq 100); do sleeps && break; sleep 0.02; done
		taskset 2 $WORK
	EOF
	shift
	cpmu_stat -e instructions:u "$@" sh script
}

CAME='(.reason // "" | test("^incomplete: a CPU came online"))'

test_cpu_returns_meanwhile() {
	at_end "echo 1 >$CPU1"
	come_and_work "echo 0 >$CPU1" -a -I 50
	jq -s '{ events: map(.events[0]) }' json >all
	mv all json
	check_json "(.events | map(.count) | add) > 32e6 and any(.events[]; $CAME)"
}

test_cpu_comes_meanwhile() {
	at_end "echo 1 >$CPU1"
	echo 0 >$CPU1
	come_and_work '' -a -A
	check_json ".events[0].status == \"exact\" and
		(.events[1] | .cpu == 1 and .count > 32e6 and $CAME)"
}

test_cgroups() {
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/busy /sys/fs/cgroup/idle
	at_end 'rmdir /sys/fs/cgroup/busy /sys/fs/cgroup/idle'
	cpmu_stat -a -e "$(copies 3 instructions:u)" -G 'busy, idle,' sh -c \
		"$WORK; echo \$\$ >/sys/fs/cgroup/busy/cgroup.procs; exec $WORK"
	check_json ".events | map(.cgroup) == [\"busy\", \"idle\", null] and
		(.[0].count | $IS_WORK) and .[1].status == \"not counted\" and
		.[2].count > 64e6"
	check_refused 'cannot open the cgroup .*/none' -e cycles -G none
	check_refused 'same cgroup' -e '{cycles,branches}' -G busy,idle
}

test_each_cgroup_has_its_metrics() {
	mkdir /sys/fs/cgroup/job-a /sys/fs/cgroup/job-b
	at_end 'rmdir /sys/fs/cgroup/job-a /sys/fs/cgroup/job-b'
	cpmu_stat --for-each-cgroup '^job-.$,job-a' -M 'twice:u=2*instructions' sh -c \
		"echo \$\$ >/sys/fs/cgroup/job-b/cgroup.procs; exec $WORK"
	check_json ".metrics | map(.cgroup) == [\"job-a\", \"job-b\"] and
		.[0].value == null and (.[1].value / 2 | $IS_WORK)"
	check_refused 'no cgroup matches' --for-each-cgroup '^none'
}

test_cores_and_sockets_are_perfs() {
	for place in core socket; do
		perf_stat -a --per-$place -e cs true
		# shellcheck disable=SC2086 # a command
		cpmu_stat -a --per-$place -e instructions:u taskset 2 $WORK
		check_eq "the ${place}s" "$(jq -r '.events[] | "\(.place);\(.cpus)"' json)" \
			"$(grep ^S stat | cut -d ';' -f 1,2)"
		check_json ".events[-1].count | $IS_WORK"
	done
}

run_tests "$@"
