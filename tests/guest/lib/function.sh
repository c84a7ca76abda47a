# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# For the tests of cpmu stat --function. Source guest.sh first.

# measure ARGUMENT...: count user instructions, into the file "report".
measure() {
	check cpmu stat --json -o report -e instructions:u "$@"
}

# field FUNCTION FILTER: apply a jq filter to the function's entry.
field() {
	jq -r --arg name "$1" \
		".events[] | select(.function | endswith(\$name)) | $2" report
}

# check_function FUNCTION CALLS UNITS: a unit is 20,000 instructions. To 1%.
check_function() {
	local found

	found=$(field "$1" '"\(.count) \(.calls) \(.status)"')
	check_eq "calls of $1" "${found#* }" "$2 exact"
	check_near "instructions in $1" "${found%% *}" $(($3 * 20000)) \
		$(($3 * 200))
}
