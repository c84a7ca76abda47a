#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 cpu=neoverse-n1,little-cpus=1 cpus=2 icount
# guest-all: arm64 cpu=max,little-cpus=2 cpus=2 icount
# guest-all: arm64 cpu=neoverse-n1,little-cpus=1 cpus=2 icount no-module
# A big core and a little one, which has fewer counters and lacks BR_RETIRED.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

DEVICES=/sys/bus/event_source/devices
LITTLE_PMU=armv8_cortex_a53
for pmu in "$DEVICES"/armv8_*; do
	[ "$pmu" = $DEVICES/$LITTLE_PMU ] || BIG_PMU=${pmu##*/}
done
read -r LITTLE <$DEVICES/$LITTLE_PMU/cpus
BIG=$((1 - LITTLE))

OURS=custom_pmu/instructions/u
# On each core: a million turns of four instructions, three of them branches.
MIGRANT='migrant 1000000 1000000'

check_counts_on() {
	taskset -c "$1" perf stat -x ';' -o stat -e "$2/inst_retired/u" -e $OURS \
		loop branchy 100000
	check_range "the kernel's count" "$(stat_count 1)" 400000 1000000
	check_eq "our count" "$(stat_count 2)" "$(stat_count 1)"
	check_eq "our share" "$(stat_percent 2)" 100.00
}

test_each_kind_counts_as_its_own_pmu_does() {
	need_module
	check_counts_on "$BIG" "$BIG_PMU"
	check_counts_on "$LITTLE" $LITTLE_PMU
}

test_one_event_follows_a_task_across_both() {
	need_module
	# shellcheck disable=SC2086 # a command
	perf_stat --no-scale -e "$BIG_PMU/inst_retired/u" \
		-e $LITTLE_PMU/inst_retired/u -e $OURS $MIGRANT
	check_range "the big core's count" "$(stat_count 1)" 4000000 5000000
	check_range "the little core's count" "$(stat_count 2)" 4000000 5000000
	check_eq "our count" "$(stat_count 3)" $(($(stat_count 1) + $(stat_count 2)))
	check_eq "our share" "$(stat_percent 3)" 100.00
}

# stat_migrant ARGUMENT...
stat_migrant() {
	# shellcheck disable=SC2086 # a command
	cpmu_stat "$@" -- $MIGRANT
}

test_only_an_event_of_both_kinds_is_exact() {
	stat_migrant -e br_retired:u,instructions:u,cycles:u
	check_json '.events[0].status != "exact" and
		all(.events[1:][]; .status == "exact" and (.count | near(8.2e6; 0.025)))'
}

test_the_kernels_two_pmus_add_up() {
	stat_migrant --pmu kernel -e "instructions:u,br_retired:u,$LITTLE_PMU/inst_retired/u"
	check_json '(.pmu | split("+") | length == 2) and
		(.events[0] | .status == "exact" and (.count | near(8.2e6; 0.025))) and
		all(.events[1:][]; .count == null and (.reason | test("lacks the event")))'
}

test_events_rotate_on_both() {
	cpmu_stat -e "$(copies 8 instructions:u)" migrant 5000000 5000000
	check_json 'all(.events[]; .status == "estimated" and (.count | near(4e7; 0.1)))'
}

# perf has only the two times to go by, and scales unless it is told not to.
test_perf_shows_an_event_of_one_kind_as_partial() {
	need_module
	# shellcheck disable=SC2086 # a command
	perf_stat --no-scale -e "$BIG_PMU/br_retired/u" \
		-e custom_pmu/arm_br_retired/u $MIGRANT
	check_range "the kernel's count" "$(stat_count 1)" 3000000 3200000
	check_eq "our count" "$(stat_count 2)" "$(stat_count 1)"
	check_range "our share" "$(stat_percent 2 | cut -d. -f1)" 30 70
}

test_time_on_the_other_kind_is_not_scaled_as_rotation() {
	stat_migrant -e br_retired:u
	check_json '.events[0] | .count == null and (.raw | near(3e6; 0.05)) and
		(.reason | startswith("CPU '"$LITTLE"' lacks the event"))'
	stat_migrant -e '{instructions,br_retired}:u'
	check_json '.events[0] | .count == null and (.reason | test("another event"))'
}

test_nor_is_it_when_the_event_rotates_too() {
	cpmu_stat -e "$(copies 8 br_retired:u)" migrant 5000000 5000000
	check_json 'all(.events[]; .count == null)'
}

test_it_is_scaled_where_the_task_keeps_to_its_kind() {
	taskset -c "$BIG" cpmu stat --json -o json -e "$(copies 8 br_retired:u)" \
		loop branchy 5000000
	# In so few ticks, the kernel's rotation may never reach one of them.
	check_json '(.pmu != "custom_pmu") as $kernels | all(.events[];
		($kernels or .status == "estimated") and (.count | near(1.5e7; 0.1)))'
}

