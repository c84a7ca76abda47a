#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Usage: parts.sh [PART]...
# The guest's half of the cost benchmark. Each part is a test case, which fails
# if it misses a target. The module is not loaded yet.

. cost.sh
. servers.sh
. jobs.sh
. pingpong.sh

STRICT=1
READ_TARGET=1.00 SAMPLE_TARGET=1.10
SAMPLE_PERIOD=20000
FEWEST_REQUESTS=16

heading() {
	note "$(printf '%-34s %8s %8s %6s %13s %13s' "$1" stock ours ratio reads writes)"
}

# row NAME STOCK OURS [TARGET]: the costs are as "added" prints them.
row() {
	local line ratio

	ratio=$(calculate %.3f "${3%% *} / ${2%% *}")
	line=$(echo "$2 $3" | awk -v name="$1" -v ratio="$ratio" '{
		printf "%-34s %8d %8d %6s %6.1f %6.1f %6.1f %6.1f",
			name, $1, $4, ratio, $2, $5, $3, $6 }')
	if [ -n "${4:-}" ]; then
		judge "$line  ratio" "$ratio" "$4"
	else
		note "$line"
	fi
}

# round_trip_rows N|default...: leaves each cost in the file READER-N.
round_trip_rows() {
	local events reader stock target=''

	heading "Round trip${AS:+, not root}"
	for events; do
		stock=$(round_trip stock "$events")
		for reader in perf cpmu; do
			round_trip $reader "$events" >"$reader-$events"
			[ -n "$AS" ] || target=$(round_trip_target $reader "$events")
			row "$events events, $reader" "$stock" \
				"$(cat "$reader-$events")" "$target"
		done
	done
}

test_round_trips() {
	round_trip_rows 1 4 12 20 40 400 default
	for reader in perf cpmu; do
		read -r four _ writes <$reader-4
		read -r forty _ <$reader-40
		read -r four_hundred _ <$reader-400
		judge "$reader, register writes with 4 events" "$writes" 0
		judge "$reader, growth from 4 to 40 events" \
			"$(calculate %.1f "$forty / $four")" 10
		judge "$reader, growth from 40 to 400 events" \
			"$(calculate %.1f "$four_hundred / $forty")" 10
	done
	for events in 1 4 20; do
		judge_descriptors $events
	done
	check_judged
}

test_round_trips_of_a_user() {
	become_user
	round_trip_rows 1 4 12 20 40 default
	check test -s cpmu-default
}

test_idle() {
	count_with cpmu '' -- true
	wait_until no_leases
	judge "instructions that the idle module adds to a round trip" \
		"$(($(pingpong least $TRIPS) - BEFORE_LOADING))" 0
	check_judged
}

# interval READER: the cost of each, the tool's printing included.
interval() {
	"$(tool_of "$1")" stat -I 100 -o stat -e "$(events_for "$1" 4)" -- \
		timed sleep 5 >measured
	[ "$(grep -c config= stat)" -ge 200 ] || fail "too few intervals: $(cat stat)"
	sed -i 's/ 1$/ 50/' measured
	added bare measured
}

# direct_read stock|ours
direct_read() {
	echo 0 0 0 >nothing
	reads "$1" >measured
	added nothing measured
}

test_reads() {
	heading Reading
	timed sleep 5 >bare
	stock=$(interval stock)
	for reader in perf cpmu; do
		ours=$(interval $reader)
		row "interval of -I, 4 events, $reader" "$stock" "$ours"
	done
	stock=$(direct_read stock)
	ours=$(direct_read ours)
	row "read(), with no tool" "$stock" "$ours" $READ_TARGET
	check_judged
}

# sample READER OPTION...
sample() {
	local event taken

	event=$(event_copies "$1" 1 instructions)
	shift
	/usr/bin/perf record -o perf.data -e "$event" "$@" -- busy samples 40 \
		>measured 2>log || fail "perf record failed: $(cat log)"
	read -r _ _ _ taken <measured
	[ "$(sed -n 's/.*(\([0-9]*\) samples).*/\1/p' log)" -ge "$taken" ] ||
		fail "not all of $taken samples arrived: $(cat log)"
	added bare measured
}

