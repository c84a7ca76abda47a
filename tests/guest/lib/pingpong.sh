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

# know_misses FILTER: those that docs/cost.md explains. Each driver counts some of
# its own work in the kernel, and on Linux 6.1 AMD's sets the ends of our windows.
know_misses() {
	KNOWN_FROM_STOCK='' KNOWN_APART=''
	case $1/$ARCH/$KERNEL in
	u/*) ;;
	*/amd64/6.1) KNOWN_APART=2.5 ;;
	*/amd64/7.3) KNOWN_FROM_STOCK=8.2 ;;
	*/amd64/*) KNOWN_FROM_STOCK=6.7 ;;
	*/arm64/7.3) KNOWN_FROM_STOCK=2.5 ;;
	*/arm64/*) KNOWN_FROM_STOCK=2.2 ;;
	esac
}

# check_copies SETTING...
check_copies() {
	local setting reader filter

	for setting; do
		choose "$setting"
		know_misses "$filter"
		[ -e "stock-$filter" ] ||
			count_stock_copies "$filter" -i -- pingpong fifo $AGREEMENT_TRIPS \
				>"stock-$filter"
		judge_copies "$setting" "$(cat "stock-$filter")" "$reader" "$filter" \
			-i -- pingpong fifo $AGREEMENT_TRIPS
	done
	check_judged
}

# check_rotated SETTING...: once the process is under way. Its start-up is a burst
# that few slices see (docs/cost.md).
check_rotated() {
	local setting reader filter target

	for setting; do
		choose "$setting"
		know_misses "$filter"
		$AS pingpong $ENDLESS &
		target=$!
		at_end "kill $target 2>/dev/null || true"
		sleep 0.05
		judge_rotated "$setting" "$reader" "$filter" -p $target -- sleep 0.15
		kill $target
	done
	# An interval knows nothing of that difference between counters.
	[ "$ARCH/$KERNEL" = amd64/6.1 ] || judge_intervals cpmu
	check_judged
}
