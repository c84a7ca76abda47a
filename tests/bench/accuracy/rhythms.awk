# SPDX-License-Identifier: GPL-2.0-only
# Tables from the lines of rhythms.sh. With -v curve=READER, the mean and worst
# error at each fixed period instead. The status is 1 if a target is missed.

function add(row,    key) {
	if (!(row in known))
		rows[known[row] = ++nr_rows] = row
	key = row SUBSEP $4
	estimates[key] += $6
	errors[key] += $7
	if ($8 > worst[key])
		worst[key] = $8
	intervals[key] += $9
	held[key] += $10
	margins[key] += $11
}

function errors_of(key) {
	if (!estimates[key])
		return ""
	return sprintf("%.2f / %.1f", 100 * errors[key] / estimates[key], 100 * worst[key])
}

function print_row(row,    key, name) {
	key = row SUBSEP "cpmu"
	name = row
	sub(/^[^:]*:/, "", name)
	printf "| %s | %s | %s | %s | ", name, errors_of(key),
		errors_of(row SUBSEP "stock"), errors_of(row SUBSEP "stock-1ms")
	if (intervals[key])
		printf "%.1f%% of %d | %.1f |\n", 100 * held[key] / intervals[key],
			intervals[key], 100 * margins[key] / intervals[key]
	else
		print "none | |"
}

function print_table(table,    i) {
	printf "\n%s: mean / worst error in percent\n\n", table
	print "| Program | Ours | Stock | Stock, 1 ms | Intervals that held | Mean ± % |"
	print "|---|---|---|---|---|---|"
	for (i = 1; i <= nr_rows; i++)
		if (index(rows[i], table ":") == 1)
			print_row(rows[i])
}

function print_overhead(name, run,    readers, i) {
	split("perf cpmu stock stock-1ms", readers)
	printf "| %s |", name
	for (i = 1; i <= 4; i++)
		printf " %.2f%% |", 100 * (time[run, readers[i]] / bare[run] - 1)
	print ""
}

function miss_unless(met, what) {
	if (!met)
		print "MISSED: " what
	missed = missed || !met
}

function check_phases(name,    key) {
	key = "Targets:" name SUBSEP "cpmu"
	miss_unless(errors[key] <= 0.005 * estimates[key], name ": a mean error of 0.5%")
	miss_unless(worst[key] <= 0.04, name ": a worst error of 4%")
}

$1 == "short" || $1 == "long" {
	if ($3 == "11111")
		bare[$1] = $12
	else
		time[$1, $4] = $12
	next
}

{
	phases = $1 ~ /^(fixed|uniform|exponential)$/
	name = $1 (phases || !$2 ? "" : " " $2 " us")
	if ($5) {
		add("Every 10 ms:" name)
		next
	}
	add(($3 ~ /^1+$/ ? "Ten events:" : "Unequal groups:") name)
	if (phases)
		add("Targets:" ($1 == "fixed" ? "fixed periods" : "random phases"))
	if ($1 == "fixed")
		add(sprintf("By period:%.3g ms", $2 / 1000))
}

END {
	if (curve) {
		for (i = 1; i <= nr_rows; i++) {
			key = rows[i] SUBSEP curve
			if (split(rows[i], words, /[: ]/) && words[1] == "By")
				print words[3], 100 * errors[key] / estimates[key], 100 * worst[key]
		}
		exit
	}
	print_table("Targets")
	print_table("Ten events")
	print_table("Unequal groups")
	print_table("Every 10 ms")
	print_table("By period")
	print "\nInstructions added by rotating ten events\n"
	print "| Run | Ours | Ours, with intervals | Stock | Stock, 1 ms |"
	print "|---|---|---|---|---|"
	print_overhead("0.4 s", "short")
	print_overhead("10.5 s", "long")

	print ""
	check_phases("fixed periods")
	check_phases("random phases")
	miss_unless(time["short", "cpmu"] <= 1.01 * bare["short"], "a cost of 1%")
	exit missed
}
