# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What each reader costs, and may cost (docs/cost.md). This brings in readers.sh.

# shellcheck source=tests/guest/lib/readers.sh
. readers.sh

TRIPS=1000
# For each event and target
MOST_DESCRIPTORS=2

# round_trip_target READER EVENTS: the most that root's events may add, as a
# share of what stock's add. Empty if there is no target.
round_trip_target() {
	case $ARCH/$1/$2 in
	arm64/cpmu/4 | arm64/perf/4) echo 0.70 ;;
	amd64/cpmu/4) echo 0.50 ;;
	amd64/perf/4) echo 0.45 ;;
	*/cpmu/12 | */cpmu/20) echo 0.80 ;;
	arm64/perf/20) echo 1.35 ;;
	amd64/perf/20) echo 1.00 ;;
	esac
}

# known_round_trip READER EVENTS: the same, where the target is known to be missed.
known_round_trip() {
	case $ARCH/$1/$2 in
	arm64/perf/4) echo 0.74 ;;
	amd64/perf/4) echo 0.46 ;;
	arm64/perf/20) echo 1.44 ;;
	esac
}

# added BARE MEASURED: from two files that cost.h printed, the instructions,
# register reads and register writes that each time added.
added() {
	awk 'NR == 1 { split($0, bare) } NR == 2 && $4 {
		printf "%.0f %.2f %.2f\n", ($1 - bare[1]) / $4,
			($2 - bare[2]) / $4, ($3 - bare[3]) / $4
		found = 1
	} END { exit !found }' "$1" "$2" || fail "no cost in: $(cat "$1" "$2")"
}

# round_trip READER N|default: prints what the events add, as "added" does.
round_trip() {
	if [ ! -e bare-trips ]; then
		# The first run after boot takes a shorter path.
		pingpong mean 1 >bare-trips
		pingpong mean $TRIPS >bare-trips
	fi
	count_with "$1" "$(events_for "$1" "$2")" -i -- pingpong mean $TRIPS >trips
	added bare-trips trips
}

# judge_descriptors EVENTS: those that cpmu holds for a command.
judge_descriptors() {
	# shellcheck disable=SC2016 # cpmu is that shell's parent
	count_with cpmu "$(events_for cpmu "$1")" -- sh -c 'ls -l /proc/$PPID/fd' >open
	check_grep perf_event open
	judge "descriptors for each of $1 events" \
		"$(calculate %.2f "$(grep -c perf_event open) / $1")" $MOST_DESCRIPTORS
}
