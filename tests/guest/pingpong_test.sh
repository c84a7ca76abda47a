#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# module: seed=1
# timeout: 600
# Counts of a process that switches all the time. Each two of user, reader and
# filter meet here; pingpong_matrix_test.sh has the other half of the settings.

. pingpong.sh

SETTINGS='root/cpmu/ user/cpmu/u root/cpmu/k user/perf/ root/perf/u user/perf/k'

test_copies_agree_with_each_other_and_with_stock() {
	# shellcheck disable=SC2086 # one word for each
	check_copies $SETTINGS
}

test_rotated_copies_agree_with_a_pinned_one() {
	# shellcheck disable=SC2086 # one word for each
	check_rotated $SETTINGS
}

run_tests "$@"
