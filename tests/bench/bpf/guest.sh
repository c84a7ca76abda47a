#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Prints a line for each measurement: what it is, and the instructions added.
set -eu

# copies N EVENT
copies() {
	yes "$2" | head -n "$1" | tr '\n' , | sed 's/,$//'
}

# added WHAT BASELINE COMMAND...: the command prints a time.
added() {
	local what=$1 baseline=$2 time

	shift 2
	time=$("$@" 2>errors) || { cat errors >&2 && exit 1; }
	printf '%-58s %6d\n' "$what" $((time - baseline))
}

under_top() {
	rm -f reports
	cpmu top --batch -I 100 -e "$1" >reports &
	until [ -s reports ]; do
		kill -0 $!
		sleep 0.01
	done
	timing switch
	kill $!
	wait $!
}

# counted_in_empty N MODE: the mean, of which the function itself is 2.
counted_in_empty() {
	cpmu stat --json -o report -e "$(copies "$1" "instructions:$2")" \
		--function empty -- timing call >/dev/null
	jq '.events[0].per_call | round' report
}

stock=rc0
[ "$(uname -m)" != aarch64 ] || stock=r08
switch=$(timing switch)
call=$(timing call)

for n in 1 4; do
	ours=$(copies $n instructions)
	added "switch: cpmu top, events: $n" "$switch" under_top "$ours"
	added "switch: perf record -a of switches, events: $n" "$switch" \
		perf record -q -a -c 1 -m 1024 -B -o /dev/null \
		-e "{context-switches,$(copies $n $stock)}:S" -- timing switch
	added "switch: into or out of a call under --function, events: $n" \
		"$switch" cpmu stat -o report -e "$ours" \
		--function time_switch -- timing switch
	added "call: cpmu stat --function, events: $n" "$call" \
		cpmu stat -o report -e "$ours" --function empty -- timing call
	added "call: of that, in user-mode counts, events: $n" 2 \
		counted_in_empty $n u
	added "call: of that, in kernel-mode counts, events: $n" 0 \
		counted_in_empty $n k
done

grep -q tracefs /proc/mounts || mount -t tracefs none /sys/kernel/tracing
perf probe -q -x timing -a empty -a empty%return
added 'call: perf stat, counting entry and return probes' "$call" \
	perf stat -o report -e 'probe_timing:*' -- timing call