test_metrics_of_both_kinds_do_not_suffer_from_those_of_one() {
	stat_migrant -M all:u
	check_json 'INDEX(.metrics[]; .name) | (.["ipc:u"].value | near(1; 0.1)) and
		(.["frontend-stalls:u"] | .value == null and (.reason | test("lack")))'
}

test_passes_fit_on_both_kinds() {
	stat_migrant --passes -e "br_retired:u,$(copies 6 inst_retired:u)"
	check_json '(.events[0].reason | test("lack")) and .passes.difference != null and
		all(.events[1:][]; .status == "exact")'
}

test_a_cpu_outside_lease_cpus_is_named() {
	set_parameter lease_cpus "$BIG"
	cpmu_stat -C "$LITTLE" -e instructions true
	check_json '.events[0].reason | endswith("lease_cpus rules out CPU '"$LITTLE"'")'
}

test_a_task_that_stays_on_one_kind() {
	taskset -c "$BIG" cpmu stat --json -o json -e br_retired:u loop branchy 1000000
	check_json '.events[0] | .status == "exact" and (.count | near(3e6; 0.05))'
	taskset -c "$LITTLE" cpmu stat --json -o json -e br_retired:u loop branchy 1000
	check_json '.events[0] | .count == null and (.reason | test("lack"))'
}

test_each_cpu_has_its_own_row() {
	stat_migrant -a -A -e br_retired:u
	check_json "INDEX(.events[]; .cpu) |
		.[\"$LITTLE\"].status == \"not supported\" and
		(.[\"$BIG\"] | .status == \"exact\" and (.count | near(3e6; 0.05)))"
	stat_migrant -a -e br_retired:u
	check_json '.events[0] | .count == null and .reason == "CPU '"$LITTLE"' lacks the event"'
}

test_a_cores_own_event_counts_only_on_its_kind() {
	[ ! -e "$PMU" ] || check_grep "^0x410fd03. $LITTLE\$" "$PMU/kinds"
	stat_migrant -a -A -e ext_mem_req,rc0
	check_json "INDEX(.events[]; \"\(.name) \(.cpu)\") |
		.[\"ext_mem_req $BIG\"].reason == \"this CPU may lack the event\" and
		all(.[\"ext_mem_req $LITTLE\", \"rc0 $BIG\"]; .status == \"exact\")"
	stat_migrant -e ext_mem_req
	check_json '.events[0] | .count == null and
		(.reason | startswith("CPU '"$BIG"' may lack the event"))'
}

test_a_cores_own_event_takes_nothing_from_the_other_kind() {
	need_module
	# shellcheck disable=SC2086 # a command
	with-rates 0xc0=1/instruction -- perf stat -x ';' -o stat --no-scale \
		-e custom_pmu/arm_ext_mem_req/u,custom_pmu/event=0xc0/u $MIGRANT
	check_range "its share of the number's count" \
		$((100 * $(stat_count 1) / $(stat_count 2))) 30 70
}

test_a_group_that_fits_only_the_big_core() {
	stat_migrant -e "{$(copies 5 instructions:u)}"
	check_json 'all(.events[]; .count == null and (.reason | test("lacks the counters")))'
}

test_list_marks_the_events_of_one_kind() {
	cpmu list --json >json
	check_json 'INDEX(.events[]; .name) | has("arm_br_retired") and
		has("arm_pc_write_retired") and
		(.arm_inst_retired | .name != null and .note == null) and
		.arm_br_retired.note == "CPU '"$LITTLE"' lacks the event"'
}

# From the little core, where a doctor that stays put misses most.
test_doctor_examines_both_kinds() {
	need_module
	check_status 0 taskset -c "$LITTLE" cpmu doctor --json
	mv output json
	check_json '[.checks[] | select(.status == "ok").name] |
		contains(["instructions", "branches", "agreement"]) and
		(map(select(. == "each-counter" or . == "rotation" or . == "leaks")) | length == 6)'
	for part in $(awk '/^CPU part/ { print $NF }' /proc/cpuinfo | xargs); do
		check_grep "$part" json
	done
}

run_tests "$@"
