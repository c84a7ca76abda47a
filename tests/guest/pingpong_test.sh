#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# module: seed=1
# timeout: 600
# Counts of a process that switches all the time. pingpong_matrix_test.sh has the
# other settings.

. pingpong.sh

test_copies_agree_with_each_other_and_with_stock() {
	check_copies root/cpmu/ user/perf/
}

test_rotated_copies_agree_with_a_pinned_one() {
	check_rotated root/cpmu/ user/cpmu/u root/cpmu/k
}

run_tests "$@"
