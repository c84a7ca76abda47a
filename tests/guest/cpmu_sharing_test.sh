#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: amd64 icount
# guest-all: arm64 icount
# cpmu beside other users of the counters.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh
# shellcheck source=tests/guest/lib/top.sh
. top.sh

# Two counters for us, so that top's default events could fill them on Arm too.
make_counters_scarce() {
	! on_arm || set_parameter max_counters 2
}

# The programmable counters that the kernel's PMU has to give.
free_counters() {
	if on_arm; then echo 6; else echo 5; fi
}

test_top_leaves_room_for_stat() {
	make_counters_scarce
	start_top
	cpmu_stat -e instructions:u loop straight 1000000
	check_json '.events[0] | .status == "exact" and .count > 1e6'
	cpmu_stat loop straight 10000000
	check_json '.metrics[0] | .name == "ipc" and (.value | near(1; 0.1))'
	stop_top
	check_eq "top's reports without IPC or a CPU" "$(jq -s 'map(select(
		.total.ipc == null or .uncounted_cpus != [])) | length' reports)" 0
}

test_our_pinned_events_are_named_in_every_format() {
	local reason='never had a turn on a counter: pinned events of custom_pmu .cpmu top.* hold 2'

	set_parameter max_counters 2
	start_top -e instructions:u,instructions:k
	for format in '' '-x;' --json; do
		check_status 0 cpmu stat $format -e instructions true
		check_grep "$reason" output
	done
	on_arm || check_grep 'the NMI watchdog holds 1' output
	cpmu_stat -M ipc true
	check_json '.metrics[0].reason | test("'"$reason"'")'
	cpmu_stat -e instructions:D true
	check_json '.events[0].reason | test("no counter was free.*cpmu top")'
}

# Raw, because perf 7.3 would open a generic name on our PMU as well.
test_pinned_events_that_we_gave_way_to_are_named() {
	local free

	free=$(free_counters)
	mkfifo go
	perf stat -o /dev/null -e "$(copies "$free" r8:D)" \
		sh -c 'echo $$ >pid; read -r _ <go; while :; do :; done' 2>/dev/null &
	wait_until [ -s pid ]
	at_end "kill $(cat pid)"
	cpmu stat --json -o json -I 100 -e instructions -p "$(cat pid)" \
		sh -c 'echo >go; sleep 0.35'
	sed -i -n 3p json
	check_json '.events[0] | .status == "not counted" and
		(.reason | test("a KVM guest or pinned events of the kernel.s PMU took 1"))'
}

# The emulator counts neither event; only its amd64 calls itself virtual.
test_a_zero_in_a_virtual_machine_has_a_note() {
	local silent=r2cb virtual

	! on_arm || silent=r0
	read -r virtual <"$PMU/caps/virtual"
	on_arm || check_eq caps/virtual "$virtual" 1
	cpmu_stat -e $silent,instructions,cpu-migrations true
	check_json '(.events[0] | .status == "exact" and .count == 0 and
			(.note // "" | test("event filter")) == ('"$virtual"' == 1)) and
		.events[2].count == 0 and all(.events[1:][]; .note == null)'
	check_status 0 cpmu top -n 1 -I 50 -e $silent,instructions
	check_eq "top's warnings" "$(grep -c "event filter" output)" "$virtual"
}

run_tests "$@"
