#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Usage: intervals.sh [PROGRAM]...
# On a Neoverse N2 with bursts=on and with 23 counters, of which the pinned inputs
# of the METRICS take 16. Their copies rotate on 2, 4 or 6 of the rest. It prints
#
#   PROGRAM MS COUNTERS METRIC TRUTH VALUE [LOW HIGH]
# shellcheck shell=dash
set -eu

# shellcheck source=tests/bench/accuracy/programs.sh
. ./programs.sh
# shellcheck source=tests/guest/lib/pipelines.sh
. ./pipelines.sh

METRICS=topdown,ipc,branch-miss-rate,branch-mpki,cache-miss-rate,l1d-mpki,l1i-mpki
METRICS=$METRICS,dtlb-mpki,frontend-stalls,backend-stalls
PARAMETERS=/sys/module/custom_pmu/parameters
LEASES=/sys/bus/event_source/devices/custom_pmu/leases

measure_server() {
	until [ "$(cut -d ' ' -f 2 $LEASES)" = 0 ]; do sleep 0.1; done
	# The pinned cycles have a counter of their own, so the others need one more.
	echo $((17 + counters)) >$PARAMETERS/max_counters
	echo $run >$PARAMETERS/seed
	# shellcheck disable=SC2086 # several arguments
	with-rates $N2_BURSTS -- metric-score $METRICS "$@" >scores ||
		{ cat scores && exit 1; }
	sed "s/^/$program $ms $counters /" scores
}

measure() {
	measure_server 0 "$@"
}

# Each of memcached's threads takes over a hundred descriptors.
ulimit -n 4096

run=0
prepare_programs
# shellcheck disable=SC2086 # several words
[ $# != 0 ] || set -- $PROGRAMS
for program; do
	# It takes 225 ms to start.
	[ "$program" != jq ] || continue
	for ms in 15 30 80; do
		run=$((run + 1))
		counters=$((2 + run % 3 * 2))
		"run_$program" "$ms"
	done
	run=$((run + 1))
done
stop_servers
