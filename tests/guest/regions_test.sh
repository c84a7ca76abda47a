#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# module: seed=1
# libcpmu's rotated sets, started and stopped around regions of 10 microseconds.

. agreement.sh

MOST_ERROR=5
# In all the regions of programs/regions.c
INSTRUCTIONS=40000000

# spell LETTERS: a list of instructions, branches and cycles, in user mode.
spell() {
	echo "$1" | sed 's/./&,/g; s/,$//
		s/[ibc]/&:u/g; s/i:/instructions:/g; s/b:/branches:/g; s/c:/cycles:/g'
}

# find_truth INNER [OUTER]: from groups that fit, so that it includes the few
# instructions of the library's own calls.
find_truth() {
	regions "{$(spell "$1")}" ${2:+"{$(spell "$2")}"} >truth || fail "$(cat truth)"
	check_eq "the scaled counts" "$(grep -vc ' 100.00$' truth)" 0
	check_range "the regions' instructions" \
		"$(awk '$1 == "inner/instructions:u" { print $2 }' truth)" \
		$INSTRUCTIONS $((INSTRUCTIONS * 103 / 100))
}

# judge_regions INNER [OUTER]
judge_regions() {
	regions "$(spell "$1")" ${2:+"$(spell "$2")"} >counts || fail "$(cat counts)"
	awk 'NR == FNR { truth[$1] = $2; next } { $1 = truth[$1]; print }' \
		truth counts >estimates
	check_eq "the counts" "$(wc -l <estimates)" "$(printf %s "$@" | wc -c)"
	check grep -qv ' 100.00$' estimates
	judge_errors "$1${2:+ inside $2}, % from the truth" $MOST_ERROR
	keep_intervals
}

test_nine_events_agree_in_any_order() {
	find_truth ibc
	for order in iiibbbccc cccbbbiii ibcibcibc biiiiiiib; do
		judge_regions $order
	done
	judge_intervals regions
	check_judged
}

test_a_rotated_set_inside_another() {
	find_truth ib ib
	judge_regions iiiiibbbb bbbbiiiii
	judge_regions bibibibib ibibibibi
	judge_intervals regions
	check_judged
}

judge_overflow_together() {
	find_truth ib ib
	judge_regions iibb iibb
	judge_regions bibi ibib
	judge_regions bbii iiib
	judge_regions ibbi bbbi
	judge_intervals regions
	check_judged
}

test_two_sets_that_only_overflow_together() {
	judge_overflow_together
}

# The core adds a task's events in the order in which they were opened.
test_the_inner_set_may_be_opened_first() {
	export INNER_FIRST=1
	judge_overflow_together
}

run_tests "$@"