test_samples() {
	heading "Sample"
	busy samples 40 >bare
	stock=$(sample stock -c $SAMPLE_PERIOD)
	ours=$(sample perf -c $SAMPLE_PERIOD)
	row "perf record -c $SAMPLE_PERIOD" "$stock" "$ours" $SAMPLE_TARGET
	stock=$(sample stock)
	ours=$(sample perf)
	row "perf record" "$stock" "$ours"
	check_judged
}

# rotation READER N
rotation() {
	count_with "$1" "$(events_for "$1" "$2")" -- busy rotations 200 >measured
	added bare measured
}

test_rotations() {
	heading Rotation
	busy rotations 200 >bare
	for events in 20 40; do
		stock=$(rotation stock $events)
		for reader in perf cpmu; do
			ours=$(rotation $reader $events)
			row "$events events, $reader" "$stock" "$ours"
		done
	done
	check test -s counts
}

# loss_rows NAME COMMAND...: COMMAND READER N|default prints a percentage.
loss_rows() {
	local name="$1" events stock perf cpmu

	shift
	for events in default 12; do
		stock=$("$@" stock $events)
		perf=$("$@" perf $events)
		cpmu=$("$@" cpmu $events)
		note "$(printf '%-42s stock %6s%%  perf %6s%%  cpmu %6s%%' \
			"$name, $events events" "$stock" "$perf" "$cpmu")"
	done
	check test -s counts
}

# load_cost REQUESTS: the machine's instructions, which are its time too, as the
# CPU is never idle under a load.
load_cost() {
	# shellcheck disable=SC2086 # a command line
	timed $LOAD "$1" >measured
	cut -d ' ' -f 1 measured
}

# lost_throughput REQUESTS START BARE READER N|default
lost_throughput() {
	# shellcheck disable=SC2086 # a command line
	count_with "$4" "$(events_for "$4" "$5")" -p "$SERVER" -- \
		timed $LOAD "$1" >measured
	calculate %.1f "100 - 100 * ($3 - $2) / ($(cut -d ' ' -f 1 measured) - $2)"
}

# server_rows NAME REQUESTS: of the server that was started last.
server_rows() {
	local start bare

	start=$(load_cost $FEWEST_REQUESTS)
	bare=$(load_cost "$2")
	note "$1: $(calculate %.0f "1e9 * ($2 - $FEWEST_REQUESTS) / ($bare - $start)")" \
		"requests a second, of which are lost:"
	loss_rows "$1" lost_throughput "$2" "$start" "$bare"
}

test_redis_with_a_pipeline() {
	start_redis 16
	server_rows "redis-server, 16 requests at a time" 4000
}

test_redis() {
	start_redis 1
	server_rows redis-server 1000
}

test_memcached() {
	start_memcached
	server_rows memcached 1000
}

# slowdown COMMAND READER N|default
slowdown() {
	local cost

	# shellcheck disable=SC2086 # a command line
	count_with "$2" "$(events_for "$2" "$3")" -- timed $1 >measured
	cost=$(added bare measured)
	calculate %.2f "100 * ${cost%% *} / $(cut -d ' ' -f 1 bare)"
}

test_programs() {
	for name in sqlite3 lua tcc; do
		job=$(${name}_job)
		# The first run also creates files and maps pages.
		for _ in 1 2; do
			# shellcheck disable=SC2086 # a command line
			timed $job >bare
		done
		note "$name: $(cut -d ' ' -f 1 bare) instructions, to which are added:"
		loss_rows $name slowdown "$job"
	done
}

test_agreement_of_copies_on_pingpong() {
	check_copies root/cpmu/ root/perf/ root/cpmu/u
}

test_agreement_of_rotated_copies_on_pingpong() {
	check_rotated root/cpmu/ root/cpmu/k root/cpmu/u root/perf/
}

# The worst case: see check_rotated.
test_rotated_copies_with_start_up() {
	for filter in '' u; do
		judge_rotated "pingpong from its start${filter:+, :$filter}" cpmu "$filter" \
			-i -- pingpong $AGREEMENT_TRIPS
	done
	check_judged
}

test_agreement_of_copies() {
	judge_copies_on_redis
	check_judged
}

test_agreement_of_rotated_copies() {
	judge_rotated_on_redis
	check_judged
}

# The first run after boot takes a shorter path.
pingpong least 1 >/dev/null
BEFORE_LOADING=$(pingpong least $TRIPS)
insmod "$MODULE" || exit
run_tests "$@"
