# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Agreement on a process that does little but switch. This brings in
# agreement.sh. A SETTING is USER/READER/FILTER, such as root/perf/k or user/cpmu/.

# shellcheck source=tests/guest/lib/agreement.sh
. agreement.sh

AGREEMENT_TRIPS=10000 ENDLESS=1000000000

# choose SETTING: sets $reader and $filter, and the user.
choose() {
	reader=${1#*/} filter=${1##*/}
	reader=${reader%/*}
	AS=''
	[ "${1%%/*}" = root ] || become_user
}

# known_from_stock FILTER: each driver counts some of its own work in the kernel.
# In a trip, ours counts 120 instructions more than Arm's, and 400 fewer than AMD's.
known_from_stock() {
	case $ARCH/$1 in
	*/u) ;;
	arm64/*) echo 2.2 ;;
	amd64/*) echo 6.7 ;;
	esac
}

# check_copies SETTING...
check_copies() {
	local setting reader filter

	for setting; do
		choose "$setting"
		KNOWN_FROM_STOCK=$(known_from_stock "$filter")
		[ -e "stock-$filter" ] ||
			count_stock_copies "$filter" -i -- pingpong fifo $AGREEMENT_TRIPS \
				>"stock-$filter"
		judge_copies "$setting" "$(cat "stock-$filter")" "$reader" "$filter" \
			-i -- pingpong fifo $AGREEMENT_TRIPS
	done
	check_judged
}

# check_rotated SETTING...: once the process is under way. Its start-up is a burst
# that only the first hand sees (docs/accuracy.md).
check_rotated() {
	local setting reader filter target

	for setting; do
		choose "$setting"
		$AS pingpong $ENDLESS &
		target=$!
		at_end "kill $target 2>/dev/null || true"
		sleep 0.05
		judge_rotated "$setting" "$reader" "$filter" -p $target -- sleep 0.15
		kill $target
	done
	judge_intervals cpmu
	check_judged
}
