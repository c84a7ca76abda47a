# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# shellcheck disable=SC2094 # perf's commands are not the files of their names
# Recording with Debian's perf, and reading perf.data. Source it after guest.sh.

# shellcheck disable=SC2034 # for the tests
INSTRUCTIONS=custom_pmu/instructions/u CYCLES=custom_pmu/cycles/u

# Set it to "rival" for rotation.
BESIDE=

# Reading them is nineteen twentieths of a short "perf record". Until the case ends.
hide_kernel_symbols() {
	mount --bind /dev/null /proc/kallsyms
	at_end 'umount /proc/kallsyms'
}

# record ARGUMENT...: into perf.data.
record() {
	$BESIDE perf record -o perf.data -B -N --no-bpf-event "$@" >log 2>&1 ||
		fail "failed: perf record $*: $(cat log)"
}

# script ARGUMENT...: into the file "script".
script() {
	perf script "$@" >script 2>log ||
		fail "failed: perf script $*: $(cat log)"
}

# report ARGUMENT...: into the file "report".
report() {
	perf report --stdio "$@" >report 2>log ||
		fail "failed: perf report $*: $(cat log)"
}

# lines_with WORD: in the file "script".
lines_with() {
	grep -cw -- "$1" script || :
}

# percent SYMBOL FILE: the first figure on its first line, rounded.
percent() {
	awk -v symbol="$1" '$3 == symbol && $1 ~ /%$/ {
		printf "%.0f", $1
		exit
	}' "$2"
}

# check_shares FILE MARGIN: heavy() has three quarters of its and light()'s.
check_shares() {
	local heavy light

	heavy=$(percent heavy "$1") light=$(percent light "$1")
	[ -n "${heavy:+$light}" ] || fail "no shares in: $(cat "$1")"
	check_near "the share of heavy()" $((100 * heavy / (heavy + light))) 75 "$2"
}

# check_rate HERTZ: of the samples in "script", whose lines start with the time.
# The first fifth is left for settling.
check_rate() {
	local rate

	rate=$(awk '{ time[NR] = $1 + 0 } END {
		first = int(NR / 5) + 1
		printf "%.0f", (NR - first) / (time[NR] - time[first])
	}' script)
	note "$rate Hz for $1"
	check_near "the rate" "$rate" "$1" $(($1 / 10))
}
