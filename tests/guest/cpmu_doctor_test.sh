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

test_sound_machine() {
	diagnose 0
	check_json 'all(.instructions, .branches, .cycles, .agreement, .rotation,
			.samples, .module, .counters; .status == "ok") and
		.instructions.text == "counted 1000000 in a loop of 1000000" and
		.dkms.status == "advice" and
		(.hypervisor.text | test("virtual machine"))'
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
	check_refused 'not loaded: run .sudo modprobe custom_pmu' -e cycles
	check_status 1 cpmu doctor
	check_grep '^  problem +module +not loaded' output
	check_grep '^ +fix: .*sudo modprobe custom_pmu$' output
}

test_no_pmu_at_all() {
	unload
	mount -t tmpfs none /sys/bus/event_source/devices
	at_end 'umount /sys/bus/event_source/devices'
	check_refused 'no hardware counters' -e cycles
	diagnose 1
	check_json '.["kernel-pmu"].status == "problem"'
}

# The guests have no UEFI, so the firmware's variable is a plain file.
test_secure_boot() {
	local variables=/sys/firmware/efi/efivars

	unload
	mount -t tmpfs none /sys/firmware
	at_end 'umount /sys/firmware'
	mkdir -p $variables
	printf '\6\0\0\0\1' >$variables/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	diagnose 1
	check_json '.["secure-boot"].fix | test("mokutil --import")'
}

run_tests "$@"
