#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: icount
# module: seed=1
# timeout: 600
# As pingpong_test.sh. Each two of user, reader and filter meet here.

. pingpong.sh

SETTINGS='user/cpmu/k root/cpmu/u user/cpmu/ root/perf/ user/perf/u root/perf/k'

test_copies_agree_with_each_other_and_with_stock() {
	# shellcheck disable=SC2086 # one word for each
	check_copies $SETTINGS
}

test_rotated_copies_agree_with_a_pinned_one() {
	# shellcheck disable=SC2086 # one word for each
	check_rotated $SETTINGS
}

run_tests "$@"
