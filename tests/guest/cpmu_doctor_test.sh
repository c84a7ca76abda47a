#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: amd64 icount
# guest-all: arm64 icount
# guest-all: arm64 6.12 kvm icount
# cpmu doctor, on a sound machine and on ailing ones.
# shellcheck shell=dash
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# diagnose STATUS [PREFIX...]: the checks go to "json", by their names.
diagnose() {
	local status="$1"

	shift
	check_status "$status" "$@" cpmu doctor --json
	jq '{ counting_works } + INDEX(.checks[]; .name)' output >json
	check_json ".counting_works == ($status == 0) and
		all(.[] | objects | select(.status == \"problem\"); .fix != null)"
}

unload() {
	rmmod custom_pmu
	at_end "insmod $MODULE"
}

need_real_counters() {
	[ "$KVM" != guest ] || skip "the emulator's calls miss KVM's counters"
}

test_sound_machine() {
	diagnose 0
	check_json 'all(.instructions, .branches, .cycles, .agreement, .rotation,
			.samples, .module, .counters, .["each-counter"], .leaks, .tick;
			.status == "ok") and
		.instructions.text == "counted 1000000 in a loop of 1000000" and
		.dkms.status == "advice" and
		(.hypervisor.text | test("virtual machine"))'
}

test_every_counter_is_tried() {
	local all counter

	need_real_counters
	on_arm || tweak "$SYSCTL/nmi_watchdog" 0
	read -r all <"$PMU/caps/num_counters"
	for counter in 1 $((all - 1)); do
		diagnose 1 env LD_PRELOAD=libmeddler.so MEDDLE_COUNTER="$counter"
		check_json '.["each-counter"] | .status == "problem" and
			(.text | startswith("'"$((all - 1)) of $all"' counters"))'
	done
}

test_counts_that_leak_into_another_event() {
	local silent=0xcb

	need_real_counters
	! on_arm || silent=0
	diagnose 1 env LD_PRELOAD=libmeddler.so MEDDLE_EVENT=$silent
	check_json '.leaks.status == "problem" and .instructions.status == "ok"'
}

test_tick_is_the_drivers_own_figure() {
	local cost

	diagnose 0
	read -r _ cost <"$PMU/tick_cost"
	check_json '.tick.text | capture("takes (?<us>[0-9.]+) us: (?<share>[0-9.]+)%.* (?<ms>[0-9.]+) ms") |
		map_values(tonumber) | . as $tick | (.us | near('"$cost"' / 1000; 0.05)) and
		(.share | near($tick.us / $tick.ms / 10; 0.1))'
}

# AMD counts each as a branch: here some 25 in a loop of 20,000.
test_interrupts_are_not_taken_for_branches() {
	! on_arm || skip "Arm counts no interrupt as a branch"
	diagnose 0 perf record -q -o /dev/null -e cpu-clock -c 30000 --
	check_json '.branches.status == "ok"'
}

test_one_counter_is_enough() {
	set_parameter max_counters 1
	diagnose 0
	check_json 'all(.branches, .rotation, .leaks, .["each-counter"]; .status == "ok")'
}

test_counters_that_never_count() {
	diagnose 1 frozen
	check_json '.instructions | .status == "problem" and
		(.text | test("hypervisor"))'
	frozen cpmu stat --json -o json -e instructions loop straight 100000
	check_json '.events[0] | .count == null and (.reason | test("hypervisor"))'
}

test_forbidden_to_the_user() {
	tweak "$SYSCTL/perf_event_paranoid" 3
	diagnose 1 as-user
	check_json '.paranoid.fix | test("sysctl kernel.perf_event_paranoid=")'
}

test_module_is_not_loaded() {
	unload
	check_refused 'not loaded: run .sudo modprobe custom_pmu' -e custom_pmu/cycles/
	check_status 0 cpmu doctor
	check_grep '^  advice +module +not loaded.*it would add a 95% interval' output
	check_grep '^  ok +counters +the kernel.s PMU has [56] free' output
	check_grep '^  ok +instructions +counted 1000000 in a loop of 1000000' output
	check_grep '^ +fix: .*sudo modprobe custom_pmu$' output
}

test_no_pmu_at_all() {
	unload
	mount -t tmpfs none /sys/bus/event_source/devices
	at_end 'umount /sys/bus/event_source/devices'
	check_refused 'no hardware counters' --pmu kernel -e cycles
	diagnose 1
	check_json '.["kernel-pmu"].status == "problem" and .software.status == "ok"'
}

# The guests have no UEFI, so the firmware's variable is a plain file.
test_secure_boot() {
	local variables=/sys/firmware/efi/efivars

	unload
	mount -t tmpfs none /sys/firmware
	at_end 'umount /sys/firmware'
	mkdir -p $variables
	printf '\6\0\0\0\1' >$variables/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	diagnose 0
	check_json '.["secure-boot"].fix | test("mokutil --import")'
}

run_tests "$@"
