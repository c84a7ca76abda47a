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

tell_perf() {
	echo "$1" >&4
	read -r _ <&5
}

# check_system_wide_sum MODIFIERS: the rows' instructions are within 1% of what
# perf counts on the kernel's PMU, in a window just inside that of top.
check_system_wide_sum() {
	local event=rc0 perf sum truth

	! on_arm || event=r08
	mkfifo control acknowledge
	exec 4<>control 5<>acknowledge
	perf stat -x ';' -o stat -a -e "$event$1" -D -1 --control fd:4,5 \
		-- sh -c 'echo $$ >sleeper; exec sleep 1000' 2>/dev/null &
	perf=$!
	tell_perf disable
	cpmu top --json -I 1000000 -e "instructions$1" >reports &
	top=$!
	wait_until grep -q poll /proc/$top/wchan

	tell_perf enable
	loop straight 25000000 &
	tasks share
	family 3 2 1000000
	tasks swarm 500
	wait $!
	tell_perf disable
	stop_top
	kill "$(cat sleeper)"
	wait $perf || true

	sum=$(sum_rows true "instructions$1")
	truth=$(stat_count 1)
	note "$sum in the rows, $truth on the kernel's PMU"
	check_near 'the sum of the rows' "$sum" "$truth" $((truth / 100))
}
