#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# In the guest: a line for each run, of the program's name, its period in
# microseconds, the groups, the reader, the interval, and what "score" printed.
set -eu

TEN=1111111111
PERIODS='500 793 1258 1996 3166 5022 7966 12636 20045 31797 50437 80000'
FEWER_PERIODS='500 1380 3807 10506 28992 80000'
DEVICES=/sys/bus/event_source/devices
MUX=$DEVICES/cpu/perf_event_mux_interval_ms
[ "$ARCH" = amd64 ] || MUX=$(echo $DEVICES/armv8*/perf_event_mux_interval_ms)
DEFAULT_MUX=$(cat "$MUX")
seed=0

# once NAME PERIOD GROUPS READER INTERVAL COMMAND...
once() {
	label="$1 $2 $3 $4 $5" groups=$3 reader=$4 interval=$5
	shift 5
	[ "$reader" != stock-1ms ] || echo 1 >"$MUX"
	echo $((seed += 1)) >/sys/module/custom_pmu/parameters/seed
	result=$(score "${reader%-1ms}" "$groups" "$interval" "$@")
	echo "$DEFAULT_MUX" >"$MUX"
	echo "$label $result"
}

# run NAME PERIOD GROUPS READER INTERVAL
run() {
	case $1 in
	gzip) once "$@" gzip -c text ;;
	sort) once "$@" sort text text text ;;
	shell)
		# shellcheck disable=SC2016 # for the measured shell
		once "$@" sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'
		;;
	short) once "$@" rhythm fixed "$2" 400 ;;
	long) once "$@" rhythm fixed "$2" 10500 ;;
	*) once "$@" rhythm "$1" "$2" 400 "$seed" ;;
	esac
}

# compare NAME PERIOD GROUPS INTERVAL RUNS: the kernel's rotation repeats itself.
compare() {
	for _ in $(seq "$5"); do
		run "$1" "$2" "$3" cpmu "$4"
	done
	run "$1" "$2" "$3" stock "$4"
	run "$1" "$2" "$3" stock-1ms "$4"
}

# program NAME PERIOD RUNS
program() {
	compare "$1" "$2" $TEN 0 "$3"
	compare "$1" "$2" 4321 0 1
	run "$1" "$2" $TEN cpmu 10
	run "$1" "$2" $TEN stock 10
}

overhead() {
	run "$1" 8000 11111 perf 0
	for who in perf cpmu stock stock-1ms; do
		run "$1" 8000 $TEN "$who" 0
	done
}

for period in $PERIODS; do
	program fixed "$period" 5
done
for period in $FEWER_PERIODS; do
	program uniform "$period" 4
	program exponential "$period" 4
done
overhead short
overhead long
program bursts 4000 3
program bursts 40000 3
program naps 5 1
program spawns 50 1
awk 'BEGIN { for (i = 0; i < 90000; i++) print int(rand() * 1e9), "line", i }' >text
for name in gzip sort shell; do
	program "$name" 0 1
done
