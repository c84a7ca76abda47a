#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tests/vm/run passes on what the command did, and notices a guest that fails.
# shellcheck disable=SC2016 # the guest expands its commands

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

guest() {
	"$TOP/tests/vm/run" --no-module --no-tools "$@"
}

output_and_status_are_the_commands() {
	printf '#!/bin/sh\nprintf "%%s\\r\\n" "$1"\n' >'a script'
	chmod +x 'a script'
	head -c 5000 /dev/urandom >data
	expect 7 guest --add 'a script' --add data -- \
		'sleep 1000 & "a script" out; as-user id -u >&2; cat data; exit 7'
	{ printf 'out\r\n1000\n' && cat data; } | cmp - out
}

perf_record_keeps_its_data_in_the_guest() {
	expect 0 guest --icount -- 'perf record -e instructions -c 10000 true &&
		perf script -F comm && as-user sh -c "echo reopened >/dev/stdout"'
	grep -qw true out
	same "$(tail -n 1 out)" reopened
}

shell_is_interactive() {
	# Typed once the prompt is there; script(1) provides the terminal.
	{
		until grep -qs guest:/work typescript; do sleep 0.5; done
		echo 'echo $((6 * 7)) $-; exit 5'
	} | expect 5 script -qefc "${TOP@Q}/tests/vm/run --no-module --no-tools --timeout 300"
	grep -q '42 .*i' out
}

kernel_warning_fails() {
	expect 125 guest -- 'echo "<4>WARNING: CPU: 0" >/dev/kmsg'
	grep -q 'the kernel reported: .*WARNING' err
}

silent_guest_fails() {
	expect 125 guest -- 'reboot -f'
	grep -q 'ended without a result' err
}

hang_times_out() {
	expect 124 guest --timeout 2 -- 'sleep 1000'
	grep -q 'timed out after 2 seconds' err
}

refused_module_fails() {
	expect 125 "$TOP/tests/vm/run" --no-tools --param max_counters=many -- 'echo ran'
	grep -q 'the module did not load' err
	[[ ! -s out ]]
}

bad_options_are_named() {
	expect 1 guest --arch sparc -- true
	grep -q "unknown architecture 'sparc'" err
	expect 1 guest --kernel 5.10 -- true
	grep -q "unknown kernel '5.10'" err
	expect 1 guest --cpus two -- true
	grep -q "needs a number, not 'two'" err
	expect 1 guest --add absent -- true
	grep -q "cannot read 'absent'" err
	expect 125 guest --cpu z80 -- true
	grep -q z80 err
}

run_cases output_and_status_are_the_commands \
	perf_record_keeps_its_data_in_the_guest shell_is_interactive \
	kernel_warning_fails silent_guest_fails hang_times_out \
	refused_module_fails bad_options_are_named
