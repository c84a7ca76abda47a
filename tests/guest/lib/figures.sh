# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Measured figures and their targets. This brings in guest.sh.

# shellcheck source=tests/guest/lib/guest.sh
. guest.sh

# calculate FORMAT EXPRESSION: in floating point.
calculate() {
	awk "BEGIN { printf \"$1\\n\", ($2) }"
}

# holds CONDITION: the same, as a status.
holds() {
	awk "BEGIN { exit !($1) }"
}

# judge WHAT VALUE MOST: notes VALUE, whose sign is ignored. A miss fails only at
# check_judged, so that one run shows every figure.
judge() {
	local verdict=met

	holds "${2#[+-]} <= $3" || verdict=MISSED
	note "$1: $2 (at most $3) $verdict"
	echo $verdict >>verdicts
}

check_judged() {
	check_grep . verdicts
	check_eq "the number of misses" "$(grep -c MISSED verdicts)" 0
}
