#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
# cpmu stat on a command: counts, estimates, metrics, formats and refusals.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq and inner shells expand their own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

test_count_is_the_kernels() {
	perf_stat -e instructions:u loop straight 100000
	cpmu_stat -e ' Instructions:U , {task-clock, branches:u}' loop straight 100000
	check_json '.schema == 1 and ([.events[].name] ==
			["Instructions:U", "task-clock", "branches:u"]) and
		all(.events[]; .status == "exact" and .ci95 == null and
			.count == .raw and .time_running == .time_enabled) and
		(.events[0].count | near('"$(stat_count 1)"'; 0.001)) and
		(.events[2].count | . > 100000 and . < 200000)'
}

test_default_report() {
	cpmu stat -- echo hello >out 2>table
	check_eq "the command's output" "$(cat out)" hello
	check_grep "^Counts for 'echo hello' .PMU: $(pmu_in_use).:" table
	check_grep '^ +[0-9,]{5,} +instructions +exact$' table
	check_grep '^ +[0-9.]+ +ms +task-clock +exact$' table
	check_grep '^ +[0-9.]+ +ipc +exact$' table
	check_fails grep -q "$(printf '\033')" table
}

test_status_is_the_commands() {
	check_status 7 cpmu stat -e cycles sh -c 'exit 7'
	check_status 137 cpmu stat -e cycles sh -c 'kill -9 $$'
	check_grep 'cycles +exact' output
	check_status 127 cpmu stat -e cycles no-such-program
	check_status 126 cpmu stat -e cycles /proc/version
	check_status 125 cpmu stat -e cycles -o /dev/full true
}

test_rotated_counts_have_error_bars() {
	need_module
	cpmu_stat -e "instructions:uD,$(copies 9 instructions:u)" loop straight 2000000
	check_json '.events[0].count as $truth | .events[0].status == "exact" and
		all(.events[1:][]; .status == "estimated" and .raw < .count and
			(.count | near($truth; 0.03)) and .ci95[0] <= .count and
			.ci95[1] >= .count and (.ci95[1] | near($truth; 0.1)))'
	cpmu stat -o table -e "$(copies 9 instructions:u)" loop straight 2000000
	check_grep '~6[0-9],[0-9,]+ +instructions:u +(± |-[0-9.]+% \+)[0-9.]+% \(counted [0-9]+% of' table
}

test_brief_run_gives_no_false_comfort() {
	set_parameter max_counters 1
	cpmu_stat -e "$(copies 200 instructions:u)" true
	check_json 'all(.events[]; .ci95 == null and .reason != null) and
		any(.events[]; .status == "estimated") and
		any(.events[]; .status == "not counted" and .count == null)'
}

test_most_events_and_the_commands_own_limit() {
	cpmu stat -x , -o csv -e "$(copies 1024 branches)" grep files /proc/self/limits >limit
	check_eq rows "$(grep -c ,branches, csv)" 1024
	check_eq "the command's limit" "$(cat limit)" "$(grep files /proc/self/limits)"
}

test_one_pinned_event_too_many() {
	leave_counters 1
	cpmu_stat -e instructions:D,instructions:D true
	check_json '[.events[].status] == ["exact", "not counted"] and
		(.events[1].reason | test("pinned"))'
}

FOREIGN_METRIC=dtlb_walk_ratio
! on_arm || FOREIGN_METRIC=llc-mpki

test_unsupported_event_spares_the_others() {
	local foreign=br_retired

	! on_arm || foreign=ex_ret_brn,r4003
	cpmu_stat -e "{$foreign,instructions}" -M $FOREIGN_METRIC true
	check_json 'any(.events[]; .name == "instructions" and .count > 0) and
		all(.events[], .metrics[] | select(.name != "instructions");
			.status == "not supported" and .reason != null and
			.count == null and .value == null)'
}

test_metric_is_one_group_where_it_fits() {
	set_parameter max_counters 2
	cpmu_stat -e "$(copies 3 branches)" -M ipc:u loop straight 1000000
	check_json '.events[3:] as [$cycles, $instructions] | .metrics[0] |
		$cycles.time_running == $instructions.time_running and
		.name == "ipc:u" and .status == "estimated" and
		(.value | near($instructions.count / $cycles.count; 1e-6)) and
		.ci95[0] <= 1 and .ci95[1] >= 1'
}

test_median_ignores_a_wild_run() {
	cpmu_stat -r 3 -e instructions:u sh -c \
		'echo >>runs; [ $(wc -l <runs) != 2 ] || loop straight 1000000'
	check_eq runs "$(wc -l <runs)" 3
	check_json '.runs == 3 and (.events[0] | .count < 3e6 and
		.spread.max > 32e6 and .spread.deviation < .count / 10)'
}

