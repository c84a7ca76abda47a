#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest-all: icount
# module: seed=1
# timeout: 600
# The settings that pingpong_test.sh leaves out.

. pingpong.sh

SETTINGS='user/cpmu/ root/cpmu/u user/cpmu/k root/perf/ user/perf/u root/perf/k'

test_copies_agree_with_each_other_and_with_stock() {
	# shellcheck disable=SC2086 # one word for each
	check_copies $SETTINGS
}

test_rotated_copies_agree_with_a_pinned_one() {
	# shellcheck disable=SC2086 # one word for each
	check_rotated $SETTINGS
}

run_tests "$@"
