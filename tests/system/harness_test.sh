#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/guest/run blames the right test for each kind of failure, and goes on.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# make_test NAME COMMANDS [LINE]
make_test() {
	printf '#!/bin/sh\n# guest: arm64 icount\n# %s\n%s\n' "${3:-}" "$2" \
		>"$1_test.sh"
}

verdict() {
	grep -E "^$1 +$2_test.sh .*: $3" out
}

failures_are_blamed_on_their_test() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid

	make_test untidy "echo 0 >$paranoid; sleep 1000 & echo ok 1"
	make_test warns 'seq 9; echo ok 1; echo "<4>WARNING: CPU: 0" >/dev/kmsg'
	make_test fresh "! pidof sleep && grep -x 3 $paranoid &&
		grep -x 2 /sys/module/custom_pmu/parameters/max_counters &&
		echo ok 1" 'module: max_counters=2'
	make_test exits 'echo ok 1; exit 3'
	make_test denies 'echo ok 1; echo not ok 2'
	make_test silent true
	make_test skips 'echo "ok 1 # SKIP"'
	make_test short 'echo 1..2; echo ok 1'
	make_test panics 'echo ok 1; echo c >/proc/sysrq-trigger'
	make_test hangs 'echo ok 1; while :; do :; done' 'timeout: 2'

	expect 1 "$TOP/tests/guest/run" \
		"$PWD"/{untidy,warns,fresh,exits,denies,silent,skips,short,panics,hangs}_test.sh
	verdict ok untidy '1 passed'
	verdict FAIL warns 'the kernel reported: .*WARNING'
	grep -A 6 '^FAIL  warns' out | grep '^ *| .*WARNING'
	verdict ok fresh '1 passed'
	verdict FAIL exits 'exit status 3'
	verdict FAIL denies '1 of its cases failed'
	verdict FAIL silent 'no case passed'
	verdict FAIL skips 'no case passed'
	verdict FAIL short 'ran 1 of 2 cases'
	verdict FAIL panics 'the kernel reported: .*panic'
	verdict FAIL hangs 'timed out after 2 seconds'
	same "$(tail -n 1 out)" '8 passed, 8 failed, 1 skipped'
}

guest_lines_expand() {
	make_test matrix true 'guest-all: amd64 6.1 cpu=EPYC|Dhyana cpus=2'
	expect 0 "$TOP/tests/guest/run" --list "$PWD/matrix_test.sh"
	same "$(cut -d: -f1 out)" 'arm64 6.12 icount'
	expect 0 "$TOP/tests/guest/run" --list --all "$PWD/matrix_test.sh"
	same "$(cut -d: -f1 out | LC_ALL=C sort)" "$({
		printf 'amd64 6.1 %s\n' 'cpu=Dhyana cpus=2' cpus=2
		printf 'arm64 %s icount\n' "${KERNELS[@]}"
	} | LC_ALL=C sort)"

	echo '#!/bin/sh' >nowhere_test.sh
	expect 1 "$TOP/tests/guest/run" --list "$PWD/nowhere_test.sh"
	grep -q "has no 'guest:' line" err
}

run_cases failures_are_blamed_on_their_test guest_lines_expand