test_failed_runs_and_a_dry_pipe_are_reported() {
	seq 1000 | check_status 1 cpmu stat -r 3 -e instructions:u sh -c \
		'read -r _ && while read -r _; do :; done'
	check_grep 'instructions:u .*1 outlier: run 1, \+' output
	check_grep 'Warning: 2 of 3 runs failed, starting with run 2' output
	check_grep 'Warning: standard input is a pipe' output
}

test_strict() {
	check_status 0 cpmu stat --strict -e instructions,cs true
	leave_counters 1
	check_status 123 cpmu stat --strict -r 2 -e instructions:D,branches:D true
	check_grep 'strict: branches:D is not counted' output
	check_status 7 cpmu stat --strict -e instructions:D,branches:D sh -c 'exit 7'
	check_status 123 cpmu stat --strict -I 20 -e instructions sleep 0.07
}

test_intervals_add_up() {
	cpmu_stat -I 10 -e instructions:u loop straight 2000000
	check_range lines "$(wc -l <json)" 5 12
	check_json '[., inputs] | map(.time_ns) == (map(.time_ns) | unique) and
		(map(.events[0].count) | add | . > 64e6 and . < 64.5e6)'
}

test_csv_has_one_header_and_quotes() {
	cpmu stat -x , -I 10 -o csv -e 'cpu/cycles,usr/' loop straight 1000000
	check_eq headers "$(grep -c '^value,unit,name,' csv)" 1
	check_grep '^[0-9]+,,"cpu/cycles,usr/",[0-9]+,100,exact,' csv
}

test_signal_still_gives_the_report() {
	cpmu stat --json -o json -e instructions sleep 1000 &
	wait_until is_counting $!
	kill -INT $!
	check_status 143 wait $!
	check_json '.events[0].count > 0'
}

test_mistakes_are_refused_before_the_command() {
	echo precious >report
	check_refused "unknown event 'cylces': did you mean 'cycles'" -o report -e cylces
	check_eq "the older report" "$(cat report)" precious
	check_refused "unknown metric 'icp': did you mean 'ipc'" -M icp
	check_refused 'more than 1024 events' -e "$(copies 1025 cs)"
	check_refused 'cannot write /no/file' -o /no/file -e cycles
}

test_full_group_is_told_who_holds_the_counters() {
	need_module
	check_refused "has 6 events.* of the CPU's 6;.*max_counters=0 leaves 1" \
		-e "{$(copies 6 branches)}"
	set_parameter max_counters 2
	check_refused "only 2 fit.*max_counters=2" -e "{$(copies 3 branches)}"
}

test_no_free_counter() {
	local free=6

	need_module
	# Raw, because perf 7.3 would open a generic name on our PMU as well.
	on_arm || free=5
	check_status 125 perf stat -a -o /dev/null -e "$(copies $free r8:D)" \
		cpmu stat -e instructions true
	check_grep "no counter is free.*other users of the kernel's PMU.* $free" output
}

test_ordinary_user() {
	tweak "$SYSCTL/perf_event_paranoid" 3
	check_status 125 as-user cpmu stat -e cycles:u true
	check_grep "paranoid is 3.*sudo sysctl kernel.perf_event_paranoid=2" output
	echo 2 >"$SYSCTL/perf_event_paranoid"
	check_status 125 as-user cpmu stat -e cycles:k true
	check_grep "paranoid is 2.*paranoid=1" output
	check_status 125 as-user cpmu stat -a -e cycles true
	check_grep "paranoid is 2.*paranoid=0" output
	check_status 125 as-user cpmu stat -p 1 -e cycles true
	check_grep "thread 1: run as its owner" output
	as-user cpmu stat --json -e cycles,cs true 2>json
	check_json '.events | map([.name, .status]) ==
		[["cycles:u", "exact"], ["cs", "not counted"]] and
		all(.note | test("paranoid is 2"))'
}

test_list_matches_sysfs() {
	need_module
	cpmu list --names generic vendor | sort >listed
	check_eq "the names" "$(cat listed)" "$(cd "$PMU/events" && printf '%s\n' * | sort)"
	cpmu list 'INSTR*RETIRED' metric >table
	check_grep '^  instructions +Instructions retired$' table
	check_grep '^  ipc +Instructions per cycle$' table
	check_fails grep -q "$FOREIGN_METRIC" table
	check_status 1 cpmu list no-such-event
}

run_tests "$@"
