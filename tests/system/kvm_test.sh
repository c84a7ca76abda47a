#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/vm/run watches a KVM guest's kernel too, and knows where there is none.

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

machines_without_kvm_are_refused() {
	expect 1 guest --kvm --arch amd64 -- true
	grep -q 'KVM guests need --arch arm64' err
	expect 1 guest --kvm-host --no-el2 -- true
	grep -q 'KVM needs EL2' err
	expect 1 guest --kvm --kvm-host -- true
	grep -q 'choose one of' err
	expect 1 "$TOP/tests/guest/run" --list --guest 'amd64 kvm' count
	grep -q "only arm64 has the guest 'amd64 kvm'" err
}

run_cases a_warning_in_the_kvm_guest_fails machines_without_kvm_are_refused
