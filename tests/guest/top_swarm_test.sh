#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpmu top sees each of 10,000 short processes, and keeps none.
# guest: arm64 icount
# guest-all: amd64 icount
# guest-all: icount no-module
. guest.sh
. top.sh

HUGE_PAGES=/sys/kernel/mm/transparent_hugepage/enabled

# In KiB: its own, and that of its BPF maps.
memory() {
	cat "/proc/$top/status" "/proc/$top/fdinfo/"* | awk '
		/^RssAnon/ { sum += $2 }
		/^memlock/ { sum += $2 / 1024 }
		END { print int(sum) }'
}

# Bursts that each get a report of their own, since a longer one needs more.
bursts() {
	for _ in $(seq "$1"); do
		tasks swarm 250
		sleep 0.25
	done
}

test_short_processes_do_not_grow_its_memory() {
	local before after

	# Or khugepaged fills in the pages of the table that it never touched.
	at_end "echo always >$HUGE_PAGES"
	echo never >$HUGE_PAGES
	cpmu top --batch -I 200 -e instructions:u >reports &
	top=$!
	wait_until [ -s reports ]
	bursts 4
	before=$(memory)
	bursts 40
	after=$(memory)
	stop_top
	note "$before KiB before, $after KiB after"
	check_range 'KiB afterwards' "$after" 1 $((before + 64))
	check_eq 'processes seen' \
		"$(grep ' brief$' reports | awk '{ print $1 }' | sort -u | wc -l)" \
		11000
}

run_tests "$@"
