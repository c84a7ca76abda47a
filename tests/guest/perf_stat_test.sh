#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: arm64 icount
# guest: amd64 6.1 icount
# guest-all: icount
# guest-all: cpus=2
# Counting through Debian's own "perf stat".
# shellcheck source=tests/guest/lib/guest.sh
. guest.sh

OURS=custom_pmu/instructions/u
# The kernel's PMU by number: from perf 7.3, a generic name also finds ours.
if on_arm; then
	STOCK=r8:u STOCK_BRANCHES=r21:u
	NAMED=arm_br_retired RAW=event=0x21
else
	STOCK=rc0:u STOCK_BRANCHES=rc2:u
	NAMED=amd_ex_ret_brn RAW=event=0xc2,umask=0
fi

# check_rows_agree LEAST ROW...: as row 1, which is at least LEAST; all exact.
check_rows_agree() {
	check test "$(stat_count 1)" -ge "$1"
	shift
	for row in 1 "$@"; do
		check_eq "row $row" "$(stat_count "$row")" "$(stat_count 1)"
		check_eq "row $row's share" "$(stat_percent "$row")" 100.00
	done
}

test_gzip_counts_as_on_the_kernels_pmu() {
	head -c 30000 /usr/bin/gzip >file
	perf_stat -e $STOCK -e $OURS gzip file
	check_rows_agree 1000000 2
}

test_vendor_names_and_raw_terms() {
	perf_stat -e $STOCK_BRANCHES -e custom_pmu/$NAMED/u \
		-e custom_pmu/$RAW/u loop branchy 100000
	check_rows_agree 300000 2 3
}

test_threads_and_forks_in_a_group() {
	perf_stat -e $STOCK -e "{$OURS,$OURS}" family 2 3 10000
	check_rows_agree 120000 2 3
}

test_a_system_wide_group() {
	perf_stat -a -e "{$OURS,$OURS}" loop spin 5000000
	check_range count "$(stat_count 1)" 10000000 12000000
	check_rows_agree 10000000 2
}

test_a_cgroup() {
	mkdir /sys/fs/cgroup/counted
	at_end 'rmdir /sys/fs/cgroup/counted'
	perf_stat -a -e $STOCK,$OURS -G counted,counted sh -c 'loop spin 5000000
		echo $$ >/sys/fs/cgroup/counted/cgroup.procs; loop spin 1000000'
	check_range count "$(stat_count 2)" 2000000 4000000
	check_rows_agree 2000000 2
}

test_an_ordinary_user() {
	tweak $SYSCTL/perf_event_paranoid 2
	as-user perf stat -x ';' -e $STOCK -e $OURS loop spin 100000 2>report
	mv report stat
	check_rows_agree 200000 2
}

test_an_event_that_this_cpu_lacks() {
	on_arm || skip "AMD does not say which events it has"
	perf_stat -e custom_pmu/event=0x0c/u -e $OURS loop spin 100000
	check_eq "the first row" "$(stat_count 1)" '<not supported>'
	check test "$(stat_count 2)" -ge 200000
}

run_tests "$@"
