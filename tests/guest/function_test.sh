#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu stat --function, on one CPU. programs/calls.c has the functions.
# guest: icount
# guest-all: icount no-module
. cpmu.sh
. function.sh

test_counts_only_inside_the_function() {
	measure --function work -- calls plain
	check_function work 200 200
	check_eq 'the mean' "$(field work '.per_call / 100 | floor')" 200
	check_eq 'calls that never returned' "$(field work .unreturned)" 0
}

test_nested_recursive_and_tail_calls() {
	measure --function both --function work --function recurse \
		--function ping --function pong --function count_down \
		--function copy --function dispatch -- calls shapes
	check_function both 10 50
	check_function work 10 10
	check_function recurse 100 100
	check_function ping 50 100
	check_function pong 50 90
	check_function copy 10 10
	check_eq loops "$(field count_down '"\(.calls) \(.status)"')" '10 estimated'
	check_eq dispatch "$(field dispatch '"\(.calls) \(.incomplete)"')" '10 true'
	check_near 'up to its jump' "$(field dispatch .count)" 200000 2000
}

test_deep_calls() {
	measure --function recurse --function work --function descend \
		--function plunge -- calls deep
	check_function recurse 100 100
	check_eq 'calls of descend' "$(field descend .calls)" 70
	check_function plunge 80 80
	check_eq 'calls that were left' "$(field plunge .unreturned)" 20
	check_function work 2 2
}

test_sleep_and_preemption() {
	measure --function nap --function marathon -- calls contended
	check_function nap 20 20
	check_function marathon 1 1000
}

test_a_handler_on_its_own_stack() {
	measure --function signalled --function handle -- calls signals
	check_function signalled 10 110
	check_function handle 10 10
}

test_calls_that_never_return() {
	measure --function maybe_jump --function leave --function work \
		--function unwind -- calls unreturned
	check_eq unwind "$(field unwind .unreturned)" 1
	check_function maybe_jump 100 100
	check_eq 'jumps' "$(field maybe_jump .unreturned)" 100
	check_eq 'leave' "$(field leave '"\(.unreturned) \(.count) \(.reason)"')" \
		'1 null no call returned'
	check_eq 'work' "$(field work '"\(.count) \(.reason)"')" \
		'null the function was not called'
}

test_a_switch_in_a_stripped_file() {
	[ "$ARCH" = amd64 ] || skip 'GCC keeps functions whole here'
	measure --function choose -- stripped
	check_eq likely "$(field choose '"\(.calls) \(.status)"')" '30 exact'
	measure --function choose -- stripped unlikely
	check_eq unlikely "$(field choose '"\(.calls) \(.incomplete)"')" '25 true'
}

test_follows_children_but_not_bystanders() {
	calls forever &
	at_end "kill $!"
	measure --function calls:work -- sh -c 'calls plain; calls forks'
	check_function work 600 600
}

test_says_what_it_did_not_follow() {
	measure --function work --function malloc -- calls forks orphan 2>errors
	check_grep 'child processes \(1\) were not measured: --children' errors
	if [ "$KERNEL" = 6.1 ]; then
		check_grep 'first thread had ended' errors
	else
		check_function work 400 400
		check_eq 'lines' "$(wc -l <errors)" 1
	fi

	measure --function work --function malloc --children -- \
		calls forks orphan 2>errors
	check_function work 800 800
	check [ ! -s errors ]
}

test_an_ifunc_whose_other_choice_is_called() {
	measure --function pick -- calls pick
	check_function pick 10 10
	measure --function pick -- calls pick plain
	check_eq status "$(field pick .status)" estimated
	check_grep 'several implementations' report
}

test_library_functions_in_a_real_program() {
	seq 2000 >numbers
	measure --function libc:malloc --function fwrite_unlocked -- \
		sort -o sorted numbers
	check_eq 'lines written' "$(field fwrite_unlocked .calls)" 2000
	check_range 'calls of malloc' "$(field malloc .calls)" 2 1000
	check_range 'its mean' "$(field malloc '.per_call | floor')" 20 5000
	sort numbers >expected
	check cmp sorted expected

	measure --function libc.so.6:malloc --function memcpy -- calls malloc shapes
	check_range 'calls of the IFUNC' "$(field memcpy .calls)" 10 12
	check_near 'calls of malloc' "$(field malloc .calls)" 500 2
}

test_table_and_csv() {
	check cpmu stat --function work -o report -- calls plain
	check_grep 'work +200 +calls' report
	check_grep 'work +[0-9,]+ +instructions +20,0[0-9.]+ a call +exact' report
	check_grep 'in user mode only' report
	check cpmu stat -x, -e instructions:u --function work -o report -- \
		calls plain
	check_grep '^40[0-9]{5},.*,work,200,0,200[0-9]{2}' report
}

test_passes() {
	leave_counters 2
	measure --passes -e branches:u,branches --function main \
		--function work -- calls plain
	check_eq 'the rows' "$(field work '"\(.calls) \(.status) \(.pass)"' | xargs)" \
		'200 exact 1 200 exact 1 200 exact 2'
	check_near instructions "$(field work .count | head -n 1)" 4000000 40000
	check_eq 'the comparison' \
		"$(jq '.passes | .compared_by, .difference < 0.001' report | xargs)" \
		'instructions:u true'
}

refused() {
	local words=$1

	shift
	check_fails cpmu stat "$@"
	check_grep "$words" output
	check [ ! -e ran ]
}

test_refusals() {
	leave_counters 2
	refused 'only 2 of these 3 fit' --function malloc \
		-e instructions,instructions:u,instructions:k -- touch ran
	refused 'is stripped' --function nonesuch -- touch ran
	refused 'same function' --function malloc --function __libc_malloc -- \
		touch ran
	refused "cannot find 'libnone'" --function libnone:f -- touch ran
	refused 'NAME or FILE:NAME' --function libc: -- touch ran
	refused 'a command or -p' --function malloc -a -- touch ran
}

test_without_privilege() {
	tweak $SYSCTL/perf_event_paranoid 2
	check_fails as-user cpmu stat --function work -- calls plain
	check_grep 'needs root' output
	check as-user cpmu stat -e instructions:u -- true 2>output
}

test_without_btf() {
	mount -t tmpfs none /sys/kernel/btf
	at_end 'umount /sys/kernel/btf'
	check_fails cpmu stat --function work -- calls plain
	check_grep CONFIG_DEBUG_INFO_BTF output
	check cpmu stat -e instructions:u -- true 2>output
}

run_tests "$@"
