#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cpmu compare, by what needs no PMU: time and peak memory.
# shellcheck disable=SC2016 # jq and inner shells expand their own

PATH=$PWD/tests/guest/lib:$PATH
# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

SMALL='dd if=/dev/zero of=/dev/null status=none count=1 bs=8M'
LARGE='dd if=/dev/zero of=/dev/null status=none count=1 bs=16M'

# Ten runs give a verdict.
compare() {
	cpmu compare -e duration_time --max-runs 10 "$@"
}

# check_memory COMMAND FILTER: of that command's peak memory, in the file "json"
check_memory() {
	check_json ".commands[$1].rows[-1] | .name == \"peak-memory\" and ($2)"
}

test_verdicts_against_the_first() {
	compare --tolerance 10 --json "$LARGE" "$SMALL" "${LARGE/16/32}" >json
	check_json '.runs == 10 and .failures == [] and .commands[0].rows[0].change == null'
	check_memory 1 '.change | .verdict == "better" and .ci95[0] > -0.5 and .ci95[1] < -0.3'
	check_memory 2 '.change | .verdict == "worse" and .ci95[0] > 0.7 and .ci95[1] < 1'
	compare --max-runs 3 "$SMALL" "$LARGE" >table
	check_grep 'peak-memory .* MiB +\+[0-9.]+% +cannot tell: too few runs' table
}

test_peak_below_our_own_is_not_judged() {
	compare --json true true "$LARGE" >json
	check_memory 1 '.at_most and .change.reason == "both are too small to measure"'
	check_memory 2 '.change | .verdict == "worse" and .ci95[1] == null'
}

test_rounds_are_whole_and_in_random_order() {
	compare --warmup 2 --max-runs 30 --tolerance 0 --shell 'echo a >>log' 'echo b >>log' >table
	check_eq rounds "$(paste -d '' - - <log | sort -u | xargs)" 'ab ba'
	check_eq runs "$(wc -l <log)" $((2 * (2 + $(sed -n 's/ runs of each.*//p' table))))
}

test_when_it_ends() {
	compare --max-runs 1000 --tolerance 100000 --json true true >json
	check_json '.ended == "settled" and .runs <= 20'
	compare --max-time 0s --json true true >json
	check_json '.ended == "max-time" and .runs == 1'
}

test_fail_above() {
	check_status 1 compare --fail-above 'Peak-Memory = 50 %' --markdown "$SMALL" "$LARGE"
	check_grep "^- Failed: '$LARGE' is worse by more than 50% in peak-memory" output
	check_status 1 compare --fail-above peak-memory=50 --fail-above peak-memory=150 \
		"$SMALL" "$LARGE"
	check_status 0 compare --fail-above peak-memory=150 "$SMALL" "$LARGE"
	check_status 0 compare --fail-above peak-memory=1 --more-is-better peak-memory \
		"$SMALL" "$LARGE"
	check_status 0 compare --fail-above peak-memory=1 --max-runs 2 "$SMALL" "$LARGE"
	check_grep 'Warning: cannot tell whether' output
	check_status 125 compare --fail-above cs=1 true true
	check_grep "'cs', which is not measured" output
	check_status 125 compare --fail-above peak-memory=1 true true
	check_grep 'cannot compare peak-memory: both are too small' output
}

test_words_and_shells() {
	check_status 125 compare true 'echo a | cat'
	check_grep 'needs a shell' output
	WORD=c compare --max-runs 1 --warmup 0 --show-output true \
		$' printf "<%s>" "a b" $WORD\r\n' 2>shown >/dev/null
	check_eq words "$(cat shown)" '<a b><c>'
	check_status 125 compare true 'echo $(touch ran)'
	check test ! -e ran
	check_status 127 compare true no-such-program
	for words in '$1' '"it'\''s ${@}"'; do
		check_status 125 compare true "echo $words"
		check_grep "a shell's own variables" output
	done
	check_status 0 compare true "echo '\$1' \\\$2"
}

test_a_failed_run_stops_it() {
	check_status 2 compare --save saved --shell true 'echo >>log; [ $(wc -l <log) != 4 ]'
	check_grep 'failed with status 1 in run 3; --show-output' output
	check_eq runs "$(wc -l <log)" 4
	check test ! -e saved
	check_status 2 compare true 'cat no-such-file'
	check_grep '^cat: ' output
}

test_a_signal_leaves_the_whole_rounds() {
	check_status 143 compare --json -o json --save saved --shell true \
		'echo >>log; [ $(wc -l <log) != 4 ] || { kill $PPID; exec sleep 100; }'
	check_json '.ended == "signal" and .runs == 2 and
		all(.commands[].rows[]; .values | length == 2)'
	check test ! -e saved
}

test_outliers() {
	compare --shell "$SMALL" "echo >>log; [ \$(wc -l <log) = 4 ] && $LARGE || $SMALL" >table
	check_grep "In peak-memory of 'echo.*, 1 outlier: run 3, \+" table
}

test_address_randomisation() {
	setarch -R true || skip "this container forbids it"
	compare --no-aslr --show-output true 'grep -F [stack] /proc/self/maps' 2>maps >/dev/null
	check_eq stacks "$(sort -u maps | wc -l)" 1
}

