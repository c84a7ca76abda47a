#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: amd64 icount
# guest: arm64 cpu=cortex-a53|cortex-a72 icount
# guest-all: amd64 cpu=EPYC-Rome|EPYC-Genoa icount
# guest-all: amd64 icount no-module
# guest-all: arm64 6.12 cpu=cortex-a53|cortex-a72 icount no-module
# What cpmu makes of each CPU's own events.
# shellcheck disable=SC2016 # jq expands its own

# shellcheck source=tests/guest/lib/cpmu.sh
. cpmu.sh

need_family_17h() {
	grep -q '^cpu family.*: 23$' /proc/cpuinfo || skip "needs Family 17h"
}

test_branches_say_what_they_are() {
	cpmu_stat -e branches:u,instructions:u -M branch-miss-rate loop branchy 1000000
	check_json '.events[1].count | near(4e6; 0.1)'
	case $CPU in
	cortex-a53)
		check_json '(.events[0].count | near(2e6; 0.05)) and
			all(.events[0], .metrics[0]; .note | test("taken"))'
		;;
	cortex-a72)
		check_json 'all(.events[0], .metrics[0]; .status == "not supported")'
		;;
	*) check_json '.events[0] | (.count | near(3e6; 0.05)) and .note == null' ;;
	esac
}

test_every_listed_event_and_metric_opens() {
	cpmu_stat -e "$(cpmu list --names generic software vendor alias | paste -sd ,)" -M all true
	check_json '(.metrics | length > 0) and
		all(.events[], .metrics[]; .status != "not supported")'
}

test_metric_is_split_where_it_does_not_fit() {
	! on_arm || skip "cycles have a counter of their own"
	set_parameter max_counters 1
	cpmu_stat -M ipc loop straight 1000000
	check_json '.metrics[0] | .status == "estimated" and .ci95 != null and
		(.value | near(1; 0.1))'
}

# check_crowded_out PATTERN GROUP: the watchdog leaves it too few counters. The
# module refuses it. The kernel admits it, and never runs it.
check_crowded_out() {
	if [ -e "$PMU" ]; then
		check_refused "$1" -e "$2"
		return
	fi
	cpmu_stat -e "$2" loop straight 100000
	check_json 'all(.events[]; .status == "not counted" and (.reason | test("NMI watchdog")))'
}

test_watchdog_is_named() {
	! on_arm || skip "the watchdog takes no counter"
	check_crowded_out 'NMI watchdog holds 1.*kernel.nmi_watchdog=0.*max_counters' \
		"{$(copies 6 branches)}"
}

test_hwpmc_names() {
	need_family_17h
	cpmu_stat -e 'EX_RET_BRN_TKN/usr/,ic-misses' loop branchy 1000000
	check_json '(.events[0].count | near(2e6; 0.05)) and
		(.events[1].note | test("miscount"))'
	check_refused 'its masks are .*LS_DISPATCH_LD' -e 'LS_DISPATCH/mask=nope/'
}

test_cache_names_say_what_they_count() {
	! on_arm || skip "these are AMD's events"
	# The accesses of the L1 data cache, up to Zen 3 and from Zen 4 on
	with-rates 0x40=2/branch 0x729=2/branch -- cpmu stat --json -o json \
		-e ex_ret_brn:u,L1-dcache-loads:u,LLC-loads loop branchy 1000000
	check_json '(.events[0].count | near(3e6; 0.05)) and
		(.events[1] | (.count | near(6e6; 0.05)) and .note == "counts stores too") and
		(.events[2] | .status == "not supported" and (.reason | test("lacks") | not))'
}

test_flops_take_a_pair() {
	need_family_17h
	cpmu_stat -M flops:u awk 'BEGIN { for (i = 0; i < 1000; i++) x += 1.5 * i }'
	check_json '(.events[0].count * 1e3 / .elapsed_ns) as $rate |
		.events[0].count >= 2000 and (.metrics[0].value | near($rate; 1e-6))'
	cpmu_stat --passes -e "$(copies 3 r3:u),branches:u" true
	check_json 'all(.events[]; .status == "exact") and .passes.difference < 0.01'
	check_crowded_out 'FLOPs take a pair' "{$(copies 3 r3)}"
}

run_tests "$@"
