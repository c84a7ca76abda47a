#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The shared libcpmu on this machine, in programs whose threads end awkwardly.

PATH=$PWD/tests/guest/lib:$PATH
TREE=$PWD
# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

# run_marked NAME [LIBRARY]...
run_marked() {
	command -v g++ >/dev/null || skip 'there is no g++'
	cpmu stat -e page-faults:u -o report true 2>refusal || skip "$(<refusal)"
	g++ -pthread -I"$TREE/tools/lib" -L"$LD_LIBRARY_PATH" -o program \
		"$TREE/tests/unit/marked/$1.cc" "${@:2}"
	check ./program
}

test_software_events_are_there() {
	cpmu list --names software >names
	check_grep page-faults names
}

test_a_marker_is_no_cancellation_point() {
	run_marked cancels -l:libcpmu.so.1
}

test_a_thread_may_end_after_dlclose() {
	run_marked unloads -ldl
}

run_tests "$@"
