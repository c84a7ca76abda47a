# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Whether counts agree with each other and with stock perf's (docs/cost.md).
# This brings in readers.sh.

# shellcheck source=tests/guest/lib/readers.sh
. readers.sh

# In percent
COPIES_APART=0.1 FROM_STOCK=2 FROM_PINNED=1

# count_stock_copies FILTER ARGUMENT...: prints the mean of four, since AMD's
# driver starts its counters one by one and they differ.
count_stock_copies() {
	local filter="$1"

	shift
	count_with stock "$(event_copies stock 4 instructions "$filter")" "$@" >output
	awk '{ sum += $1 } END { printf "%.0f\n", sum / NR }' counts
}

# judge_copies WHAT STOCK READER FILTER ARGUMENT...: counts instructions four
# times over. STOCK is from count_stock_copies.
judge_copies() {
	local what="$1" stock="$2" reader="$3" filter="$4" least most

	shift 4
	count_with "$reader" "$(event_copies "$reader" 4 instructions "$filter")" \
		"$@" >output
	check_eq "the copies that were never scaled" "$(grep -c ' 100.00$' counts)" 4
	least=$(sort -n counts | sed -n '1s/ .*//p')
	most=$(sort -n counts | sed -n '$s/ .*//p')
	judge "$what, % between copies" \
		"$(calculate %.3f "100 * ($most - $least) / $most")" $COPIES_APART \
		"${KNOWN_APART:-}"
	sed "s/^/$stock /" counts >estimates
	judge_errors "$what, % from stock" $FROM_STOCK "${KNOWN_FROM_STOCK:-}"
}

# judge_rotated WHAT READER FILTER ARGUMENT...: counts instructions once pinned,
# and eight times rotated.
judge_rotated() {
	local what="$1" reader="$2" filter="$3" events

	shift 3
	events=$(event_copies "$reader" 1 instructions "${filter}D")
	events=$events,$(event_copies "$reader" 8 instructions "$filter")
	count_with "$reader" "$events" "$@" >output
	check_eq "the events that were never scaled" \
		"$(grep -n ' 100.00$' counts | cut -d : -f 1)" 1
	awk 'NR == 1 { truth = $1; next } { print truth, $0 }' counts >estimates
	check_eq "the rotated copies" "$(wc -l <estimates)" 8
	judge_errors "$what, % from pinned" $FROM_PINNED "${KNOWN_APART:-}"
	[ "$reader" != cpmu ] || keep_intervals
}

# judge_errors WHAT MOST [KNOWN]: the worst in the file "estimates", whose lines are
# those of "counts" with the truth in front.
judge_errors() {
	local worst

	worst=$(awk '{ error = 100 * ($2 - $1) / $1 }
		error * error >= worst * worst { worst = error }
		END { if (NR) printf "%+.3f\n", worst }' estimates)
	[ -n "$worst" ] || fail "$1: there are no estimates"
	judge "$1" "$worst" "$2" "${3:-}"
}

# keep_intervals: those of the scaled counts in "estimates", for judge_intervals.
keep_intervals() {
	awk '$3 < 100 || NF > 3' estimates >>intervals
}

# judge_intervals WHAT [KNOWN]: a scaled count misses if it has no interval, or the
# truth is outside it. As many may miss as independent 95% intervals would stay within
# 999 times in 1,000: 5 of 24, or 8 of 48. Fewer than 24 prove too little.
judge_intervals() {
	local total missed allowed

	total=$(wc -l <intervals)
	[ "$total" -ge 24 ] || fail "$1: only $total intervals"
	missed=$(awk 'NF < 5 || $1 < $4 || $1 > $5' intervals | wc -l)
	allowed=$(awk -v n="$total" 'BEGIN {
		for (chance = 1; i++ < n;)
			chance *= 0.95
		for (k = 0; (sum += chance) < 0.999; k++)
			chance *= (n - k) / (k + 1) * 0.05 / 0.95
		print k
	}')
	note "$1, mean interval: $(awk 'NF == 5 { sum += 50 * ($5 - $4) / $1; n++ }
		END { printf n ? "+-%.3f%%" : "none", n ? sum / n : 0 }' intervals)"
	judge "$1, intervals of $total that missed" "$missed" "$allowed" "${2:-}"
	rm intervals
}
