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

# judge WHAT VALUE MOST [KNOWN]: notes VALUE, whose sign is ignored. A miss fails
# only at check_judged, so that one run shows every figure.
#
# KNOWN is for the misses that the docs explain. A test then checks that the
# figure gets no worse, while a benchmark, which sets $STRICT, still fails.
judge() {
	local verdict=met

	if ! holds "${2#[+-]} <= $3"; then
		verdict=MISSED
		[ -n "${STRICT:-}" ] || ! holds "${2#[+-]} <= ${4:-$3}" ||
			verdict="missed, within the known $4"
	fi
	note "$1: $2 (at most $3) $verdict"
	echo "$verdict" >>verdicts
}

check_judged() {
	check_grep . verdicts
	check_eq "the number of misses" "$(grep -c MISSED verdicts)" 0
}
