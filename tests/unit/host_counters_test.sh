#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cpmu on the machine that runs the tests, with no module: software events always,
# and the guests' kernel_pmu_test.sh if it has counters of its own.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

skip() {
	echo "ok 1 - the host's counters # SKIP $*"
	cpmu list --names software | grep -qx task-clock &&
		echo 'ok 2 - software events are listed'
	exit
}

cpmu stat --json -o "$work/json" -e page-faults:u true 2>"$work/error" || {
	grep -q 'no permission' "$work/error" || { cat "$work/error" && exit 1; }
	skip "$(<"$work/error")"
}
jq -e '.events[0] | .status == "exact" and .count > 0' "$work/json" >/dev/null || {
	echo "not ok 1 - page faults are counted: $(<"$work/json")"
	exit 1
}
pmu=$(jq -r .pmu "$work/json")
[[ $pmu != software ]] || skip "it has none, but page faults were counted"
[[ $pmu != custom_pmu ]] || skip "the module is loaded"

echo "# real counters: $pmu"
cc -O2 -D_GNU_SOURCE -Iinclude/uapi -Itests/guest -o "$work/loop" \
	tests/guest/programs/loop.c tests/guest/lib/*.c -I. -pthread || exit
cpmu doctor | sed 's/^/# /'
PATH=$work:$PWD/tests/guest/lib:$PATH tests/guest/kernel_pmu_test.sh
