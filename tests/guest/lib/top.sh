# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For the tests of cpmu top. Source guest.sh first.

# start_top ARGUMENT...: JSON goes to the file "reports". Sets $top.
start_top() {
	rm -f reports
	cpmu top --json -I 200 "$@" >reports &
	top=$!
	at_end "kill $top 2>/dev/null || true"
	wait_until [ -s reports ]
}

stop_top() {
	kill "$top"
	check wait "$top"
}

# sum_rows CONDITION [EVENT]: over all reports; the condition is jq's.
sum_rows() {
	jq -s "[.[].rows[] | select($1).counts[\"${2:-instructions:u}\"]] | add" \
		reports
}

# Every report's rows add up to its total, in each column.
check_totals() {
	check_eq 'reports that do not add up' "$(jq -s 'map(select(
		([.rows[].time] | add) != .total.time or
		([.rows[].counts[]] | add) != ([.total.counts[]] | add))) |
		length' reports)" 0
}
