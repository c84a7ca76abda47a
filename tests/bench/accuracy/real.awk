# SPDX-License-Identifier: GPL-2.0-only
# Tables from the lines of real.sh. The status is 1 if a target is missed.

BEGIN {
	# The constants of tools/lib/estimate.c were fitted to these.
	TUNED = " awk forks gunzip loop memcached redis_benchmark script sha256sum sort tar "
	# Errors of smaller counts are left out, since one event is a percent or more.
	LEAST_TRUTH = 100
}

function add(table, name,    row, key, error) {
	row = table ":" name
	if (!(row in known))
		rows[known[row] = ++nr_rows] = row
	key = row SUBSEP $6
	error = $8 >= LEAST_TRUTH ? ($9 > $8 ? $9 - $8 : $8 - $9) / $8 : 0
	estimates[key]++
	judged[key] += $8 >= LEAST_TRUTH
	errors[key] += error
	if (NF < 11)
		return
	intervals[key]++
	held[key] += $10 <= $8 && $8 <= $11
	errors_within[key] += error
	if ($8 >= LEAST_TRUTH)
		widths[key] += ($11 - $10) / 2 / $8
}

function miss_unless(met, what) {
	if (!met)
		misses = misses "MISSED: " what "\n"
}

function print_row(table, name,    key, stock, ours, theirs, given, coverage, width) {
	key = table ":" name SUBSEP "cpmu"
	stock = table ":" name SUBSEP "perf"
	ours = 100 * errors[key] / judged[key]
	theirs = 100 * errors[stock] / judged[stock]
	given = 100 * intervals[key] / estimates[key]
	coverage = intervals[key] ? 100 * held[key] / intervals[key] : 0
	width = errors_within[key] ? widths[key] / errors_within[key] : 0
	printf "| %s | %.1f | %.1f | %.0f | %.1f | %.1f | %d |\n", name, ours, theirs,
		given, coverage, width, estimates[key]

	if (table ~ /^Programs/) {
		miss_unless(coverage >= 90, name ": 90% of intervals hold")
		miss_unless(ours <= theirs, name ": no more error than stock's")
	} else if (table == "Together") {
		miss_unless(coverage >= 93 && coverage <= 98, name ": 93 to 98% of intervals hold")
		miss_unless(width <= 5, name ": a half-width of five errors")
		miss_unless(given >= 90, name ": an interval for nine in ten")
		miss_unless(ours <= theirs / 2, name ": half of stock's error")
	}
}

function print_table(table,    i) {
	printf "\n| %s | Mean error, %% | Stock's | With an interval, %% | Held, %% |", table
	print " Half-width / error | Estimates |\n|---|--:|--:|--:|--:|--:|--:|"
	for (i = 1; i <= nr_rows; i++)
		if (index(rows[i], table ":") == 1)
			print_row(table, substr(rows[i], length(table) + 2))
}

{
	half = index(TUNED, " " $1 " ") ? "tuned on" : "not tuned on"
	add("Programs " half, $1)
	add("Together", half)
	add("Together", "all")
	add("Length", $2 <= 30 ? "12 to 30 ms" : $2 <= 300 ? "60 to 300 ms" : "1.5 to 10 s")
	add("Events on counters", $4 " on " $3)
	add("Target", $5)
	add("Event", $7)
}

END {
	if (!NR)
		exit 1
	split("Programs tuned on;Programs not tuned on;Together;Length;Events on counters;Target;Event",
	      tables, ";")
	for (t = 1; t in tables; t++)
		print_table(tables[t])
	printf "\n%s", misses
	exit misses != ""
}
