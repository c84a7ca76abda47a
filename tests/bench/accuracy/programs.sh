#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# In the guest: a line for each run, of the program's name, its period in
# microseconds, the groups, the reader, the interval, and what "score" printed.
set -eu

TEN=1111111111
UNEQUAL='4321 33211'
PERIODS='500 701 984 1380 1935 2714 3807 5340 7490 10506 14736 20670 28992 40665 57036 80000'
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

phases() {
	for period in $PERIODS; do
		compare "$1" "$period" $TEN 0 "$2"
		for unequal in $UNEQUAL; do
			compare "$1" "$period" "$unequal" 0 1
		done
		compare "$1" "$period" $TEN 10 1
	done
}

other() {
	compare "$1" "$2" $TEN 0 "$3"
	compare "$1" "$2" 4321 0 1
	compare "$1" "$2" $TEN 10 1
}

overhead() {
	run "$1" 8000 11111 perf 0
	for who in perf cpmu stock stock-1ms; do
		run "$1" 8000 $TEN "$who" 0
	done
}

awk 'BEGIN { for (i = 0; i < 90000; i++) print int(rand() * 1e9), "line", i }' >text
overhead short
overhead long
phases fixed 6
phases uniform 3
phases exponential 3
other bursts 4000 8
other bursts 40000 8
other naps 5 3
other spawns 50 3
for program in gzip sort shell; do
	other "$program" 0 3
done
