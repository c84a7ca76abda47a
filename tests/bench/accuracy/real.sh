#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Usage: real.sh COUNTERS [PROGRAM]...
# In an Arm guest with bursts=on, and with COUNTERS counters beside one for each of
# the EVENTS. Each run pins these, for the truth, and rotates copies of them on the
# rest. It prints a line for each copy:
#
#   PROGRAM MS COUNTERS COPIES TARGET READER EVENT TRUTH COUNT LOW HIGH
set -eu

# shellcheck source=tests/bench/accuracy/programs.sh
. ./programs.sh

# Instructions, branches, mispredictions, loads, L1D, L1I and L2 refills, DTLB and
# ITLB refills, DTLB walks, exceptions, and front-end and back-end stalls
EVENTS='08 21 22 06 03 01 17 05 02 34 09 23 24'
NR_EVENTS=13
TARGETS='task user system task task+system user system+task'

# event_list COUNT FIRST MODIFIERS: from number FIRST on, and round again.
event_list() {
	set -- "$1" "$2" "$3" ''
	for code in $EVENTS $EVENTS $EVENTS $EVENTS; do
		if [ "$2" -gt 0 ]; then
			set -- "$1" $(($2 - 1)) "$3" ''
		elif [ "$1" -gt 0 ]; then
			set -- $(($1 - 1)) 0 "$3" "${4:+$4,}r$code${3:+:$3}"
		fi
	done
	echo "$4"
}

# Both tools' first columns are the count, the unit and the name.
print_estimates() {
	awk -F ';' -v label="$1" -v pinned=$NR_EVENTS '
		!/^[0-9<;]/ { next }
		{ split($3, name, ":") }
		++row <= pinned {
			if ($5 != 100) {
				print "a pinned event was not exact: " $0 >"/dev/stderr"
				exit 1
			}
			truth[name[1]] = $1
			next
		}
		{
			print label, name[1], truth[name[1]], $1 + 0,
				($6 == "estimated" ? $7 " " $8 : "")
		}
		END { if (row <= pinned) exit 1 }' report
}

# count_with READER TARGET_OPTIONS COMMAND...
count_with() {
	reader=$1 options=$2 neighbour='' mode=''
	shift 2
	case $target in
	user) mode=u ;;
	system*) options=-a ;;
	esac
	# The other side rotates ten events. It starts first, and is not judged.
	case $target in
	*+system) neighbour="$reader stat -a" ;;
	*+task) neighbour="$reader stat" ;;
	esac
	[ -z "$neighbour" ] ||
		neighbour="$neighbour -o /dev/null -e $(event_list 10 0 '') --"

	# shellcheck disable=SC2086 # command lines
	$neighbour "$reader" stat -x ';' -o report $options \
		-e "$(event_list $NR_EVENTS 0 "${mode}D")" \
		-e "$(event_list "$copies" $((run % NR_EVENTS)) "$mode")" \
		-- "$@" >/dev/null
	print_estimates "$program $ms $counters $copies $target $reader"
}

compare() {
	echo "$run" >/sys/module/custom_pmu/parameters/seed
	count_with cpmu "$@"
	until [ "$(cut -d ' ' -f 2 $LEASES)" = 0 ]; do sleep 0.1; done
	count_with perf "$@"
}

measure() {
	compare '' "$@"
}

measure_server() {
	server=$1
	shift
	compare "-p $server" "$@"
}

# run_next MS: runs go round the numbers of copies, and round the targets.
run_next() {
	ms=$1 run=$((run + 1))
	copies=$((10 + run % 3 * 10))
	target=$(echo "$TARGETS" | cut -d ' ' -f $((run % 7 + 1)))
	"run_$program" "$ms"
}

LEASES=/sys/bus/event_source/devices/custom_pmu/leases
counters=$1 run=$(($1 * 100))
shift
prepare_programs
# shellcheck disable=SC2086 # a word for each
[ $# != 0 ] || set -- $PROGRAMS
for program; do
	case $program in
	jq) sizes='250 300' ;; # it takes 225 ms to start
	*) sizes='12 15 20 30 60' ;;
	esac
	for size in $sizes; do
		run_next "$size"
	done
	[ "$program" = jq ] || [ $((run % 2)) = 1 ] || run_next 300
	case $program$counters in
	pipeline1 | sqlite2) run_next 1500 ;;
	loop5) run_next 10000 ;;
	esac
	run=$((run + 2))
done
stop_servers
