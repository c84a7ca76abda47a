#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# timeout: 900
# Debian's perf record, report and script. record_matrix has the combinations.

# shellcheck source=tests/guest/lib/guest.sh
. guest.sh
# shellcheck source=tests/guest/lib/record.sh
. record.sh

# record_turns EVENT: the period is one round of both threads. The program's
# start is far shorter than a turn, so a shared residual always ends in the same.
record_turns() {
	record -e "$1" -c 2000000 turns 100 2000000
	script -F comm
	major=$(lines_with major) minor=$(lines_with minor)
	note "$1: $major and $minor samples"
}

test_threads_that_share_the_work_75_to_25_get_75_and_25_samples() {
	hide_kernel_symbols

	# The kernel's PMU shows that these settings are the ones that matter.
	case $KERNEL in
	6.1 | 6.12)
		record_turns instructions:u
		check_near "the kernel's samples" $((major + minor)) 100 2
		check_range "the larger share" $((major > minor ? major : minor)) 90 101
		;;
	esac

	record_turns $INSTRUCTIONS
	check_near "major's samples" "$major" 75 1
	check_near "minor's samples" "$minor" 25 1
}

test_report_gives_two_functions_their_shares_and_callers() {
	hide_kernel_symbols
	record -e $INSTRUCTIONS -c 20000 -g shares 30
	report --no-children --sort symbol -g folded,0,caller
	check_shares report 3
	check_grep 'main;alternate;heavy$' report
	check_grep 'main;alternate;light$' report
	check_grep 'Total Lost Samples: 0$' report
}

test_the_default_frequency_is_met_under_rotation() {
	hide_kernel_symbols
	BESIDE=rival
	record -e $INSTRUCTIONS shares 100
	script -F time
	check_rate 4000
}

test_a_leader_samples_for_its_group() {
	hide_kernel_symbols
	record -e "{$INSTRUCTIONS,$CYCLES}:S" -c 100000 --per-thread shares 10
	script -F event,period
	check_near "the leader's samples" "$(lines_with instructions)" 101 2
	check_eq "the member's" "$(lines_with cycles)" "$(lines_with instructions)"
	check_eq "periods of the leader" "$(awk '/instr/ { print $1 }' script | sort -u)" 100000
}

test_report_shows_the_samples_that_throttling_lost() {
	hide_kernel_symbols
	tweak $SYSCTL/perf_cpu_time_max_percent 99
	tweak $SYSCTL/perf_event_max_sample_rate 10000
	record -e $INSTRUCTIONS -c 10000 shares 20
	report --stats
	lost=$(awk '/LOST_SAMPLES/ { lost = $3 } END { print lost }' report)
	samples=$(awk '/ SAMPLE events/ { print $3; exit }' report)
	check_range "the samples" "$samples" 150 350
	check_near "those and the lost ones" $((samples + lost)) 2020 30
}

run_tests "$@"
