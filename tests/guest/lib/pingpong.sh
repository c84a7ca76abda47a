# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Agreement on a process that does little but switch. This brings in
# agreement.sh. A SETTING is USER/READER/FILTER, such as root/perf/k or user/cpmu/.

# shellcheck source=tests/guest/lib/agreement.sh
. agreement.sh

TRIPS=20000

# choose SETTING: sets $reader and $filter, and the user.
choose() {
	reader=${1#*/} filter=${1##*/}
	reader=${reader%/*}
	AS=''
	[ "${1%%/*}" = root ] || become_user
}

# check_copies SETTING...
check_copies() {
	local setting reader filter

	for setting; do
		choose "$setting"
		[ -e "stock-$filter" ] ||
			count_stock_copies "$filter" -i -- pingpong fifo $TRIPS \
				>"stock-$filter"
		judge_copies "$setting" "$(cat "stock-$filter")" "$reader" "$filter" \
			-i -- pingpong fifo $TRIPS
	done
	check_judged
}

# check_rotated SETTING...
check_rotated() {
	local setting reader filter

	for setting; do
		choose "$setting"
		judge_rotated "$setting" "$reader" "$filter" -i -- pingpong $TRIPS
	done
	judge_intervals cpmu
	check_judged
}
