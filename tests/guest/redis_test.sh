#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount workloads
# module: seed=1
# "cpmu stat -p" on redis-server under redis-benchmark.

. servers.sh

test_copies_agree_with_each_other_and_with_stock() {
	# Here the kernel's driver sets the ends of our windows (docs/cost.md).
	[ "$ARCH/$KERNEL" != amd64/6.1 ] || KNOWN_APART=0.8
	judge_copies_on_redis
	check_judged
}

test_rotated_copies_agree_with_a_pinned_one() {
	judge_rotated_on_redis
	check_judged
}

run_tests "$@"