test_each_run_reads_the_same_file() {
	echo line >file
	compare --show-output cat cat <file 2>copies >/dev/null
	check_range copies "$(grep -c line copies)" 18 22
	seq 3 | compare cat cat >table
	check_grep 'Warning: standard input is a pipe' table
}

test_progress_only_on_a_terminal() {
	script -qec 'cpmu compare -e duration_time --max-runs 4 true true' /dev/null \
		</dev/null >screen
	check_grep '\[#{12} {12}\] run 3' screen
	compare true true 2>errors >/dev/null
	check test ! -s errors
}

test_text_stays_text() {
	compare --max-runs 1 --markdown --fail-above elapsed=1 true \
		$'true \'`x` <b>|\e[1m\'' >page 2>/dev/null
	check grep -qFx "#### \`\` true '\`x\` <b>|\\x1b[1m' \`\` against \`true\`" page
	check grep -qF '\`x\` \<b\>\|\\x1b\[1m' page
}

test_saved_baseline() {
	compare --save saved "$SMALL" "$LARGE" >/dev/null
	cpmu compare --baseline saved --max-runs 10 --json "$LARGE" >json
	check_json '.warnings == [] and .commands[0].rows[0].name == "duration_time"'
	check_memory 0 '(.change.before as $before | .median | near($before; 0.1))'
	check_status 125 compare --baseline saved true
	check_grep "has several commands, such as '$SMALL', but not 'true'" output

	jq '.commands |= .[:1] | .cpu_model = "Z80" | .pmu = "abacus"' saved >other
	check_status 1 compare --baseline other --fail-above peak-memory=50 "$LARGE"
	check_grep 'Warning: the baseline is from another CPU: Z80, not' output
	check_grep 'Warning: the baseline is from another PMU: abacus, not' output
}

test_a_failed_save_keeps_the_baseline() {
	compare --save saved true >/dev/null
	cp saved before
	check_status 125 prlimit --fsize=200 cpmu compare -e duration_time -o /dev/null --save saved true
	check cmp saved before
	check_eq files "$(echo saved*)" saved
	compare --save saved true >/dev/null
	check_fails cmp saved before
}

test_a_closed_pipe_is_no_error_to_report() {
	{ wait_until test -e closed && compare true true; } 2>errors | { exec <&- && : >closed; }
	check_eq status "${PIPESTATUS[0]}" 141
	check_eq errors "$(cat errors)" ''
}

test_a_baseline_is_of_a_whole_command() {
	for option in --no-inherit --delay=1 --timeout=9000; do
		cpmu stat -e duration_time -r 2 --json -o part $option true
		check_status 125 compare --baseline part true
		check_grep "made with ${option%=*}, and" output
	done
}

# As the first release wrote it
released() {
	echo '{ "schema": 1, "runs": 5, "elapsed_ns": 35627856, "events": [ { "name":
		"duration_time", "status": "exact", "count": 2, "raw": 2, "time_enabled": 34832336,
		"time_running": 34832336, "ci95": null, "reason": null, "unit": "ns", "note": null,
		"spread": { "runs": 5, "min": 1, "max": 4, "deviation": 1 } } ], "metrics": [ ] }'
}

test_released_baseline() {
	released >old
	cpmu compare --baseline old --json true >json 2>/dev/null
	check_json '.warnings == ["the baseline does not say which CPU it is from"] and
		.commands[0].rows[0].change.verdict == "worse" and
		(.commands[0].rows[1].change | .before == 35627856 and .ci95 == null and
			.reason == "the baseline does not say how it varied")'
	released | sed s/duration_time/unheard/ >old
	check_status 125 cpmu compare --baseline old true
	check_grep 'are those of old: choose others with -e' output
}

# check_damaged FILE FILTER MESSAGE
check_damaged() {
	jq "$2" "$1" >damaged
	check_status 125 compare --baseline damaged 'touch ran'
	check_grep "^cpmu: damaged.*$3" output
	check test ! -e ran
}

test_damaged_baselines() {
	released >old
	compare --save saved true >/dev/null
	check_damaged saved empty 'is empty'
	check_damaged saved '[.]' "is not from 'cpmu compare"
	check_damaged saved '.schema = 2' 'a later version'
	check_damaged saved '.commands = []' '"commands" of the report is empty'
	check_damaged saved '.commands[0].rows[1] = 7' '"name" of item 2 of "rows" is missing'
	check_damaged saved '.runs = 11' 'not one for each run'
	check_damaged saved '.commands[0].rows[1].values[3] = "1"' "of 'elapsed' lacks a number"
	check_damaged saved '.commands[0].rows[1].values[3] = -1' 'out of range'
	check_damaged old 'del(.runs)' 'is of a single run'
	check_damaged old '.events[0].count = 5' 'not within its spread'
	check_damaged old '.events[0].spread.runs = 0' 'is not from 1 to'
	check_damaged old '.events[0].cpu = 0' 'has counts by cpu'
	head -c 200 saved >damaged
	check_status 125 compare --baseline damaged true
	check_grep 'damaged:1:[0-9]+: not valid JSON' output
}

run_tests "$@"
