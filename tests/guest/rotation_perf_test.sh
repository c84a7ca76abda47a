#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# guest-all: arm64 6.12 kvm icount
# module: max_counters=4 seed=1
# What stock perf prints for rotated events.

. guest.sh

# The busy phase of "rhythm" has a branch in 128 instructions, the other in 2048.
BRANCHES_IN_400_MS=$((200000000 / 128 + 200000000 / 2048))

# copies COUNT MODIFIERS
copies() {
	seq "$1" | sed "s|.*|custom_pmu/branches/$2|" | paste -sd,
}

# A period of two kernel ticks misleads the kernel's own rotation.
test_totals_are_scaled_and_percentages_true() {
	perf_stat -e "$(copies 1 uD),$(copies 12 u)" rhythm fixed 8000 400
	check_eq percentage "$(stat_percent 1)" 100.00
	truth=$(stat_count 1)
	check_near truth "$truth" $BRANCHES_IN_400_MS 100000
	for row in $(seq 2 13); do
		check_near "count $row" "$(stat_count "$row")" "$truth" $((truth / 12))
		# perf 6.1 rounds it down.
		check_range "percentage $row" "$(stat_percent "$row" | tr -d .)" 2400 2560
	done
}

# One long busy phase, so that each interval can be judged alone.
test_intervals_are_scaled_and_percentages_true() {
	perf_stat -I 50 -e "$(copies 1 uD),$(copies 6 u)" rhythm fixed 900000 300
	awk -F ';' '/^[^#]/ && ++row <= 35 {
		if (row % 7 == 1)
			truth = $2
		else
			printf "%d %d\n", 1000 * $2 / truth, 10 * $6
	}' stat >rows
	check_eq rows "$(wc -l <rows)" 30
	while read -r count share; do
		check_near "thousandths of the truth" "$count" 1000 60
		check_near "thousandths of the time" "$share" 495 25
	done <rows
}

test_events_with_no_counter_are_not_counted() {
	perf_stat -e "$(copies 1 u),$(copies 5 uD)" rhythm fixed 8000 8
	check_eq "the event that waited" "$(stat_count 1)" "<not counted>"
	check_eq "the last that fits" "$(stat_percent 5)" 100.00
	check_eq "one pinned event too many" "$(stat_count 6)" "<not counted>"
}

run_tests "$@"
