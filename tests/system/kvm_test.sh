#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/vm/run watches a KVM guest's kernel too, and refuses impossible machines.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

guest() {
	"$TOP/tests/vm/run" --no-module --no-tools "$@"
}

a_warning_in_the_kvm_guest_fails() {
	# shellcheck disable=SC2016 # the guest expands it
	expect 125 guest --kvm -- 'echo "$KVM"; echo "<4>WARNING: CPU: 0" >/dev/kmsg'
	same "$(<out)" guest
	grep -q 'the kernel reported: kvm: .*WARNING' err
}

impossible_machines_are_refused() {
	expect 1 guest --no-el2 --arch amd64 -- true
	grep -q 'is for arm64' err
	expect 1 guest --kvm-host --no-el2 -- true
	grep -q 'KVM needs EL2' err
	expect 1 guest --kvm --kvm-host -- true
	grep -q 'choose one of' err
	expect 1 "$TOP/tests/guest/run" --list --guest 'amd64 no-el2' count
	grep -q "only arm64 has the guest 'amd64 no-el2'" err
}

run_cases a_warning_in_the_kvm_guest_fails impossible_machines_are_refused
